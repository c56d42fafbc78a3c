"""The `sr-lsp/review` notification, whose keys are public, for clients that draw the review."""

from dataclasses import asdict, replace
from typing import Any

from sr_lsp.base.errors import InputError
from sr_lsp.lsp.client import Client
from sr_lsp.lsp.documents import Revision, as_json
from sr_lsp.lsp.presenters import Presented
from sr_lsp.lsp.views import ProposalView


class RichReview:
    def __init__(self, client: Client, run: Presented) -> None:
        self._client, self._run = client, run
        self._snapshot = run.document.current

    def update(self, revision: Revision) -> None:
        self._snapshot = revision
        self._send(self._state())

    def reveal(self, *, asked: bool) -> None:
        self._send(self._state(), "asked" if asked else "ready")

    async def ask_for_instruction(self) -> str:
        raise InputError("say what is to change, as the command's instruction.")

    def close(self) -> None:
        self._send("closed")

    def _state(self) -> str:
        view = self._run.view
        if self._run.working or not view:
            return "running"
        if view.has_proposal:
            return "stale" if view.stale else "proposed"
        return "finished"

    def _send(self, state: str, reveal: str | None = None) -> None:
        run, view = self._run, self._run.view
        proposal = view.proposal if view and state != "closed" else None
        review = {
            "run": run.id,
            "uri": self._snapshot.uri,
            "version": self._snapshot.version,
            "task": run.task,
            "name": view.name if view else "",
            "state": state,
            "reveal": reveal,
            "summary": view.summary if view else "",
            "iterations": [asdict(each) for each in view.iterations] if view else [],
            "proposal": proposal and self._proposal(proposal),
        }
        self._client.notify("sr-lsp/review", review)

    def _proposal(self, proposal: ProposalView) -> dict[str, Any]:
        told, proposed = asdict(proposal), replace(self._snapshot, text=proposal.text)
        told["text"] = self._snapshot.as_written(proposal.text)
        for hunk, entry in zip(proposal.hunks, told["hunks"], strict=True):
            del entry["spans"]
            entry["ranges"] = [as_json(proposed.range_of(span)) for span in hunk.spans]
        for entry in told["rejected"]:
            entry["ranges"] = entry.pop("spans")
        told["unchecked"] = [as_json(proposed.range_of(span)) for span in proposal.unchecked]
        return told
