"""A refinement under review in a document that is still being edited: pick, again and accept."""

import asyncio
import contextlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, cast

from sr_lsp.base.errors import Cure, InputError
from sr_lsp.base.finding import Finding
from sr_lsp.base.text import Replacement, differences, follow
from sr_lsp.config.settings import load_settings
from sr_lsp.engine.events import Ask, Event, Iterated, Notice, Proposed, Tell
from sr_lsp.engine.job import Job
from sr_lsp.engine.models import Models
from sr_lsp.engine.offer import offer_of
from sr_lsp.engine.plan import job_for_selection
from sr_lsp.engine.refinement import Refinement, Result
from sr_lsp.engine.schema import IterationJson, Looped, Refined
from sr_lsp.engine.status import Order, Status
from sr_lsp.loop.quotes import with_reasons
from sr_lsp.project.consent import may_run
from sr_lsp.proposal.decisions import Decisions
from sr_lsp.proposal.proposal import Proposal
from sr_lsp.syntax.edits import RefusedError, StaleError


@dataclass
class _Round:
    """The work on one original. Editing that by hand, and refining again, begins another."""

    order: Order
    job: Job[Any, Any]
    left_out: list[int]
    refinement: Refinement[Any, Any] | None = None
    iterations: list[IterationJson] = field(default_factory=list)
    told: Looped | None = None
    decisions: Decisions | None = None
    earlier: list[Decisions] = field(default_factory=list)
    """About the proposals that were shown before, of which the document may hold hunks."""
    shown: int = 0
    """The iteration that the decisions are about."""

    def pristine(self, text: str) -> str | None:
        """The text without the accepted hunks, or None if the user has edited the work."""
        for decisions in filter(None, [self.decisions, *reversed(self.earlier)]):
            with contextlib.suppress(StaleError):
                standing = decisions.standing(decisions.proposal.readable(text))
                text = standing.with_only(frozenset()) if standing.accepted else text
        return text if self.is_untouched(text) else None

    def is_untouched(self, text: str) -> bool:
        try:
            self.job.excerpt.found_in(text)
        except StaleError:
            return False
        return True

    def show(self, number: int, proposal: Proposal | None) -> None:
        if self.decisions and self.decisions.has_accepted:
            self.earlier.append(self.decisions)
        self.shown, self.decisions = number, Decisions(proposal) if proposal else None

    def show_more(self, number: int, proposal: Proposal) -> None:
        """One that adds to the proposal that is shown. What the user has rejected stays so."""
        before = self.decisions
        unwanted = {before.proposal.hunks[at].title for at in before.rejected} if before else ()
        self.show(number, proposal)
        assert self.decisions
        self.decisions.rejected.update(e.number for e in proposal.hunks if e.title in unwanted)

    async def fitted(self, number: int, proposal: Proposal, text: str) -> Proposal | None:
        """What that iteration's proposal has to offer to the text as it now is."""
        if (pristine := self.pristine(text)) == text:
            return proposal
        asked = self.iterations[number]["instruction"] or ""
        return await self.job.carried_over(proposal, text, pristine, asked)


class Review:
    """Each `text` is the document as it is at that moment, and `settings` are the editor's."""

    def __init__(self, order: Order, models: Models, tell: Tell, ask: Ask) -> None:
        self._began_with, self._models, self._tell, self._ask = order.text, models, tell, ask
        self._round = _Round(order, *job_for_selection(order))
        self._settings = self._round.job.settings
        self._may_run: bool | None = None
        self._shows_early = False
        self._early: asyncio.Task[None] | None = None

    async def begin(self) -> Looped:
        now, order = self._round, self._round.order
        now.job = await self._consented(now.job)
        narrow = now.job.narrowed_to(order.selection) if order.purpose == "fix" else None
        refinement = now.refinement = Refinement(narrow or now.job, self._on_event)
        instruction = order.instruction
        if order.purpose == "fix":
            instruction = "" if narrow else f"At `{order.selection.of(order.text)}`: {instruction}"
        async with self._models.model_for(now.job.settings, self._tell) as model:
            if order.purpose == "critique":
                result = await refinement.critique(model)
            elif instruction:
                result = await refinement.follow(model, instruction)
            else:
                with self._showing_early(wanted=bool(now.job.profile.choosing)):
                    result = await refinement.run(model)
                if result.proposal and now.decisions:
                    now.show_more(result.told["best_iteration"], result.proposal)
        return await self._finish(result, order.text)

    @contextlib.contextmanager
    def _showing_early(self, *, wanted: bool) -> Iterator[None]:
        """A model that chooses is slow, and each of its iterations only adds to the last."""
        self._shows_early = wanted
        try:
            yield
        finally:
            self._shows_early = False
            if self._early:
                self._early.cancel()

    async def _show_early(self, number: int) -> None:
        now = self._round
        if now.refinement and (proposal := await now.refinement.propose(number)):
            now.show_more(number, proposal)
            self._tell(Proposed())

    async def again(self, text: str, instruction: str, settings: dict[str, Any] | None) -> Looped:
        """From the iteration that is shown, or from the user's own edit of the work."""
        before = self._round
        if before.pristine(text) is not None:
            await self._follow_settings(settings)
            return await self._follow(text, instruction)
        selection, given = before.job.selection_in(text), before.order.settings
        order = replace(before.order, text=text, selection=selection)
        order = replace(order, settings=given if settings is None else settings)
        job, left_out = job_for_selection(order)
        self._round = _Round(order, await self._consented(job), left_out)
        try:
            told = await self._follow(text, instruction)
        except BaseException:
            self._round = before
            raise
        self._settings = job.settings
        return told

    async def pick(self, text: str, number: int, settings: dict[str, Any] | None) -> None:
        await self._follow_settings(settings)
        now = self._round
        if not (now.refinement and (proposal := await now.refinement.propose(number))):
            raise InputError(f"iteration {number} has nothing to offer. Pick another.")
        if not (fitted := await now.fitted(number, proposal, text)):
            raise InputError(
                f"iteration {number} has nothing to add to {now.job.name} as it now is. "
                "Pick another, or refine again."
            )
        now.show(number, fitted)

    async def accept(
        self, text: str, hunks: Collection[int] | None, checked: bool = False
    ) -> list[Replacement]:
        """The edits that apply those hunks, or all, and those that they need.

        Settled hunks are passed over, and with `checked` so are those that have to be read.
        """
        if not (self._round.decisions and self._round.refinement):
            raise InputError(f"there is no proposal for {self._round.job.name}.")
        try:
            edits = await self._round.decisions.accept(text, hunks, checked=checked)
        except StaleError as error:
            raise InputError(
                f"the proposal for {self._round.job.name} is stale: {error}. "
                "Nothing changed; refine again."
            ) from error
        except RefusedError as error:
            raise InputError(
                f"nothing changed: {str(error).rstrip('.')}. "
                "Accept other hunks with it, or refine again."
            ) from error
        if edits:
            self._round.refinement.log.decided(accepted=True)
        return edits

    def reject(self, hunks: Collection[int]) -> None:
        """Those that need them go too."""
        if self._round.decisions:
            self._round.decisions.rejected.update(hunks)

    def restore(self, hunks: Collection[int]) -> None:
        if self._round.decisions:
            self._round.decisions.restore(hunks)

    def close(self) -> None:
        if self._round.decisions and self._round.refinement:
            self._round.refinement.log.decided(accepted=False)

    def findings(self) -> list[Finding]:
        """In the text that the run began with. A later critique adds what it says of that text."""
        now, placed = self._round, list[Finding]()
        for iteration in now.refinement.history.accepted if now.refinement else ():
            is_first = iteration.number == 0
            bugs = [e.diagnostic for e in iteration.critique.bugs] if iteration.critique else []
            for finding in (*with_reasons(iteration.findings, iteration.candidate.text), *bugs):
                span = now.job.place_of(finding, iteration)
                is_new = not finding.measured and all(span != each.span for each in placed)
                if span and (is_first or is_new):
                    placed.append(replace(finding, span=span))
        back = differences(now.order.text, self._began_with)
        return [replace(each, span=span) for each in placed if (span := follow(each.span, back))]

    def status(self, text: str) -> Status:
        now, offer = self._round, None
        if now.decisions:
            with contextlib.suppress(StaleError):
                offer = offer_of(now.decisions.standing(text), now.shown, now.left_out)
        stale = not offer if now.decisions else not now.is_untouched(text)
        unmeasured = cast(Refined, now.told).get("unmeasured") if now.told else None
        has_proposal = now.decisions is not None
        return Status(
            now.job.name, stale, has_proposal, offer, now.iterations, now.told, unmeasured
        )

    async def _follow(self, text: str, instruction: str) -> Looped:
        now = self._round
        if (decisions := now.decisions) and decisions.rejected:
            unwanted = (decisions.proposal.hunks[at].title for at in sorted(decisions.rejected))
            instruction += f" Take back: {'; '.join(unwanted)}."
        refinement = now.refinement or Refinement(now.job, self._on_event)
        # A job that was narrowed to one finding would refuse anything else that is asked for.
        now.refinement = (
            refinement if refinement.job is now.job else refinement.continued_as(now.job)
        )
        async with self._models.model_for(now.job.settings, self._tell) as model:
            result = await now.refinement.follow(model, instruction, now.shown)
        return await self._finish(result, text)

    async def _follow_settings(self, given: dict[str, Any] | None) -> None:
        now = self._round
        if given is None:
            return
        now.order = replace(now.order, settings=given)
        settings = load_settings(given, "the editor's settings", now.order.path)
        if settings != self._settings:
            now.job = await self._consented(replace(now.job, settings=settings))
            now.refinement = now.refinement and now.refinement.continued_as(now.job)
            self._settings = settings

    async def _finish(self, result: Result[Any], text: str) -> Looped:
        now, told = self._round, cast(Looped, result.told)
        now.iterations, best = list(told["iterations"]), told["best_iteration"]
        if best != now.shown:
            if proposal := result.proposal and await now.fitted(best, result.proposal, text):
                now.show(best, proposal)
            else:
                told["best_iteration"] = now.shown
        now.told = told
        return told

    async def _consented(self, job: Job[Any, Any]) -> Job[Any, Any]:
        if project := job.runs_code_of:
            if self._may_run is None:
                self._may_run = await may_run(project, self._ask)
            job = job if self._may_run else job.without_running()
        if trouble := await job.trouble_running():
            cure: Cure | None = "python" if "--python" in trouble else None
            self._tell(Notice(trouble, is_warning=True, cure=cure))
        return job

    def _on_event(self, event: Event) -> None:
        if isinstance(event, Iterated):
            number = event.iteration["number"]
            self._round.iterations[number : number + 1] = [event.iteration]
            if self._shows_early and number and event.iteration.get("verdict") == "proved":
                if self._early:
                    self._early.cancel()
                self._early = asyncio.create_task(self._show_early(number))
        self._tell(event)
