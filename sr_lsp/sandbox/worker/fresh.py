"""A case as a call that can be made again and again, each time on a fresh copy of its input."""

from __future__ import annotations

import ast
import contextlib
import functools
import pickle
import sys
from collections.abc import Callable
from typing import Any

from .bench import Bench
from .calling import as_main, run_to_its_end, spread
from .protocol import HEARD, Case, scene_of
from .scenes import Live, Play, recorded
from .surface import Reviser
from .values import Builder
from .world import WORLD

Call = Callable[[], Any]


class Fresh:
    def __init__(self, bench: Bench, case: Case) -> None:
        self._bench, self.case, self._scene = bench, case, scene_of(case)
        self._copy: bytes | None = None
        self.is_self_contained = False
        """Whether its arguments are all that it needs, so that many can wait for their turn."""

    def call(self, stack: contextlib.ExitStack) -> Call:
        bench, case = self._bench, self.case
        if "function" not in case:
            namespace = stack.enter_context(as_main(bench.subject, case.get("argv", [])))
            return functools.partial(self._run_program, namespace)
        if "rows" in case:
            stack.enter_context(bench.rows.lent(case["rows"], case["seed"]))
        positional, keywords = spread(case["layout"], self._arguments())
        return functools.partial(bench.function(case), *positional, **keywords)

    def _run_program(self, namespace: dict[str, Any]) -> None:
        try:
            run_to_its_end(self._bench.subject.code, namespace)
        except SystemExit as exit:
            if exit.code:
                raise
        if not sys.stdout.closed:
            sys.stdout.flush()

    def _arguments(self) -> Any:
        """Unpickling is the quickest way to a copy. These bytes never leave this process."""
        if self._copy:
            return pickle.loads(self._copy)
        passed = self._built()
        if self._copy is None:
            has_more = "rows" in self.case or self._sets_up() or WORLD.roots or WORLD.heard
            self._copy, self.is_self_contained = b"", not (has_more or self._bench.console.files())
            if self.is_self_contained and not self._scene:
                with contextlib.suppress(Exception):
                    self._copy = pickle.dumps(passed)
        return passed

    def _sets_up(self) -> bool:
        """Statements may prepare something for the call, where an expression only makes values."""
        body = ast.parse(self._scene.get("code", "")).body
        return len(body) > 1 or not all(isinstance(each, ast.Expr) for each in body)

    def _built(self) -> Live:
        """Of a scene it has only the arguments: what the code patches is undone by then."""
        scene, subject, found = self._scene, self._bench.subject, list[Live]()
        if "file" in scene:
            found.append(recorded(scene, subject))
            WORLD.heard.update(found[0].pop(HEARD, {}))
            if "arguments" not in self.case:
                return found[0]
        elif scene:

            def take(number: int, live: Live, _: bool) -> bool:
                found.append(live)
                return number == scene["call"]

            Play(scene, subject).run(self._bench.function(self.case), take)
        builder = Reviser(found[-1], scene["was"], scene["names"]) if scene else Builder()
        return {k: builder.build(v, k) for k, v in self.case["arguments"].items()}
