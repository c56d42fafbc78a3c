"""A document's diagnostics as it is typed in, and its functions' scores. No model is involved."""

import asyncio
from typing import TYPE_CHECKING, Any

from lsprotocol import types

from sr_lsp import limits
from sr_lsp.errors import UserError
from sr_lsp.lsp.background import Refresher
from sr_lsp.lsp.client import Client
from sr_lsp.lsp.documents import Document, Snapshot
from sr_lsp.lsp.messages import Mark

if TYPE_CHECKING:
    from sr_lsp.metrics.outline import Outline


class Live:
    def __init__(self, client: Client, document: Document) -> None:
        self._client, self._document = client, document
        self._enabled: bool | None = None
        self._outline: Outline | None = None
        self._published = False
        self._refresher = Refresher(self._refresh)

    def refresh(self, *, settings_changed: bool = False) -> None:
        if settings_changed:
            self._enabled = None
        self._refresher.request()

    def close(self) -> None:
        self._refresher.stop()
        self._publish(self._document.current, [])

    async def hover(self, at: types.Position) -> types.Hover | None:
        snapshot = self._document.current
        offset = snapshot.span_of(types.Range(at, at)).start
        if not snapshot.is_python or "def" not in snapshot.lines[snapshot.lines.line_of(offset)]:
            return None
        found = await asyncio.to_thread(lambda: self._analysed(snapshot).scores_at(offset))
        if not found:
            return None
        span, measures = found
        figures = ", ".join(f"{name} {value}" for name, value in measures.shown().items())
        content = types.MarkupContent(types.MarkupKind.PlainText, f"Self-Refine: {figures}")
        return types.Hover(content, snapshot.range_of(span))

    async def _refresh(self) -> None:
        if self._enabled is None:
            self._enabled = False
            enabled = await self._read_settings()
            # If they changed meanwhile, another pass reads them again.
            self._enabled = None if self._enabled is None else enabled
        snapshot = self._document.current
        is_wanted = self._enabled and len(snapshot.text) <= limits.FILE_BYTES
        hints = await asyncio.to_thread(self._hints, snapshot) if is_wanted else []
        if snapshot is self._document.current:
            self._document.hints = hints
            self._publish(snapshot, self._document.marks())

    def _publish(self, snapshot: Snapshot, marks: list[Mark]) -> None:
        if marks or self._published or self._enabled:
            self._client.publish(snapshot, marks)
        self._published = bool(marks)

    async def _read_settings(self) -> bool:
        snapshot = self._document.current
        if not snapshot.is_python:
            return False
        try:
            given = await self._client.settings(snapshot.uri)
            return await asyncio.to_thread(_is_wanted, snapshot, given)
        except UserError as error:
            self._client.warn_once(str(error))
            return False

    def _hints(self, snapshot: Snapshot) -> list[Mark]:
        return [
            Mark(each.span, each.measure, each.message, "readability", "live")
            for each in self._analysed(snapshot).faults()
        ]

    def _analysed(self, snapshot: Snapshot) -> "Outline":
        from sr_lsp.metrics.outline import Outline

        outline = self._outline = (self._outline or Outline()).updated(snapshot.text)
        return outline


def _is_wanted(snapshot: Snapshot, given: dict[str, Any]) -> bool:
    from sr_lsp.settings import load_settings

    settings = load_settings(given, "the editor's settings", snapshot.path)
    if not (settings.live_findings and settings.ignore):
        return settings.live_findings
    from sr_lsp.survey.walk import matches

    return not matches(snapshot.path, settings.ignore)
