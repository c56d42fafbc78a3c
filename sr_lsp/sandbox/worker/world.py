"""What the code under test asks of its surroundings, what it is told, and what it does to them.

An answer depends on the seed, the question and the calls made before it, never on the order of
reads. A place is a label without its indexes and counts, such as `db.fetch()[]['id']`. The parent
learns from `uses` what kind of value each place must hold, and sends such values in later cases.
"""

from __future__ import annotations

import collections
import zlib
from collections.abc import Callable
from typing import Any

from .protocol import JSON_TEXT, Case, Recipe, Use, is_a_look_up
from .references import resolve

_MOST_EVENTS, _MOST_USES, _STEPS_AN_EVENT = 500, 400, 50
_SECONDS_A_CALL = 1.25


class World:
    """There is one, since a stand-in that was made on import serves every later trial."""

    def __init__(self) -> None:
        self.build: Callable[[Recipe, str], Any] = lambda recipe, label: None
        self.see: Callable[[Any], Any] = lambda value: None
        self.spend: Callable[[int], None] = lambda steps: None
        self.last_probe: Callable[[], int] = lambda: 0
        self.is_own: Callable[[str], bool] = lambda path: False
        self.error_names: set[str] = set()
        """Those that are raised or caught, and that must therefore be real classes."""
        self.is_importing = True
        self.begin({})

    def begin(self, case: Case) -> None:
        self._seed = case.get("seed", 0)
        answers = case.get("around", {}).get("<answers>", {"v": {}})
        self._answers: dict[str, Recipe] = answers["v"]
        self._files = case.get("around", {}).get("<files>", {"v": {}})["v"]
        self._faults = case.get("faults", ())
        self._turns = case.get("turns", {})
        self.rolls: dict[str, tuple[int, int]] = {}
        self.is_volatile = case.get("volatile", False)
        self.is_symbolic = "apart" in case and case["apart"]["is_wide"]
        """Whether a stand-in stays one when it meets a plain value, so that any test may turn."""
        self.events: list[list[Any]] = []
        self.made_at: dict[int, int] = {}
        """The probe that each call came after."""
        self.first_fault: int | None = None
        """How many events there had been when one was made to fail."""
        self.uses: dict[Use, None] = {}
        self.questions: set[tuple[str, str]] = set()
        """Each label with a way in which it was asked about."""
        self.known: dict[str, Any] = {}
        """What has been written to stand-ins, and the containers that they have given."""
        self.heard: dict[str, Any] = {}
        """What the real things answered when the call was recorded, by label."""
        self.given: dict[str, Any] = {}
        """The plain answers, for people to read."""
        self.containers: dict[str, tuple[Any, Any]] = {}
        """Each with what was seen of it when it was given."""
        self.results: dict[str, int] = {}
        """The event that each call's result came from."""
        self.roots: set[str] = set()
        self.hollow: dict[int, tuple[str, object]] = {}
        self.keys = case.get("keys", ())
        self.calls = self.forged = self.opened = 0
        self.is_building = False
        """While the arguments are made, nothing fails and nothing is recorded."""
        self.seconds = 0.0
        self.fault: BaseException | None = None
        self._counts: collections.Counter[str] = collections.Counter()
        self._attempts: collections.Counter[str] = collections.Counter()

    def roll(self, question: str, ways: int) -> int:
        text = f"{self._seed} {question}".encode(errors="replace")
        way: int = self._turns.get(question, zlib.crc32(text) * 2654435761 >> 20) % ways
        self.rolls[question] = way, ways
        return way

    def use(self, place: str, how: str, detail: Any = None) -> None:
        is_plain = type(detail) in (bool, float) or (type(detail) is int and abs(detail) < 10**18)
        is_plain |= type(detail) is str and len(detail) < 200
        if len(self.uses) < _MOST_USES:
            self.uses[place, how, detail if is_plain else None] = None

    def recipe_at(self, place: str, question: str) -> Recipe:
        """Raises KeyError if the place is to stay a stand-in."""
        options = self._answers[place]["v"]
        return options[self.roll(question, len(options))]

    def record(self, *event: Any) -> None:
        if len(self.events) < _MOST_EVENTS and not self.is_building:
            self.made_at[len(self.events)] = self.last_probe()
            self.events.append(list(event))
        elif not self.is_building:
            # A loop that asks until it likes the answer may be in a file that counts no steps.
            self.spend(_STEPS_AN_EVENT)

    def write(self, label: str, value: Any) -> None:
        """Writes that follow one another may come in any order, and the last to a label holds."""
        self.known[label] = value
        if self.is_building:
            return
        self.calls += 1
        start = len(self.events)
        while start and self.events[start - 1][0] == "write":
            start -= 1
        writes = {each[1]: each for each in self.events[start:]}
        writes[label] = ["write", label, self.see(value)]
        self.events[start:] = [writes[each] for each in sorted(writes)]

    def call(self, label: str, given: tuple[Any, ...], named: dict[str, Any]) -> str:
        """Gives the label of the result."""
        self._counts[label] += 1
        count = self._counts[label]
        result = f"{label}()" if count == 1 else f"{label}()#{count}"
        if is_a_look_up(label, given, named) and result not in self.heard:
            asked = f"{label}({given[0]!r})"  # So that its answer does not depend on the others.
            self._counts[asked] += 1
            result = asked if self._counts[asked] == 1 else f"{asked}#{self._counts[asked]}"
        self.results[result] = -1 if self.is_building else len(self.events)
        keywords = {name: self.see(named[name]) for name in sorted(named)}
        self.record("call", label, [*map(self.see, given)], keywords)
        return result

    def attempt(self, place: str) -> None:
        """Something that takes time, may change any stand-in, and may fail."""
        self.calls += 1
        self.seconds += _SECONDS_A_CALL
        self.may_fail(place, "attempt")

    def may_fail(self, place: str, how: str) -> None:
        if self.is_building:
            return
        number = self._attempts[place]
        self._attempts[place] += 1
        self.use(place, how, min(number, 2))
        for at, first, count, kind in self._faults:
            if at == place and first <= number < first + count:
                self.fault = self._error(kind)
                if self.first_fault is None:
                    self.first_fault = len(self.events)
                raise self.fault

    def sleep(self, seconds: float) -> None:
        self.seconds += seconds
        if seconds:
            self.record("call", "sleep", [float(seconds)], {})

    def is_laid(self, file: str) -> bool:
        return file in self._files

    def is_json_document(self, text: Any) -> bool:
        return type(text) in (str, bytes) and text.strip() in (JSON_TEXT, JSON_TEXT.encode())

    def _error(self, reference: str) -> BaseException:
        self.error_names.add(reference.replace(":", ".").rpartition(".")[2])
        try:
            kind = resolve(reference)
            kind = kind[0] if isinstance(kind, tuple) else kind
            assert issubclass(kind, BaseException)
        except Exception:
            kind = RuntimeError
        try:
            error: BaseException = kind("it failed")
        except Exception:
            error = kind.__new__(kind, "it failed")
            # What its constructor would have set, such as a status or a response.
            for name in getattr(getattr(kind.__init__, "__code__", None), "co_names", ()):
                if not (hasattr(kind, name) or name.startswith("__")):
                    setattr(error, name, self.build({"t": "standin"}, f"error.{name}"))
        return error


WORLD = World()
