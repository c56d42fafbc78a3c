"""Run each arm on each problem, and keep every result as soon as it is known."""

import contextlib
import json
import math
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from sr_lsp.base.errors import InputError
from sr_lsp.config.rubric import Rubric
from sr_lsp.config.settings import Settings
from sr_lsp.config.tables import json_lines
from sr_lsp.engine.code import CodeJob
from sr_lsp.evaluate.arms import ARMS, Attempt, Trial
from sr_lsp.evaluate.cache import CachedModel
from sr_lsp.evaluate.dataset import Problem
from sr_lsp.evaluate.judge import Judge
from sr_lsp.loop.dialogue import Usage
from sr_lsp.metrics.measures import measure
from sr_lsp.model.chat import Model
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.units import whole_file

Row = dict[str, Any]
_FORMAT_VERSION = 1


@dataclass(frozen=True)
class Experiment:
    model: Model
    rubric: Rubric
    settings: Settings
    seed: int
    folder: Path

    async def run(
        self, problems: Sequence[Problem], arms: Sequence[str], on_row: Callable[[Row], None]
    ) -> list[Row]:
        done = {(row["id"], row["arm"]): row for row in self._earlier_rows()}
        begun = {label for label, _ in done}
        await self._refuse_faulty([each for each in problems if each.id not in begun])
        for problem in problems:
            with self._job(problem) as job:
                judge = _judge(problem, job)
                blind = _judge(replace(problem, test="", samples=()), job)
                for arm in (each for each in arms if (problem.id, each) not in done):
                    ours = done.get((problem.id, "ours"), {}).get("usage", {})
                    spent = Usage(**{k: v for k, v in ours.items() if k.endswith("tokens")})
                    trial = Trial(job, self.model, blind, spent.computed_tokens)
                    found = job.gate.data(await self._row(arm, trial, judge))
                    row = done[problem.id, arm] = self._setup | {"id": problem.id} | found
                    self._keep(row)
                    on_row(row)
        return [done[problem.id, arm] for problem in problems for arm in arms]

    async def _refuse_faulty(self, problems: Sequence[Problem]) -> None:
        """Every arm would be blamed for breaking them."""
        faulty = []
        for problem in problems:
            with self._job(problem) as job:
                if not await _judge(problem, job).passes_tests(problem.unit.module.text):
                    faulty.append(problem.id)
        if faulty:
            raise InputError(
                f"These problems' tests fail before any change: {', '.join(faulty)}. Correct or "
                "remove them, or name an interpreter that has their packages with --python."
            )

    @contextlib.contextmanager
    def _job(self, problem: Problem) -> Iterator[CodeJob]:
        """In a project of its own. A budget in seconds would make it depend on the machine."""
        settings = replace(self.settings, max_seconds=math.inf)
        with tempfile.TemporaryDirectory(prefix="sr-lsp-") as project:
            Path(project, "pyproject.toml").touch()
            path = Path(project, "problem.py")
            yield CodeJob(
                self.rubric,
                settings,
                problem.unit,
                path,
                Snapshot.around(path),
                not problem.function,
            )

    async def _row(self, arm: str, trial: Trial, judge: Judge) -> Row:
        model, began = CachedModel(self.model, self.folder / "replies", self.seed), time.monotonic()
        attempt = await ARMS[arm](replace(trial, model=model))
        usage = asdict(model.usage) | {"other_seconds": time.monotonic() - began - model.waited}
        judged = await self._judged(trial.job.unit.module.text, attempt, judge)
        return {"arm": arm, **judged, "usage": usage, "run": attempt.run}

    async def _judged(self, original: str, attempt: Attempt, judge: Judge) -> Row:
        texts = [original, *attempt.versions]
        measures = {text: measure(whole_file(Module(text))) for text in texts}
        judged = {text: await judge.judge(text) for text in measures if text != original}
        verified = {text for text, each in judged.items() if each.is_verified_speedup}
        working = [e if e in judged and judged[e].passes_tests else original for e in texts]
        final = judged.get(texts[-1])
        return {
            "code": final and texts[-1],
            "judgement": final and asdict(final),
            "before": asdict(measures[original]),
            "after": asdict(measures[texts[-1]]),
            "verified": texts[-1] in verified,
            "verified_at_any_iteration": bool(verified),
            "gains": [
                float(text in verified)
                if self.rubric.timed
                else measures[text].meaningful_variable_ratio
                for text in working
            ],
        }

    @property
    def _results(self) -> Path:
        return self.folder / "results.jsonl"

    @property
    def _setup(self) -> Row:
        return {
            "version": _FORMAT_VERSION,
            "task": self.rubric.name,
            "model": self.model.name,
            "profile": self.settings.profile_name,
            "seed": self.seed,
            "max_iterations": self.settings.max_iterations,
            "max_tokens": self.settings.max_tokens,
        }

    def _keep(self, row: Row) -> None:
        """On a line of its own, even after one that an interrupt cut short."""
        lead = "" if self._results.read_bytes()[-1:] in (b"", b"\n") else "\n"
        with self._results.open("a", encoding="utf-8") as file:
            print(lead + json.dumps(row), file=file)

    def _earlier_rows(self) -> list[Row]:
        """A line that an interrupt cut short is no JSON, and its problem is run again."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._results.touch()
        except OSError as error:
            raise InputError(
                f"Cannot use {self.folder}: {error.strerror}. Name another with --out."
            ) from error
        rows = [row for _, row in json_lines(self._results, may_be_cut="anywhere")]
        for row in rows:
            for key, value in self._setup.items():
                if row.get(key) != value:
                    raise InputError(
                        f"{self._results} comes from a run with another {key.replace('_', '-')}. "
                        "Use the same, or name another folder with --out."
                    )
        return rows


def _judge(problem: Problem, job: CodeJob) -> Judge:
    return Judge(problem, replace(job).checker, job.rubric)
