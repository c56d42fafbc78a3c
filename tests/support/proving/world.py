"""Objects that log every operation and answer at random. Needs only Python 3.9's library.

Answers come off a tape, so two programs that make the same events get the same answers. The world
keeps what it is handed: it watches and changes containers, calls closures and steps generators,
during any later event. It grants what the proof says that it assumes:

- A test of the object that was just tested, with no event between, gives the same answer.
- Tuples, strings and tracebacks have no identity, and functions have no names.
- A StopIteration that is being handled may already have become its RuntimeError.
- Once an exception is thrown into a suspended function, what is being handled may differ.
"""

import builtins
import random
import re
import sys
from collections.abc import Mapping, Sequence
from types import FunctionType, GeneratorType, TracebackType

MOST_EVENTS = 70
MOST_TURNS = 20
MOST_IDLE_TURNS = 12
TAPE = random.Random(0).randbytes(1 << 16)
# Reading one of these is an event. Nothing replaces builtins, helpers, constants or other imports.
SHARED = frozenset({"G", "__G", "_Box__G"})
PLAIN = (None, None, None, True, False, 0, 1, "")
UNWRITTEN = object()
ADDRESS = re.compile(r"<[\w.<> ]+ at 0x\w+>")


class Spent(BaseException):
    """Ends a run that has gone on for long enough."""


class Abort(BaseException):
    pass


class OneError(Exception):
    def __init__(self, *values):
        WORLD.event("make", type(self).__name__, *values)


class TwoError(OneError):
    pass


RAISED = (
    OneError, OneError, OneError, TwoError, TwoError, KeyError, KeyError, StopIteration,
    StopIteration, StopAsyncIteration, AttributeError, TypeError, Abort, GeneratorExit,
)  # fmt: skip


def _is_stopped(error):
    return type(error) is RuntimeError and type(error.__cause__) is StopIteration


class World:
    def __init__(self):
        self.spent = True

    def begin(self, space, start, risk):
        """`risk` is how many events in 256 raise."""
        # What the last run left is freed first, while its events still go unheard.
        self.alive, self.containers, self.lazy = [], [], []
        self.space, self.risk, self.numbers, self.log = space, risk, {}, []
        self.draw = iter(TAPE[start : start + 2000]).__next__
        self.tested = self.truth = None
        # None ends most runs early, so it is common in only some worlds.
        self.nones = 60 if self.draw() < 70 else 0
        self.name((H, act))
        self.turns = self.idle = 0
        self.is_poking = self.was_thrown_into = self.is_cut = self.spent = False
        dict.__setitem__(space, "G", UNWRITTEN)

    def end(self):
        self.spent = True

    def turn(self):
        """Starts each turn of a loop, so that none goes on for ever."""
        if not self.spent:
            self.turns += 1
            self.idle += 1
            if self.idle > MOST_IDLE_TURNS:
                self.note("spins")
                self.spent = True
            elif self.turns > MOST_TURNS:
                self.spent = self.is_cut = True
        if self.spent:
            raise Spent

    def number(self, value):
        number = self.numbers.get(id(value))
        if number is None:
            number = self.numbers[id(value)] = len(self.alive)
            self.alive.append(value)
            if type(value) in (list, dict, set):
                self.containers.append(value)
            elif type(value) in (FunctionType, GeneratorType):
                self.lazy.append(value)
        return number

    def name(self, value, depth=4):
        """What can be told of a value without an event."""
        kind = type(value)
        if kind is str:
            return ADDRESS.sub("<>", value) if "0x" in value else value
        if value is None:
            return None
        if issubclass(kind, Thing):
            return self.number(value)
        if kind in (bool, int, float, bytes, type):
            return (repr(value),)
        if not depth or kind is TracebackType:
            return kind.__name__
        if kind is tuple:
            return ("tuple", *[self.name(each, depth - 1) for each in value])
        if kind is slice:
            return ("slice", self.name((value.start, value.stop, value.step), depth))
        if issubclass(kind, BaseException):
            return self._error_name(value, depth)
        return (kind.__name__, self.number(value))

    def _error_name(self, error, depth):
        kind = type(error)
        if _is_stopped(error):
            return ("stopped", self.name(error.__cause__, depth))
        # Python's words for these hold the names of variables and functions, which may move.
        words = () if issubclass(kind, (NameError, TypeError)) else error.args
        parts = (
            words,
            error.__cause__,
            self._handled(error.__context__),
            error.__suppress_context__,
        )
        # Closing a generator gives a new one to each frame.
        number = None if kind is GeneratorExit else self.number(error)
        return (kind.__name__, number, *[self.name(each, depth - 1) for each in parts])

    def _handled(self, error):
        if self.was_thrown_into:
            return None
        return error.__cause__ if _is_stopped(error) else error

    def contents(self, container):
        if type(container) is set:
            return sorted(repr(self.name(each)) for each in container)
        return [
            self.name(each)
            for each in (container.items() if type(container) is dict else container)
        ]

    def note_write(self):
        # Python stores a global without asking the namespace, so a write is seen afterwards.
        written = dict.get(self.space, "G", "deleted")
        if written is not UNWRITTEN:
            dict.__setitem__(self.space, "G", UNWRITTEN)
            self.log.append(("write G", self.name(written)))
            self.tested = None

    def note(self, what, *values):
        if self.spent:
            return
        self.note_write()
        handled = self._handled(sys.exc_info()[1])
        entry = [what, *map(self.name, values), "handling", self.name(handled)]
        for container in self.containers:
            entry.append(self.contents(container))
        self.log.append(entry)
        self.tested, self.idle = None, 0

    def event(self, what, *values, may_raise=True):
        if self.spent or len(self.log) > MOST_EVENTS:
            self.spent = True
            raise Spent
        self.note(what, *values)
        if self.containers and self.draw() < 30:
            container = self.pick(self.containers)
            if type(container) is list:
                container.append(Thing())
            else:
                container.clear()
        if self.lazy and not self.is_poking and self.draw() < 90:
            self.poke(self.pick(self.lazy))
        if may_raise and self.draw() < self.risk:
            raise self.error()

    def poke(self, lazy):
        self.is_poking = True
        try:
            if type(lazy) is GeneratorType:
                outcome = next(lazy)
            else:
                needed = lazy.__code__.co_argcount - len(lazy.__defaults__ or ())
                outcome = lazy(*[Thing() for _ in range(needed)])
        except BaseException as error:
            outcome = error
        self.is_poking = False
        self.note("poked", outcome)

    def pick(self, choices):
        return choices[self.draw() % len(choices)]

    def error(self):
        kind = self.pick(RAISED)
        # Making one of our own would be an event.
        return kind.__new__(kind) if issubclass(kind, OneError) else kind(len(self.log))

    def value(self):
        drawn = self.draw()
        if drawn < self.nones:
            return None
        if drawn < 205:
            return Thing()
        if drawn < 225:
            return self.pick(PLAIN)
        if drawn < 237:
            seen = [each for each in self.alive if type(each) is Thing]
            return self.pick(seen) if seen else Thing()
        if drawn < 248:
            return Row() if drawn & 1 else Table()
        if drawn < 251:
            return self.error()
        made = [Thing(), Thing()] if drawn & 1 else (Thing(), Thing())
        self.name(made)
        return made

    def answer(self, what, *values):
        self.event(what, *values)
        return self.value()

    def test(self, thing):
        if not self.spent:
            self.note_write()
        if self.spent or self.tested is not thing:
            self.event("truth", thing)
            self.tested, self.truth = thing, self.draw() < 140
        return self.truth


WORLD = World()


class Thing:
    __slots__ = ()

    def __getattr__(self, name):
        # Python asks for these in order to word its own errors.
        if name.startswith("__") and name.endswith("__"):
            raise AttributeError(name)
        WORLD.event("get", self, name)
        if name == "keys":
            return WORLD.pick(((), ("k",), ("j",))).__iter__
        return WORLD.value()

    def __call__(self, /, *values, **named):
        return WORLD.answer("call", self, *values, *named.items())

    def __bool__(self):
        return WORLD.test(self)

    def __hash__(self):
        WORLD.event("hash", self)
        return WORLD.draw() & 3

    def __len__(self):
        WORLD.event("len", self)
        return WORLD.pick((0, 1, 2, 2))

    def __iter__(self):
        WORLD.event("iter", self)
        return Steps()

    def __await__(self):
        WORLD.event("await", self)
        return Wait()

    def __aiter__(self):
        WORLD.event("aiter", self)
        return Thing()

    def __anext__(self):
        WORLD.event("anext", self)
        if WORLD.draw() < 100:
            raise StopAsyncIteration
        return Thing()


def _answering(what):
    return lambda *values: WORLD.answer(what, *values)


def _wording(what):
    def words(*values):
        WORLD.event(what, *values)
        return f"<{len(WORLD.log)}>"

    return words


for _name in (
    "setattr", "delattr", "getitem", "setitem", "delitem", "contains", "neg", "pos", "invert",
    "eq", "ne", "lt", "le", "gt", "ge", "enter", "exit", "aenter", "aexit",
    *(side + name for name in ("add", "sub", "mul", "mod", "or") for side in ("", "r", "i")),
):  # fmt: skip
    setattr(Thing, f"__{_name}__", _answering(_name))
for _name in ("format", "str", "repr"):
    setattr(Thing, f"__{_name}__", _wording(_name))


class Steps(Thing):
    __slots__ = ()
    ends = 90

    def __iter__(self):
        return self

    def __next__(self):
        return self.send(None)

    def send(self, value):
        answer = WORLD.answer("next", self, value)
        if WORLD.draw() < self.ends:
            raise StopIteration(answer)
        return answer

    def close(self):
        # Python would take a StopIteration from here for the result, and go on.
        WORLD.event("close", self, may_raise=False)
        if WORLD.draw() < WORLD.risk:
            raise KeyError

    def throw(self, kind, error=None, _traceback=None):
        error = kind if error is None else error
        WORLD.event("throw", self, error)
        if WORLD.draw() < 200:
            raise error
        return self.send(None)


class Wait(Steps):
    __slots__ = ()
    ends = 170


@Sequence.register
class Row(Thing):
    __slots__ = ()


@Mapping.register
class Table(Thing):
    __slots__ = ()


class _Asking(type):
    def __instancecheck__(cls, value):
        WORLD.event("isinstance", value)
        return WORLD.draw() < 128


class Kind(metaclass=_Asking):
    __match_args__ = ("p", "q")


class Space(dict):
    """A module's globals. Python reads those of a subclass through `__getitem__`."""

    def __getitem__(self, name):
        if name not in SHARED:
            return dict.__getitem__(self, name)
        WORLD.event("read", name, may_raise=False)
        if WORLD.draw() * 4 < WORLD.risk:
            raise KeyError(name)
        return WORLD.value()


def _imported(name, _globals, _locals, names, _level):
    if name == "world":
        return sys.modules[__name__]
    WORLD.event("import", name, names)
    return Thing()


G, H, act = UNWRITTEN, Thing(), Thing()
BUILTINS = {**vars(builtins), "__import__": _imported, "turn": WORLD.turn}
