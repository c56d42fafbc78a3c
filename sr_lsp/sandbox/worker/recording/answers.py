"""What could not be copied is replayed by a stand-in. This hears what the real one answered.

Each answer gets the label under which a stand-in will be asked for it.
"""

from __future__ import annotations

import collections
import contextlib
import inspect
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

from ..references import label_for
from ..state import state_of
from .copies import copy_of
from .names import Names

_LARGEST_ANSWER, _MOST_ANSWERS, _MOST_ITEMS = 2**19, 200, 50
_PATIENCE = 3000
"""How many of the project's own steps are listened to after a call is copied."""
_OUTSIDE = {"socket.connect", "socket.sendto", "http.client.send", "subprocess.Popen", "os.system"}
_NOTHING: Any = {}
_PLAIN = (str, int, float, bool, type(None))


class Call:
    """A copy of some arguments, and then of each answer, as one pickle after another."""

    def __init__(
        self, arguments: dict[str, Any], names: Names, used: Sequence[str], most_bytes: int
    ) -> None:
        self.is_wanted = self.is_late = False
        self.weight = 0
        """How many calls it stands for, if it is one of a sample."""
        self.tables: dict[str, bytes] = {}
        self.labels: dict[int, tuple[type, str]] = {}
        """By id. To hold the objects would keep them open longer than the code does."""
        self._names, self._used = names, used
        self._counts: collections.Counter[str] = collections.Counter()
        self._answers: dict[str, bytes] = {}
        self._room = most_bytes
        self._arguments = self._copy(arguments, None, "", most_bytes, 3)

    def data(self) -> bytes:
        return b"".join([self._arguments, *self._answers.values()])

    def label_of(self, value: Any) -> str | None:
        kind, label = self.labels.get(id(value), (None, None))
        return label if kind is type(value) else None

    def outside_label(self, callee: Any) -> str | None:
        """For a library's function that used the network or a process, as the sandbox names it."""
        reference = self._names.of_definition(callee)
        return label_for(reference) if reference and not self._names.is_own(callee) else None

    def hear(self, asked: str, step: str, answer: Any) -> None:
        """`step` is a method's name after a dot, "[]", "await", or nothing for a call."""
        self._counts[asked + step] += 1
        count = self._counts[asked + step]
        if step == "await":
            self.keep(f"(await {asked})", answer)
        elif step != "[]":
            self.keep(f"{asked}{step}()#{count}".removesuffix("#1"), answer)
        elif count <= _MOST_ITEMS:
            self.keep(f"{asked}[{count - 1}]", answer)
            self.keep(f"len({asked})", count)

    def keep(self, label: str, value: Any, depth: int = 2) -> None:
        if len(self._answers) < _MOST_ANSWERS:
            with contextlib.suppress(Exception):
                most = min(_LARGEST_ANSWER, self._room)
                self._answers[label] = self._copy((label, value), value, label, most, depth)

    def _copy(self, whole: Any, value: Any, label: str, most: int, depth: int) -> bytes:
        """If `value` itself cannot be copied, `label` is what it goes by."""
        absent: list[tuple[str, Any]] = []

        def named(part: Any) -> str:
            if part is not value and (known := self.label_of(part)):
                return known
            name = label if part is value else self._fresh(type(part).__name__.lower())
            self.labels[id(part)] = type(part), name
            absent.append((name, part))
            return name

        data = copy_of(whole, self._names, named, most)
        self._room -= len(data)
        for name, part in absent[:20] if depth else ():
            state = state_of(part)
            for key, each in list({**state.get("_mock_children", {}), **state}.items()):
                if key in self._used or (type(each) in _PLAIN and not key.startswith("_")):
                    self.keep(f"{name}.{key}", each, depth - 1)
        return data

    def _fresh(self, name: str) -> str:
        key = f"<{name}>"
        self._counts[key] += 1
        return f"{name}{self._counts[key]}" if self._counts[key] > 1 else name


class Ear:
    """The code passes each thing that it asks through `before`, and the answer through `after`."""

    before: Callable[[str, Any], Any]
    after: Callable[[str, Any], Any]

    def __init__(self, at_work: Callable[[], AbstractContextManager[bool]]) -> None:
        self._at_work = at_work
        self._calls: list[Call] = []
        self._asked: dict[str, tuple[Any, int]] = {}
        self._left = self._deeds = 0
        self._rest()
        sys.addaudithook(self._audit)

    def __reduce__(self) -> Any:
        """For a function that is sent by value to another process."""
        return Ear, (contextlib.nullcontext,)

    def listen_for(self, call: Call) -> None:
        self._calls, self._left = [*self._calls[-12:], call], _PATIENCE
        self.before, self.after = self._before, self._after

    def stop_for(self, call: Call) -> None:
        self._calls = [each for each in self._calls if each is not call]
        if not self._calls:
            self._rest()

    def _rest(self) -> None:
        """An empty dict's `get` gives its second argument back, at the speed of native code."""
        self.before = self.after = _NOTHING.get
        self._asked = {}

    def _audit(self, event: str, _: object) -> None:
        if event in _OUTSIDE:
            self._deeds += 1

    def _before(self, key: str, asked: Any) -> Any:
        self._left -= 1
        if self._left < 0:
            self._rest()
        elif key[0] != "[" or any(each.label_of(asked) for each in self._calls):
            self._asked[key] = asked, self._deeds
        else:
            self._asked.pop(key, None)
        return asked

    def _after(self, key: str, answer: Any) -> Any:
        pending = self._asked.get(key) if key[0] == "[" else self._asked.pop(key, None)
        if not pending:
            return answer
        for call in self._calls:
            if id(pending[0]) in call.labels or pending[1] != self._deeds:
                with contextlib.suppress(Exception), self._at_work() as may:
                    step = key.partition(" ")[0]
                    if may and (label := call.label_of(pending[0])):
                        call.hear(label, step, answer)
                    elif may and (label := call.outside_label(_callee(pending[0], step))):
                        call.hear(label, "", answer)
        return answer


def _callee(asked: Any, step: str) -> Any:
    found = inspect.getattr_static(asked, step[1:], None) if step else asked
    return found.__func__ if type(found) in (staticmethod, classmethod) else found
