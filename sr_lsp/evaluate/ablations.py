"""Our loop with one part taken out."""

from dataclasses import replace

from sr_lsp.checks.evidence import Verdict
from sr_lsp.config.rubric import Rubric, Way
from sr_lsp.evaluate.baselines import Prompts
from sr_lsp.loop.task import Candidate, RejectedError, Task
from sr_lsp.model.chat import Schema
from sr_lsp.tasks.code import CheckedDraft

_Candidate = Candidate[CheckedDraft]


class WithoutMeasurements:
    """The critic sees no figure and no measured fault. Candidates are still checked and ranked."""

    def __init__(self, task: Task[CheckedDraft]) -> None:
        self._task, self.context = task, task.context
        self._whole: dict[str, _Candidate] = {}

    async def original(self) -> _Candidate:
        return self._bare(await self._task.original())

    def edit_schema(self, current: _Candidate) -> Schema | None:
        return self._task.edit_schema(self._whole[current.text])

    async def with_examples(self, candidate: _Candidate, reply: str) -> _Candidate:
        return self._bare(await self._task.with_examples(candidate, reply))

    async def revise(self, current: _Candidate, way: Way, reply: str) -> _Candidate:
        return self._bare(await self._task.revise(current, way, reply))

    def _bare(self, candidate: _Candidate) -> _Candidate:
        self._whole[candidate.text] = candidate
        return replace(candidate, report="", faults=(), lessons=(), piece="", naming=None)


class WithoutCounterexamples:
    """A candidate that differs is still refused, but the model is not told on what input."""

    def __init__(self, task: Task[CheckedDraft]) -> None:
        self._task, self.context = task, task.context
        self.original, self.edit_schema = task.original, task.edit_schema
        self.with_examples = task.with_examples

    async def revise(self, current: _Candidate, way: Way, reply: str) -> _Candidate:
        try:
            return await self._task.revise(current, way, reply)
        except RejectedError as error:
            evidence = error.candidate.draft.evidence if error.candidate else None
            if evidence and evidence.verdict is Verdict.DIFFERENT:
                raise RejectedError("It is wrong.", candidate=error.candidate) from None
            raise


def led_by_the_critic(rubric: Rubric) -> Rubric:
    """A profile that acts only on measured faults would never act where it is shown none."""
    profiles = {
        name: replace(each, needs_measured_gain=False) for name, each in rubric.profiles.items()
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
                rewrite=f"$rejection\n$code\n{prompts.init} Reply with one Python block.",
                examples=tuple(e for e in each.examples if '"renames"' not in e.assistant),
            )
            for name, each in rubric.profiles.items()
        },
    )
