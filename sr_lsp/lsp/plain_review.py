"""A review in the standard protocol alone: a diff to read, and questions to answer."""

import asyncio
import tempfile
from pathlib import Path

from sr_lsp.base.text import printable, unified_diff, unix_newlines
from sr_lsp.lsp.client import Client
from sr_lsp.lsp.documents import Revision
from sr_lsp.lsp.presenters import Presented
from sr_lsp.lsp.views import HunkView, ProposalView, View

_ACCEPT, _CHOOSE, _AGAIN, _REJECT = "Accept", "Choose hunks", "Refine again", "Reject"


class PlainReview:
    def __init__(self, client: Client, run: Presented) -> None:
        self._client, self._run = client, run
        self._snapshot = run.document.current
        self._folder = tempfile.TemporaryDirectory(prefix="sr-lsp-")
        self._asking: asyncio.Task[None] | None = None

    def update(self, revision: Revision) -> None:
        self._snapshot = revision
        if not self._client.shows_questions:
            self._run.remind(self._reminders())

    def _reminders(self) -> list[tuple[int, str]]:
        """A message is gone at the next key, so what waits for the user is also a diagnostic."""
        run = self._run
        if run.working:
            questions = dict.fromkeys(each.text for each in self._client.questions.open.values())
            return [(run.line, f"Answer in the code actions. {each}") for each in questions]
        hunks = run.view.proposal.hunks if run.view and run.view.proposal else []
        return [(e.line - 1, f"Proposed, in the code actions: {_described(e)}") for e in hunks]

    def reveal(self, *, asked: bool) -> None:
        self._stop_asking()
        if (view := self._run.view) and view.proposal and view.proposal.hunks:
            self._asking = asyncio.create_task(self._ask(view, view.proposal))

    async def ask_for_instruction(self) -> str:
        """The protocol has no way to ask for text, but every editor can edit a file."""
        path = Path(self._folder.name, "instruction.txt")
        path.touch()
        where = "the file that has opened" if await self._client.show(path) else str(path)
        question = f"Write your instruction for Self-Refine in {where}, and save it."
        while await self._client.ask(question, ["Done", "Cancel"]) == "Done":
            if instruction := path.read_text("utf-8-sig", "replace").strip():
                return instruction
            question = f"{path} is empty. Write your instruction there, and save it."
        return ""

    def close(self) -> None:
        self._stop_asking()
        self._folder.cleanup()

    def _stop_asking(self) -> None:
        if self._asking and self._asking is not asyncio.current_task():
            self._asking.cancel()

    async def _ask(self, view: View, proposal: ProposalView) -> None:
        """A dismissed question leaves the proposal open, to be settled from the code actions."""
        page = page_of(self._snapshot, view, proposal)
        path = Path(self._folder.name, f"{self._snapshot.path.stem}-{proposal.iteration}.diff")
        path.write_text(page, encoding="utf-8", errors="replace")
        question = f"Self-Refine has a proposal for {view.name} ({proposal.label})."
        is_shown = await self._client.show(path)
        if not self._client.shows_questions:
            told = f"a proposal for {view.name} ({proposal.label}) is in the code actions."
            if not is_shown:
                told += f" To read it, hover on line {proposal.hunks[0].line}, or open {path}"
            self._client.say(told)
            return
        if not is_shown:
            question += f"\n{page}"
        choices = [_ACCEPT, _CHOOSE, _AGAIN, _REJECT]
        if len(proposal.hunks) == 1:
            choices.remove(_CHOOSE)
        answer = await self._client.ask(question, choices)
        with self._client.telling_errors():
            if answer == _ACCEPT:
                await self._run.accept()
            elif answer == _CHOOSE:
                await self._choose(proposal.hunks)
            elif answer == _AGAIN:
                self._run.again("")
            elif answer == _REJECT:
                await self._run.reject()

    async def _choose(self, hunks: list[HunkView]) -> None:
        """All that is taken goes in as one edit."""
        taken = []
        for place, hunk in enumerate(hunks, 1):
            question = f"Self-Refine, {place} of {len(hunks)}: {_described(hunk)}"
            if not (answer := await self._client.ask(question, ["Take", "Leave"])):
                return
            if answer == "Take":
                taken.append(hunk.number)
        if taken:
            await self._run.accept(taken)
        await self._run.reject()


def page_of(revision: Revision, view: View, proposal: ProposalView) -> str:
    """The diff, under what was gained, the evidence and the hunks."""
    hunks = (f"  Line {each.line}: {_described(each)}" for each in proposal.hunks)
    verdict, *details = proposal.evidence
    header = [proposal.headline, verdict, *hunks, *details, view.summary]
    diff = unified_diff(revision.text, proposal.text, revision.path.name)
    return "".join(f"# {line}\n" for line in header) + printable(unix_newlines(diff))


def _described(hunk: HunkView) -> str:
    label = f"{hunk.verdict}, interface change" if hunk.interface else hunk.verdict
    return f"{hunk.title} ({label}). {hunk.why}"
