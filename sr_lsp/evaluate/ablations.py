"""Our loop with one part taken out."""

from dataclasses import replace

from sr_lsp.checks.evidence import Verdict
from sr_lsp.config.rubric import Rubric, Way
from sr_lsp.evaluate.baselines import Prompts
from sr_lsp.loop.task import Advice, Candidate, RejectedError, Task, Wrapped
from sr_lsp.model.chat import Schema
from sr_lsp.tasks.code import Code

_Candidate = Candidate[Code]


class WithoutMeasurements(Wrapped[Code]):
    """The critic sees no figure and no measured fault. Candidates are still checked and ranked."""

    def __init__(self, task: Task[Code]) -> None:
        super().__init__(task)
        self._whole: dict[str, _Candidate] = {}

    async def adjusted(self, candidate: _Candidate) -> _Candidate:
        self._whole[candidate.text] = candidate
        return replace(candidate, report="", findings=())

    def edit_schema(self, current: _Candidate) -> Schema | None:
        return self.inner.edit_schema(self._whole[current.text])

    def advice(self, current: _Candidate) -> Advice:
        return Advice()


class WithoutCounterexamples(Wrapped[Code]):
    """A candidate that differs is still refused, but the model is not told on what input."""

    async def revise(self, current: _Candidate, way: Way, reply: str) -> _Candidate:
        try:
            return await self.inner.revise(current, way, reply)
        except RejectedError as error:
            evidence = error.candidate.work.evidence if error.candidate else None
            if evidence and evidence.verdict is Verdict.DIFFERENT:
                raise RejectedError("It is wrong.", candidate=error.candidate) from None
            raise


def led_by_the_critic(rubric: Rubric) -> Rubric:
    """A profile that acts only on measured faults would never act where it is shown none."""
    profiles = {
        name: replace(each, needs_measured_gain=False, choosing="")
        for name, each in rubric.profiles.items()
    }
    return replace(rubric, profiles=profiles)


def without_typed_edits(rubric: Rubric, prompts: Prompts) -> Rubric:
    """Every finding is put right by a rewrite, asked for in the baseline's words."""
    if all(aspect.way == "rewrite" for aspect in rubric.aspects.values()):
        return rubric
    return replace(
        rubric,
        aspects={name: replace(each, way="rewrite") for name, each in rubric.aspects.items()},
        profiles={
            name: replace(
                each,
                ways=("rewrite",),
                choosing="",
                review="",
                rewrite=f"$rejection\n$code\n{prompts.init} Reply with one Python block.",
                examples=tuple(e for e in each.examples if '"renames"' not in e.assistant),
            )
            for name, each in rubric.profiles.items()
        },
    )
