"""Judge one arm's result, in the same way for every arm."""

import contextlib
from dataclasses import dataclass, replace

from sr_lsp.base.errors import InputError
from sr_lsp.checks.check import Checker
from sr_lsp.checks.compare import ended_well
from sr_lsp.checks.differential import DoesNotCompileError, Plan
from sr_lsp.checks.evidence import Basis, Verdict
from sr_lsp.config.rubric import Rubric
from sr_lsp.evaluate.dataset import Problem
from sr_lsp.loop.policy import weighted_score
from sr_lsp.metrics.measures import aspect_scores
from sr_lsp.sandbox.process import CannotRunError
from sr_lsp.sandbox.worker.protocol import Case
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.units import whole_file
from sr_lsp.timing.estimate import Speed
from sr_lsp.timing.timer import Timer
from sr_lsp.timing.timing import Timing

_TEST_SECONDS = 10


@dataclass(frozen=True)
class Judgement:
    passes_tests: bool
    verdict: Verdict | None = None
    """The verifier's, given the dataset's sample inputs. Sought only for a speed-up."""
    speedup: float | None = None
    """Set only where it is faster by 5% with p < 0.05, twice."""

    @property
    def is_verified_speedup(self) -> bool:
        return bool(self.speedup and self.verdict and self.verdict.passed)


class Judge:
    def __init__(self, problem: Problem, checker: Checker, rubric: Rubric) -> None:
        assert checker.site
        self._problem, self._checker, self._site = problem, checker, checker.site
        inputs = [text for text, _ in problem.samples]
        self._plan, self._rubric = Plan(problem.function, not problem.function, inputs), rubric
        self._timer: Timer | None = None

    async def judge(self, text: str) -> Judgement:
        if not await self.passes_tests(text):
            return Judgement(passes_tests=False)
        return await self._compared(text) if self._rubric.timed else Judgement(passes_tests=True)

    async def merit(self, text: str) -> tuple[bool, float]:
        """For choosing among versions by our own checks, without the dataset's tests."""
        found = await self._compared(text)
        is_right = bool(found.verdict and found.verdict.passed)
        if self._rubric.timed:
            return is_right, found.speedup or 0
        scores = aspect_scores(whole_file(Module(text)), self._problem.unit, self._rubric)
        return is_right, weighted_score(self._rubric, 0, scores, {})

    async def _compared(self, text: str) -> Judgement:
        old, new = self._problem.unit.module, Module(text, "the answer")
        try:
            evidence = await self._checker.between(old, new, self._plan)
        except (DoesNotCompileError, InputError):
            return Judgement(passes_tests=False)
        judgement = Judgement(True, verdict := evidence.verdict)
        if evidence.basis is Basis.BYTECODE or not self._rubric.timed:
            return judgement
        with contextlib.suppress(CannotRunError):
            functions = list(filter(None, [self._problem.function]))
            self._timer = self._timer or await Timer.of(self._site, old, self._plan, functions)
            found = await self._timer.measure(new, compare=verdict is not Verdict.DIFFERENT)
            if not isinstance(found, Timing):
                judgement = Judgement(True, Verdict.DIFFERENT)
                found = await self._timer.measure(new, compare=False)
            if isinstance(found, Timing) and found.verdict is Speed.FASTER:
                return replace(judgement, speedup=found.large.speedup)
        return judgement

    async def passes_tests(self, text: str) -> bool:
        problem = self._problem
        program = Module(f"{text}\n{problem.test}")
        cases = [Case(stdin=given) for given, _ in problem.samples] or [Case(stdin="")]
        try:
            async with self._site.worker(program, as_program=True, probes=False) as worker:
                reports = await worker.run(cases, 2**60, _TEST_SECONDS, stop_at_failure=True)
        except CannotRunError:
            return False
        if not all(map(ended_well, reports)):
            return False
        printed = [_lines(each["seen"].get("output", "")) for each in reports]
        return not problem.samples or printed == [_lines(right) for _, right in problem.samples]


def _lines(output: str) -> list[str]:
    return [line.rstrip() for line in output.strip().split("\n")]
