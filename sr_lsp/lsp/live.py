"""A document's diagnostics as it is typed in, and its functions' scores. No model is involved."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from lsprotocol import types

from sr_lsp.analysis.hot_lines import HotLines
from sr_lsp.base import limits
from sr_lsp.base.errors import UserError
from sr_lsp.base.finding import Finding
from sr_lsp.lsp.background import Refresher
from sr_lsp.lsp.client import Client
from sr_lsp.lsp.documents import Diagnostic, Document, Revision

if TYPE_CHECKING:
    from sr_lsp.analysis.mends import Mend
    from sr_lsp.analysis.outline import Outline


class Live:
    def __init__(self, client: Client, document: Document) -> None:
        self._client, self._document = client, document
        self._enabled: bool | None = None
        self._outline: Outline | None = None
        self._published = False
        self._hot = HotLines(document.current.path)
        self._profiled: object = []
        self._refresher = Refresher(self._refresh)

    def refresh(self, *, settings_changed: bool = False) -> None:
        if settings_changed:
            self._enabled = None
        self._refresher.request()

    def look_for_a_profile(self) -> None:
        """It lies outside the workspace, where not every editor can watch a file."""
        if self._enabled and self._profiled != self._hot.stamp():
            self.refresh()

    def close(self) -> None:
        self._refresher.stop()
        self._publish(self._document.current, [])

    async def hover(self, at: types.Position) -> types.Hover | None:
        revision = self._document.current
        offset = revision.span_of(types.Range(at, at)).start
        if not revision.is_python or "def" not in revision.lines[revision.lines.line_of(offset)]:
            return None
        return await asyncio.to_thread(self._scores, revision, offset)

    def _scores(self, revision: Revision, offset: int) -> types.Hover | None:
        if not (found := self._analysed(revision).function_at(offset)):
            return None
        from sr_lsp.analysis.hover import scores_in_words

        span, unit = found
        text = f"Self-Refine: {scores_in_words(unit, revision.path)}"
        return types.Hover(
            types.MarkupContent(types.MarkupKind.PlainText, text), revision.range_of(span)
        )

    def mends(self, finding: Finding) -> "Sequence[Mend]":
        """Nothing, while the analysis is behind the text."""
        if not (self._outline and self._outline.text == self._document.current.text):
            return ()
        from sr_lsp.analysis.mends import mends_for

        return mends_for(self._outline, finding)

    async def _refresh(self) -> None:
        if self._enabled is None:
            self._enabled = False
            enabled = await self._read_settings()
            # If they changed meanwhile, another pass reads them again.
            self._enabled = None if self._enabled is None else enabled
        revision = self._document.current
        is_wanted = self._enabled and len(revision.text) <= limits.FILE_BYTES
        hints = await asyncio.to_thread(self._hints, revision) if is_wanted else []
        if revision is self._document.current:
            self._document.hints = hints
            self._publish(revision, [*self._document.reminding(), *self._document.diagnostics()])

    def _publish(self, revision: Revision, diagnostics: list[Diagnostic]) -> None:
        if diagnostics or self._published or self._enabled:
            self._client.publish(revision, diagnostics)
        self._published = bool(diagnostics)

    async def _read_settings(self) -> bool:
        revision = self._document.current
        if not revision.is_python:
            return False
        try:
            given = await self._client.settings(revision.uri)
            return await asyncio.to_thread(_is_wanted, revision, given)
        except UserError as error:
            self._client.warn_once(error.editor_message)
            return False

    def _hints(self, revision: Revision) -> list[Diagnostic]:
        import sr_lsp.analysis.mends  # noqa: F401 - here, so that no request waits for it

        self._profiled, levels = self._hot.stamp(), types.DiagnosticSeverity
        hot, unclear = self._hot.findings(revision.lines), self._analysed(revision).findings()
        return [
            *(Diagnostic(each, "optimization", levels.Information) for each in hot),
            *(Diagnostic(each, "readability", levels.Hint) for each in unclear),
        ]

    def _analysed(self, revision: Revision) -> "Outline":
        from sr_lsp.analysis.outline import Outline

        outline = self._outline = (self._outline or Outline()).updated(revision.text)
        return outline


def _is_wanted(revision: Revision, given: dict[str, Any]) -> bool:
    from sr_lsp.analysis.hints import wants_hints
    from sr_lsp.config.settings import load_settings

    settings = load_settings(given, "the editor's settings", revision.path)
    return wants_hints(revision.path, settings)
