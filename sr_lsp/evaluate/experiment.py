"""Run each arm on each problem, and keep every result as soon as it is known."""

import contextlib
import json
import math
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from sr_lsp import engine
from sr_lsp.errors import ContextOverflowError, InputError, UnusableRepliesError
from sr_lsp.evaluate.cache import CachedModel
from sr_lsp.evaluate.dataset import Problem
from sr_lsp.evaluate.judge import Judge
from sr_lsp.evaluate.paper import run_paper
from sr_lsp.model.chat import Model
from sr_lsp.settings import Settings
from sr_lsp.shelf.load import load_rubric

Row = dict[str, Any]
ARMS = ("paper", "ours")
_FORMAT_VERSION = 1


@dataclass(frozen=True)
class Experiment:
    model: Model
    settings: Settings
    seed: int
    folder: Path

    async def run(
        self, problems: Sequence[Problem], arms: Sequence[str], on_row: Callable[[Row], None]
    ) -> list[Row]:
        done = {(row["id"], row["arm"]): row for row in self._earlier_rows()}
        for problem in problems:
            with tempfile.TemporaryDirectory(prefix="sr-lsp-") as project:
                Path(project, "pyproject.toml").touch()
                path = Path(project, "problem.py")
                checker = engine.checker_for(path, self.settings, script=not problem.function)
                judge = Judge(problem, checker)
                for arm in (each for each in arms if (problem.id, each) not in done):
                    row = done[problem.id, arm] = await self._row(problem, arm, path, judge)
                    with self._results.open("a", encoding="utf-8") as file:
                        print(f"\n{json.dumps(row)}", end="", file=file)
                    on_row(row)
        return [done[problem.id, arm] for problem in problems for arm in arms]

    async def _row(self, problem: Problem, arm: str, path: Path, judge: Judge) -> Row:
        model = CachedModel(self.model, self.folder / "replies", self.seed)
        rubric = engine.within_limits(load_rubric("optimization"), self.settings)
        if arm == "paper":
            versions, run = await run_paper(problem.unit, model, rubric.stop), None
        else:
            # The budget is in tokens. One in seconds would make the result depend on the machine.
            settings = replace(self.settings, max_seconds=math.inf)
            job = engine.Job(problem.unit, path, rubric, settings, not problem.function)
            versions, run = await _run_ours(job, model)
        judged = {text: await judge.judge(text) for text in dict.fromkeys(versions)}
        final = judged[versions[-1]] if versions else None
        return self._setup | {
            "id": problem.id,
            "arm": arm,
            "code": versions[-1] if versions else None,
            "judgement": final and asdict(final),
            "verified": bool(final and final.is_verified_speedup),
            "verified_at_any_iteration": any(each.is_verified_speedup for each in judged.values()),
            "usage": asdict(model.usage),
            "run": run,
        }

    @property
    def _results(self) -> Path:
        return self.folder / "results.jsonl"

    @property
    def _setup(self) -> Row:
        return {
            "version": _FORMAT_VERSION,
            "model": self.model.name,
            "profile": self.settings.profile_name,
            "seed": self.seed,
            "max_iterations": self.settings.max_iterations,
            "max_tokens": self.settings.max_tokens,
        }

    def _earlier_rows(self) -> list[Row]:
        """A line that an interrupt cut short is no JSON, and its problem is run again."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._results.touch()
            lines = self._results.read_text("utf-8", "replace").split("\n")
        except OSError as error:
            raise InputError(
                f"Cannot use {self.folder}: {error.strerror}. Name another with --out."
            ) from error
        rows = []
        for line in lines:
            with contextlib.suppress(ValueError):
                rows.append(json.loads(line))
        for row in rows:
            for key, value in self._setup.items():
                if not isinstance(row, dict) or row.get(key) != value:
                    raise InputError(
                        f"{self._results} comes from a run with another {key.replace('_', '-')}. "
                        "Use the same, or name another folder with --out."
                    )
        return rows


async def _run_ours(job: engine.Job, model: Model) -> tuple[list[str], Row | None]:
    try:
        result = await engine.refine(job, model, lambda event: None)
    except (UnusableRepliesError, ContextOverflowError):
        return [], None
    return [result.proposal.draft.text] if result.proposal else [], result.as_json()
