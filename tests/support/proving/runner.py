"""Run two versions of a program in the same worlds. Needs only Python 3.9's library.

As a program, it reads one JSON list to a line, `[old, new, trials]`, and answers each with a line:
null if they agree, the first difference, or why this Python cannot tell.
"""

import contextlib
import dis
import gc
import json
import re
import sys
import warnings
import zlib
from itertools import zip_longest
from types import CodeType, CoroutineType, GeneratorType

from tests.support.proving.world import BUILTINS, WORLD, Abort, Space, Thing

UNREADABLE = "this Python lacks the syntax"
BROKEN = "the original cannot be imported"
MISCOMPILED = "this Python miscompiles it"
LOOP = re.compile(r"^ *(?:while|for|async for)\b.*:\n(?=( +))", re.MULTILINE)
RISKS = (0, 20, 45, 8, 0, 30, 70, 15)


class Program:
    """A module with `f(a, b)`, at its top or in `class Box`."""

    def __init__(self, text):
        bounded = LOOP.sub(r"\g<0>\1turn()\n", text)
        self.code = compile(bounded, "sample.py", "exec", dont_inherit=True)
        self.space = Space(__builtins__=BUILTINS, __name__="sample")
        WORLD.begin(self.space, 0, 0)
        self.loads = False
        try:
            exec(self.code, self.space)
            self.loads = True
        except Exception as error:
            WORLD.note("not loaded", error)
        WORLD.note("loaded")
        WORLD.end()
        self.loading = WORLD.log
        box = self.space.get("Box")
        self.box = box and type("Box", (box, Thing), {})

    def run(self, start, risk):
        """The log, and whether it was cut short at a point that the other version need not share."""
        WORLD.begin(self.space, start, risk)
        if WORLD.draw() < 50:
            try:
                raise Abort("the caller's")
            except Abort:
                self._call()
        else:
            self._call()
        return WORLD.log, WORLD.is_cut

    def _call(self):
        first = WORLD.value()
        values = first, (first if WORLD.draw() < 20 else WORLD.value())
        for each in values:
            WORLD.name(each)
        _, made = _step(lambda: (self.box().f if self.box else self.space["f"])(*values))
        is_resumable = type(made) in (GeneratorType, CoroutineType)
        if is_resumable:
            WORLD.lazy.clear()
            _drive(made)
        for lazy in WORLD.lazy[:3]:
            WORLD.poke(lazy)
        WORLD.end()
        # One that ignores being closed must not go on in a later run.
        while is_resumable and (getattr(made, "gi_frame", None) or getattr(made, "cr_frame", None)):
            with contextlib.suppress(BaseException):
                made.close()


def _step(action, *values):
    try:
        goes_on, outcome = True, action(*values)
    except BaseException as error:
        goes_on, outcome = False, error
    WORLD.note("gave" if goes_on else "raised", outcome)
    return goes_on, outcome


def _drive(resumable):
    goes_on, _ = _step(resumable.send, None)
    while goes_on and not WORLD.spent and len(WORLD.log) < 100:
        drawn = WORLD.draw()
        if drawn >= WORLD.risk * 3:
            goes_on, _ = _step(resumable.send, WORLD.value() if drawn & 1 else None)
            continue
        WORLD.was_thrown_into = True
        error = WORLD.error()
        # The proof assumes that a coroutine is cancelled, and never closed.
        if type(resumable) is CoroutineType:
            error = Abort() if type(error) is GeneratorExit else error
        elif drawn < WORLD.risk:
            _step(resumable.close)
            return
        goes_on, _ = _step(resumable.throw, error)


def _parting(old, new):
    for number, (one, other) in enumerate(zip_longest(old, new)):
        if one != other:
            return f"event {number}, after {old[max(0, number - 3) : number]}: {one} became {other}"
    return None


def _drops_a_handler(code):
    """CPython 3.14 leaves the test of `a` in `x = (a or b) or c` outside the `try` around it."""
    listing = dis.Bytecode(code)
    ranges = [range(each.start, each.end) for each in getattr(listing, "exception_entries", ())]
    steps = [(each.opname, any(each.offset in span for span in ranges)) for each in listing]
    return any(
        steps[at][1] and steps[at + 1 : at + 3] == [("COPY", False), ("TO_BOOL", False)]
        for at in range(len(steps))
    ) or any(_drops_a_handler(each) for each in code.co_consts if type(each) is CodeType)


def _difference(old_text, new_text, trials):
    try:
        old, new = Program(old_text), Program(new_text)
    except SyntaxError:
        return UNREADABLE
    if not old.loads:
        return BROKEN
    if old.loading != new.loading:
        return f"on loading, {_parting(old.loading, new.loading)}"
    seed = zlib.crc32(old_text.encode())
    for trial in range(trials):
        world = (seed + trial * 7919) % 63000, RISKS[trial % len(RISKS)]
        (one, is_one_cut), (other, is_other_cut) = old.run(*world), new.run(*world)
        if is_one_cut:
            other = other[: len(one)]
        if is_other_cut:
            one = one[: len(other)]
        if one != other:
            if _drops_a_handler(old.code) or _drops_a_handler(new.code):
                return MISCOMPILED
            return f"trial {trial}, {_parting(one, other)}"
    return None


def main():
    # A generator that is collected runs code, which must not happen in the middle of another run.
    gc.disable()
    warnings.simplefilter("ignore")
    sys.unraisablehook = lambda _: None
    for line in sys.stdin:
        print(json.dumps(_difference(*json.loads(line))))
        gc.collect(0)


if __name__ == "__main__":
    main()
