"""A refinement under review in a document that is still being edited: pick, again and accept."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from sr_lsp.base.errors import InputError
from sr_lsp.base.finding import Finding
from sr_lsp.base.text import Replacement
from sr_lsp.engine.events import Ask, Event, Iterated, Notice, Tell
from sr_lsp.engine.models import Models
from sr_lsp.engine.offer import offer_of
from sr_lsp.engine.plan import job_for_selection
from sr_lsp.engine.refinement import Refinement, Result
from sr_lsp.engine.schema import IterationJson, Looped
from sr_lsp.engine.status import Order, Status
from sr_lsp.project.consent import may_run
from sr_lsp.proposal.decisions import Decisions
from sr_lsp.proposal.proposal import Proposal
from sr_lsp.syntax.edits import RefusedError, StaleError


class Review:
    """Each `text` is the document as it is at that moment."""

    def __init__(self, order: Order, models: Models, tell: Tell, ask: Ask) -> None:
        self._order, self._models, self._tell, self._ask = order, models, tell, ask
        self._job, self._left_out = job_for_selection(order)
        self._refinement: Refinement[Any, Any] | None = None
        self._iterations: list[IterationJson] = []
        self._result: Result[Any] | None = None
        self._decisions: Decisions | None = None
        self._shown = 0
        """The iteration that the decisions are about."""

    async def begin(self) -> Looped:
        order = self._order
        await self._get_consent()
        narrow = self._job.narrowed_to(order.selection) if order.purpose == "fix" else None
        refinement = self._refinement = Refinement(narrow or self._job, self._on_event)
        instruction = order.instruction
        if order.purpose == "fix":
            instruction = "" if narrow else f"At `{order.selection.of(order.text)}`: {instruction}"
        async with self._models.model_for(self._job.settings, self._tell) as model:
            if order.purpose == "critique":
                return self._finish(await refinement.critique(model))
            if instruction:
                return self._finish(await refinement.follow(model, instruction))
            return self._finish(await refinement.run(model))

    async def again(
        self, text: str, instruction: str, settings: dict[str, Any] | None = None
    ) -> Looped:
        self._require_untouched(text)
        if (decisions := self._decisions) and decisions.rejected:
            unwanted = (decisions.proposal.hunks[at].title for at in sorted(decisions.rejected))
            instruction += f" Take back: {'; '.join(unwanted)}."
        start = self._shown
        if not self._refinement or self._refinement.job is not self._job:
            # A narrowed job would refuse anything else that is asked for.
            self._refinement, start = Refinement(self._job, self._on_event), 0
            self._iterations, self._decisions, self._shown = [], None, 0
        async with self._models.model_for(self._job.settings, self._tell) as model:
            return self._finish(await self._refinement.follow(model, instruction, start))

    async def pick(self, text: str, number: int, settings: dict[str, Any] | None = None) -> None:
        self._require_untouched(text)
        if not (self._refinement and (proposal := await self._refinement.propose(number))):
            raise InputError(f"iteration {number} has nothing to offer. Pick another.")
        self._show(number, proposal)

    async def accept(
        self, text: str, hunks: Collection[int] | None, checked: bool = False
    ) -> list[Replacement]:
        """The edits that apply those hunks, or all, and those that they need.

        Settled hunks are passed over, and with `checked` so are those that have to be read.
        """
        if not (self._decisions and self._refinement):
            raise InputError(f"there is no proposal for {self._job.name}.")
        try:
            edits = await self._decisions.accept(text, hunks, checked=checked)
        except StaleError as error:
            raise InputError(
                f"the proposal for {self._job.name} is stale: {error}. "
                "Nothing changed; refine again."
            ) from error
        except RefusedError as error:
            raise InputError(
                f"nothing changed: {str(error).rstrip('.')}. "
                "Accept other hunks with it, or refine again."
            ) from error
        if edits:
            self._refinement.log.decided(accepted=True)
        return edits

    def reject(self, hunks: Collection[int]) -> None:
        """Those that need them go too."""
        if self._decisions:
            self._decisions.rejected.update(hunks)

    def restore(self, hunks: Collection[int]) -> None:
        if self._decisions:
            self._decisions.restore(hunks)

    def close(self) -> None:
        if self._decisions and self._refinement:
            self._refinement.log.decided(accepted=False)

    def findings(self) -> list[Finding]:
        """In the text that the run began with. A later critique adds what it says of that text."""
        placed: list[Finding] = []
        for iteration in self._refinement.history.accepted if self._refinement else ():
            is_first = iteration.number == 0
            for finding in (each for each in iteration.findings if is_first or not each.measured):
                span = self._job.place_of(finding, of_original=is_first)
                if span and (is_first or all(span != each.span for each in placed)):
                    placed.append(replace(finding, span=span))
        return placed

    def status(self, text: str) -> Status:
        offer, stale, told = None, False, self._result.told if self._result else None
        try:
            if self._decisions:
                offer = offer_of(self._decisions.standing(text), self._shown, self._left_out)
            else:
                self._job.excerpt.found_in(text)
        except StaleError:
            stale = True
        unmeasured = told.get("unmeasured") if told else None
        has_proposal = self._decisions is not None
        return Status(
            self._job.name, stale, has_proposal, offer, self._iterations, told, unmeasured
        )

    def _require_untouched(self, text: str) -> None:
        try:
            self._job.excerpt.found_in(text)
        except StaleError as error:
            raise InputError(
                f"{self._job.name} has changed since this run began. Undo that, or refine it anew."
            ) from error

    def _finish(self, result: Result[Any]) -> Looped:
        told: Looped = result.told
        self._result, self._iterations = result, list(told["iterations"])
        if told["best_iteration"] != self._shown or not result.proposal:
            self._show(told["best_iteration"], result.proposal)
        return told

    def _show(self, number: int, proposal: Proposal | None) -> None:
        self._shown, self._decisions = number, Decisions(proposal) if proposal else None

    async def _get_consent(self) -> None:
        if (project := self._job.runs_code_of) and not await may_run(project, self._ask):
            self._job = self._job.without_running()
        if trouble := await self._job.trouble_running():
            self._tell(Notice(trouble, is_warning=True, cure="python"))

    def _on_event(self, event: Event) -> None:
        if isinstance(event, Iterated):
            number = event.iteration["number"]
            self._iterations[number : number + 1] = [event.iteration]
        self._tell(event)
