"""An object for where no real one is to be had, such as a client or a callback."""

from __future__ import annotations

import contextlib
import dis
import enum
import functools
import operator
import re
import sys
import types
import zlib
from collections.abc import AsyncIterator, Callable, Generator, Iterator
from typing import Any

from .protocol import is_a_look_up
from .references import reference_to
from .state import state_of
from .world import WORLD

_LOG_LEVELS = {"debug", "info", "warning", "error", "exception", "critical"}
_ERROR_NAME = re.compile(r"[A-Z]\w*(Error|Exception|Warning)|\w*DoesNotExist")
_LOCK_NAME = re.compile("(?i)lock|mutex|sem|cond")
_UNPACK = dis.opmap["UNPACK_SEQUENCE"]
_classes: dict[str, type] = {}
_errors: dict[str, type] = {}


def answer(label: str, place: str, *, is_read: bool = False) -> Any:
    """A plain value, if the case has some for the place, and otherwise a stand-in."""
    if label in WORLD.known:
        return WORLD.known[label]
    if label in WORLD.heard:
        WORLD.questions.add((label, "value"))
        return _given(label, WORLD.heard[label])
    moment = WORLD.calls if is_read and WORLD.is_volatile else 0
    try:
        recipe = WORLD.recipe_at(place, f"{label} {moment}")
    except KeyError:
        return stand_in(label, place, moment)
    if isinstance(recipe, dict) and recipe["t"] == "standin":
        return stand_in(label, place, moment)
    WORLD.questions.add((label, "value"))
    WORLD.given.setdefault(f"{label}, after {moment} calls" if moment else label, recipe)
    return _given(label, WORLD.build(recipe, label))


def _given(label: str, value: Any) -> Any:
    """What the code then does to it is observed."""
    is_real = label in WORLD.heard and not issubclass(type(value), StandIn)
    if issubclass(type(value), (list, dict)) or (is_real and state_of(value)):
        WORLD.known[label], WORLD.containers[label] = value, (value, WORLD.see(value))
    return value


def stand_in(label: str, place: str, moment: int = 0) -> Any:
    """Each place has a class, so that an error which names the type names the place."""
    if (key := f"{label} {moment}") not in WORLD.known:
        name = f"StandIn{zlib.crc32(place.encode(errors='replace')):08x}"
        if name not in _classes:
            _classes[name] = type(name, (StandIn,), {"__slots__": (), "_sr_place": place})
        WORLD.known[key] = _classes[name](label, moment)
    return WORLD.known[key]


def keep_error(label: str, error: type) -> None:
    """A stand-in gives this real class, so that it catches what real code raises."""
    _errors[label] = error


def fill_with_stand_ins(instance: object, label: str) -> None:
    """Each attribute that it lacks is answered, since its constructor could not be run."""

    def missing(owner: object, name: str) -> Any:
        if name.startswith("__") or (known := WORLD.hollow.get(id(owner))) is None:
            raise AttributeError(f"{type(owner).__name__!r} object has no attribute {name!r}")
        WORLD.roots.add(place := f"{known[0]}.{name}")
        return answer(place, place)

    WORLD.hollow[id(instance)] = label, instance
    if not hasattr(type(instance), "__getattr__"):
        type(instance).__getattr__ = missing  # type: ignore[attr-defined]


def note_type_errors(text: str) -> None:
    """Native code takes no stand-in, and its complaint says what it wanted."""
    for line in text.split("\\n"):
        for name in _classes.keys() & set(re.findall(r"StandIn[0-9a-f]{8}", line)):
            words = set(re.findall(r"[a-z]+", line))
            kind = "bytes" if "bytes" in words and not words & {"str", "string"} else "str"
            kind = "int" if words & {"integer", "number", "int"} else kind
            WORLD.use(_classes[name]._sr_place, kind)  # type: ignore[attr-defined]


def note_comparison(left: Any, how: str, right: Any) -> None:
    """`is`, and a search in a set or a dict, call nothing of a stand-in's."""
    if isinstance(left, StandIn) and how in ("Is", "IsNot"):
        _note_operand(left, right, "identity")
    elif isinstance(left, StandIn) and how in ("In", "NotIn"):
        members = right if type(right) in (set, frozenset, dict) else ()
        for member in sorted(members, key=repr)[:12]:
            _note_operand(left, member, "equal")


def _asked(about: StandIn, how: str, detail: Any = None) -> None:
    WORLD.use(about._sr_place, how, detail)
    WORLD.questions.add((about._sr_label, f"{how} {detail}" if how == "attribute" else how))


def _note_operand(about: StandIn, other: Any, how: str) -> None:
    if isinstance(other, StandIn):
        _asked(about, how)
        _asked(other, how)
    elif isinstance(other, enum.Enum):
        _asked(about, "member", f"{reference_to(type(other))}.{other.name}")
    else:
        _asked(about, "none" if other is None else type(other).__name__, other)


def _note_expression(*values: Any) -> None:
    """A comparison that is not just true or false, as with a query's columns or a table's."""
    for each in values:
        for operand in each._sr_operands if isinstance(each, StandIn) else ():
            WORLD.use(operand._sr_place, "expression")


def _part(owner: StandIn, step: str, place_step: str = "") -> Any:
    label, place = owner._sr_label + step, owner._sr_place + (place_step or step)
    # What a module holds is a constant.
    is_constant = owner._sr_label in sys.modules
    return answer(label, place, is_read=not is_constant)


def label_of(value: StandIn) -> str:
    WORLD.questions.add((value._sr_label, "value"))
    return value._sr_label + (f", after {value._sr_moment} calls" if value._sr_moment else "")


class StandIn:
    __slots__ = ("__weakref__", "_sr_label", "_sr_moment", "_sr_operands")
    _sr_place = ""
    _sr_label: str
    _sr_moment: int
    _sr_operands: tuple[StandIn, ...]
    """Those of which it is an expression, such as an ORM's `Post.deleted == False`."""

    def __init__(self, label: str, moment: int) -> None:
        for name, value in (("_sr_label", label), ("_sr_moment", moment), ("_sr_operands", ())):
            object.__setattr__(self, name, value)

    def __getattr__(self, name: str) -> Any:
        if name in ("__name__", "__qualname__"):
            return self._sr_label
        if name.startswith(("__", "_sr_", "_asyncio_", "_is_coroutine")):
            raise AttributeError(name)
        label = f"{self._sr_label}.{name}"
        if name in WORLD.error_names or _ERROR_NAME.fullmatch(name):
            return _errors.setdefault(label, type(name, (Exception,), {}))
        _asked(self, "attribute", name)
        _note_expression(self)
        return _part(self, f".{name}")

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        code = sys._getframe(1).f_code
        if "isinstance" in code.co_names and WORLD.is_own(code.co_filename):
            WORLD.use(self._sr_place, "inspected")
        return type(self)

    def __setattr__(self, name: str, value: Any) -> None:
        _asked(self, "written")
        WORLD.write(f"{self._sr_label}.{name}", value)

    def __delattr__(self, name: str) -> None:
        WORLD.call(f"del {self._sr_label}.{name}", (), {})

    def __call__(self, *given: Any, **named: Any) -> Any:
        is_definition = len(given) == 1 and isinstance(
            given[0], (types.FunctionType, type, _Decorated)
        )
        if WORLD.is_importing and is_definition:
            return given[0] if isinstance(given[0], type) else _Decorated(given[0])
        _asked(self, "call")
        return called(self._sr_label, self._sr_place, given, named)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            items = [*self]
            is_whole = len(part := items[key]) == len(items) and key.step is None
            WORLD.questions.add((self._sr_label, "copy" if is_whole else "slice"))
            return part
        if type(key) is not int:
            _asked(self, "key", key)
            _note_expression(key)
            return _part(
                self,
                f"[{key!r}]",
                f"[{key!r}]" if type(key) is str and key in WORLD.keys else "[?]",
            )
        _asked(self, "index", key)
        size = len(self)
        return _part(self, f"[{key + size if -size <= key < 0 else key}]", "[]")

    def __setitem__(self, key: Any, value: Any) -> None:
        _asked(self, "written")
        WORLD.write(f"{self._sr_label}[{key!r}]", value)

    def __delitem__(self, key: Any) -> None:
        WORLD.call(f"del {self._sr_label}[{key!r}]", (), {})

    def __contains__(self, key: Any) -> bool:
        _asked(self, "has", key)
        label = f"{self._sr_label}[{key!r}]"
        return label in WORLD.known or bool(WORLD.roll(f"has {label}", 2))

    def _sr_size(self) -> int:
        if type(heard := WORLD.heard.get(f"len({self._sr_label})")) is int:
            return max(0, min(heard, 50))
        return WORLD.roll(f"size {self._sr_label} {WORLD.calls if WORLD.is_volatile else 0}", 4)

    def __len__(self) -> int:
        _asked(self, "size")
        return self._sr_size()

    def __bool__(self) -> bool:
        _asked(self, "size")
        WORLD.use(self._sr_place, "truth")
        return self._sr_size() > 0

    def __iter__(self) -> Iterator[Any]:
        frame = sys._getframe(1)
        operation, count = frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 2]
        _asked(self, *(("unpack", count) if operation == _UNPACK else ("each",)))
        return self._sr_items(count if operation == _UNPACK else self._sr_size())

    def _sr_items(self, count: int) -> Iterator[Any]:
        for index in range(count):
            if index:
                WORLD.may_fail(f"{self._sr_place}[]", "break off")
            yield answer(f"{self._sr_label}[{index}]", f"{self._sr_place}[]")

    def __reversed__(self) -> Iterator[Any]:
        return iter([*self][::-1])

    async def __aiter__(self) -> AsyncIterator[Any]:
        _asked(self, "await each")
        WORLD.record("await", f"each of {self._sr_label}")
        for item in self._sr_items(self._sr_size()):
            yield item

    def __await__(self) -> Generator[None, None, Any]:
        _asked(self, "await")
        WORLD.record("await", self._sr_label)
        label = f"(await {self._sr_label})"
        WORLD.results[label] = WORLD.results.pop(self._sr_label, -1)
        yield from ()
        return answer(label, f"(await {self._sr_place})")

    def __enter__(self) -> Any:
        _asked(self, "with")
        return called(f"{self._sr_label}.__enter__", f"{self._sr_place}.__enter__", (), {})

    def __exit__(self, kind: Any, *_: object) -> None:
        WORLD.call(f"{self._sr_label}.__exit__", (), {"failed": True} if kind else {})

    async def __aenter__(self) -> Any:
        return self.__enter__()

    async def __aexit__(self, *details: Any) -> None:
        self.__exit__(*details)

    def __hash__(self) -> int:
        return zlib.crc32(self._sr_label.encode(errors="replace"))

    def __repr__(self) -> str:
        return f"<{label_of(self)}>"

    def __format__(self, form: str) -> str:
        if form:
            kind = {"d": "int", "x": "int", "f": "float", "%": "float"}.get(form[-1], "str")
            _asked(self, "datetime" if re.search("%[A-Za-z]", form) else kind)
        return repr(self)

    def __instancecheck__(self, value: object) -> bool:
        is_open = isinstance(value, StandIn)
        return is_open and bool(WORLD.roll(f"{value!r} is a {self._sr_label}", 2))

    def __mro_entries__(self, _: object) -> tuple[type, ...]:
        if self._sr_label not in _errors:
            _errors[self._sr_label] = _Inherits(self._sr_label, (_Base,), {})
        return (_errors[self._sr_label],)

    def __copy__(self) -> Any:
        return called("copy", "copy", (self,), {})

    def __deepcopy__(self, _: object) -> Any:
        return self.__copy__()


def called(label: str, place: str, given: tuple[Any, ...], named: dict[str, Any]) -> Any:
    """Two spellings of one act are recorded alike."""
    owner, _, method = label.rpartition(".")
    _note_expression(*given)
    if method in _LOG_LEVELS and given and isinstance(given[0], str) and "log" in owner.lower():
        with contextlib.suppress(TypeError, ValueError):
            given = (given[0] % given[1:],) if len(given) > 1 else given
        WORLD.call(label, given, named)
        return None
    if is_a_look_up(label, given, named):
        WORLD.use(place.rpartition(".")[0], "key", given[0])
    is_of_a_lock = not (given or named) and _LOCK_NAME.search(owner.rpartition(".")[2])
    if method == "release" and is_of_a_lock:
        WORLD.call(f"{owner}.__exit__", (), {"failed": True} if sys.exc_info()[0] else {})
        return None
    if method == "acquire" and is_of_a_lock:
        label, place = f"{owner}.__enter__", f"{place.rpartition('.')[0]}.__enter__"
    result = WORLD.call(label, given, named)
    WORLD.attempt(place)
    return answer(result, f"{place}()")


class _Decorated:
    """A function under a stand-in's decorator, which may have given it any attribute."""

    __wrapped__: Any

    def __init__(self, function: Any) -> None:
        functools.update_wrapper(self, function)

    def __call__(self, *given: Any, **named: Any) -> Any:
        return self.__wrapped__(*given, **named)

    def __get__(self, instance: object, _: object = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __getattr__(self, name: str) -> Any:
        return getattr(stand_in(label := self.__wrapped__.__name__, label), name)


class _Inherits(type):
    """The type of a class whose base is in a module that is not installed."""

    def __getattr__(cls, name: str) -> Any:
        return getattr(stand_in(cls.__name__, cls.__name__), name)


class _Base(metaclass=_Inherits):
    def __init__(self, *_: Any, **named: Any) -> None:
        vars(self).update(named)

    def __init_subclass__(cls, **_: Any) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        WORLD.roots.add(label := type(self).__name__.lower())
        return getattr(stand_in(label, label), name)


def _operator(sign: str, how: str, *, is_reflected: bool = False) -> Callable[..., Any]:
    def apply(self: StandIn, other: Any) -> Any:
        if how == "equal" and other is self:
            return sign == "=="
        if WORLD.is_symbolic:
            _asked(self, how)
        else:
            _note_operand(self, other, how)
        # A label seeds its answers, so it must hold nothing that is this worker's own.
        said = label_of(other) if isinstance(other, StandIn) else WORLD.see(repr(other))[:60]
        sides = [label_of(self), said]
        left, right = sides[::-1] if is_reflected else sides
        if how == "equal" and isinstance(other, StandIn):
            left, right = sorted(sides)
        if how in ("sum", "arithmetic"):
            return stand_in(f"({left} {sign} {right})", self._sr_place)
        made = stand_in(f"({left} {sign} {right})", "<expression>")
        others = (other, *other._sr_operands) if isinstance(other, StandIn) else ()
        object.__setattr__(made, "_sr_operands", (self, *self._sr_operands, *others)[:20])
        # So that `a != b` is true just when `a == b` is not.
        return (
            made
            if sign != "!="
            else _Opposite(made, stand_in(f"({left} == {right})", "<expression>"))
        )

    return apply


class _Opposite(StandIn):
    __slots__ = ("_sr_other",)
    _sr_other: StandIn

    def __init__(self, like: StandIn, other: StandIn) -> None:
        super().__init__(like._sr_label, 0)
        object.__setattr__(self, "_sr_operands", like._sr_operands)
        object.__setattr__(self, "_sr_other", other)

    def __bool__(self) -> bool:
        return not self._sr_other


def _is_opening(frame: types.FrameType) -> bool:
    """`open` asks for a descriptor before it asks for a path."""
    if "open" not in frame.f_code.co_names:
        return False
    start = max(at for at, _ in dis.findlinestarts(frame.f_code) if at <= frame.f_lasti)
    steps = (e for e in dis.get_instructions(frame.f_code) if start <= e.offset <= frame.f_lasti)
    return any(each.argval == "open" for each in steps)


def _conversion(kind: str, make: Callable[[int], Any]) -> Callable[..., Any]:
    """What it gives lasts only until the parent has learnt to send a plain value."""

    def convert(self: StandIn, *_: Any) -> Any:
        if kind == "int" and _is_opening(sys._getframe(1)):
            _asked(self, "str")
            raise TypeError("a stand-in is no descriptor")
        _asked(self, kind)
        return make(self._sr_size() + 1)

    return convert


for _name, _sign in {"eq": "==", "ne": "!="}.items():
    setattr(StandIn, f"__{_name}__", _operator(_sign, "equal"))
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items():
    setattr(StandIn, f"__{_name}__", _operator(_sign, "order"))
for _name, _sign in zip(
    "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift".split(),  # noqa: SIM905
    "+ - * / // % ** @ & | ^ << >>".split(),  # noqa: SIM905
):
    _how = "sum" if _sign == "+" else "bits" if _sign in "&|^" else "arithmetic"
    setattr(StandIn, f"__{_name}__", _operator(_sign, _how))
    setattr(StandIn, f"__r{_name}__", _operator(_sign, _how, is_reflected=True))
_CONVERSIONS: dict[str, tuple[str, Callable[[int], Any]]] = {
    **dict.fromkeys(("int", "index", "abs", "pos"), ("int", int)),
    **dict.fromkeys(("round", "floor", "ceil", "trunc"), ("float", int)),
    "neg": ("int", operator.neg),
    "float": ("float", float),
    "fspath": ("str", str),
}
for _name, (_kind, _make) in _CONVERSIONS.items():
    setattr(StandIn, f"__{_name}__", _conversion(_kind, _make))
setattr(StandIn, "__invert__", lambda self: self ^ "~")  # noqa: B010


class Mapping(dict):  # type: ignore[type-arg]
    """A real dict, which may also turn out to have any key that it is asked for."""

    def __init__(self, label: str, place: str, keys: list[Any], settled: list[Any]) -> None:
        self._label, self._place, self._settled = label, place, settled
        super().__init__((key, self._value(key)) for key in keys)

    def _value(self, key: Any) -> Any:
        step = f"[{key!r}]" if key in self._settled else "[?]"
        return answer(f"{self._label}[{key!r}]", self._place + step)

    def __contains__(self, key: Any) -> bool:
        WORLD.use(self._place, "key", key)
        if super().__contains__(key):
            return True
        return key not in self._settled and bool(WORLD.roll(f"has {self._label}[{key!r}]", 3))

    def __missing__(self, key: Any) -> Any:
        if key not in self:
            raise KeyError(key)
        return self._value(key)

    def get(self, key: Any, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401


Mapping.__name__ = "dict"
