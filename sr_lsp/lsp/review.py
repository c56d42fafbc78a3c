"""Show a proposal as a diff, and apply it only when the user accepts."""

import asyncio
import tempfile
from collections.abc import Sequence
from pathlib import Path

from lsprotocol import types

from sr_lsp.lsp.documents import Snapshot
from sr_lsp.lsp.session import Session
from sr_lsp.review.proposal import Hunk, Proposal
from sr_lsp.review.result import Result, diff_of
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.module import InvalidSyntaxError, Module
from sr_lsp.text import printable, unix_newlines
from sr_lsp.timing.timing import figure
from sr_lsp.verify.evidence import Verdict

_ACCEPT, _ACCEPT_INNER, _REJECT = "Accept", "Accept, but keep the interface", "Reject"


class Review:
    def __init__(
        self, session: Session, run: str, snapshot: Snapshot, result: Result, proposal: Proposal
    ) -> None:
        self._session, self._run, self._result = session, run, result
        self.proposal, self.uri, self.name = proposal, snapshot.uri, result.unit.name
        self._folder = tempfile.TemporaryDirectory(prefix="sr-lsp-")
        self._asking: asyncio.Task[None] | None = None

    def begin(self) -> None:
        self._asking = self._session.in_background(self._ask())

    def settle(self) -> None:
        self._session.forget(self._run, self.uri)

    def discard(self) -> None:
        if self._asking and self._asking is not asyncio.current_task():
            self._asking.cancel()
        self._folder.cleanup()

    async def accept(self, hunks: Sequence[Hunk]) -> None:
        """The hunks are replayed on the document as it is now, and that text is checked."""
        document, shown = self._session.documents[self.uri], self.proposal.evidence.verdict
        now = document.current
        try:
            draft = self.proposal.only(hunks).moved_to(Module(now.text, now.path.name))
            if problems := self.proposal.checker.problems(draft):
                raise RefusedError(problems[0])
            evidence = await self.proposal.checker.evidence(draft)
            if evidence.verdict is Verdict.DIFFERENT or (
                shown.passed and not evidence.verdict.passed
            ):
                raise RefusedError(evidence.reason.rstrip("."))
        except InvalidSyntaxError as error:
            self._warn(f"{error} Then accept the proposal from the code actions.")
        except RefusedError as refusal:
            self._warn(
                f"the proposal for {self.name} is stale: {refusal}. Nothing changed; refine again."
            )
            self.settle()
        else:
            label = f"Self-Refine {self.name}"
            if document.current is now and await self._session.client.edit(now, draft.text, label):
                self.settle()
            else:
                self._warn("the edit was not applied. Accept the proposal from the code actions.")

    async def _ask(self) -> None:
        """A dismissed question leaves the proposal open, to be settled from the code actions."""
        client, hunks, evidence = self._session.client, self.proposal.hunks, self.proposal.evidence
        path = Path(self._folder.name, f"{Path(self._result.unit.module.name).stem}.diff")
        page = self._page()
        path.write_text(page, encoding="utf-8", errors="replace")
        label = f"{evidence.verdict}{', unmeasured' * bool(self._result.unmeasured)}"
        if timing := self._result.timing:
            label += f", {figure(timing.large.speedup)} times faster"
        question = f"Self-Refine has a proposal for {self.name} ({label})."
        if not await client.show(path):
            question += f"\n{page}"
        inner = [hunk for hunk in hunks if not hunk.interface]
        partly = [_ACCEPT_INNER] if 0 < len(inner) < len(hunks) else []
        answer = await client.ask(question, [_ACCEPT, *partly, _REJECT])
        if answer == _REJECT:
            self.settle()
        elif answer:
            await self.accept(hunks if answer == _ACCEPT else inner)

    def _page(self) -> str:
        evidence = self.proposal.evidence
        header = [
            f"{evidence.verdict}: {evidence.reason}",
            *evidence.details(),
            *self._speed(),
            *(
                f"  {hunk.title} ({hunk.evidence.verdict}{', interface change' * hunk.interface})"
                for hunk in self.proposal.hunks
            ),
            f"{self._result.model}. {self._result.what_was_tried()}",
        ]
        comments = "".join(f"# {' '.join(line.splitlines())}\n" for line in header)
        return printable(comments + unix_newlines(diff_of(self.proposal.draft)))

    def _speed(self) -> list[str]:
        timing, why_not = self._result.timing, self._result.unmeasured
        if not timing:
            return [f"unmeasured: {why_not}"] * bool(why_not)
        return [f"{timing.verdict}: {timing.summary}", *timing.details(), *timing.warnings()]

    def _warn(self, message: str) -> None:
        self._session.client.say(f"Self-Refine: {message}", types.MessageType.Warning)
