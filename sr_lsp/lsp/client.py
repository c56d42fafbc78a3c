"""Talking to the editor, within what it says that it can do."""

import asyncio
import contextlib
import re
import uuid
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from sr_lsp.base.errors import Cure, InputError, UserError
from sr_lsp.base.text import Replacement, printable
from sr_lsp.lsp.documents import Diagnostic, Revision
from sr_lsp.lsp.questions import Questions

Report = Callable[[str, int | None], None]
"""Shows a message, and a percentage if there is one."""


class Client:
    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self.initial_settings: Any = None
        self.pushed_settings: Any = None
        self.questions = Questions()
        self.listeners: dict[str, Callable[[str], object]] = {}
        """For the pieces of each reply that the editor's model is writing."""
        self._warned: set[str] = set()

    @property
    def position_encoding(self) -> str:
        encoding = self._server.workspace.position_encoding or "utf-16"
        return str(getattr(encoding, "value", encoding))

    @property
    def draws_reviews(self) -> bool:
        return self.declares("srLspReview")

    @property
    def shows_questions(self) -> bool:
        return self.can("window.show_message")

    @property
    def resolves_edits(self) -> bool:
        """Whether it asks for an action's edit only when it needs it."""
        lazy = self._declared("text_document.code_action.resolve_support.properties") or ()
        return "edit" in lazy and self.can("text_document.code_action.data_support")

    def declares(self, extension: str) -> bool:
        extras = self._server.client_capabilities.experimental
        return isinstance(extras, dict) and extras.get(extension) is True

    def can(self, capability: str) -> bool:
        return bool(self._declared(capability))

    def _declared(self, capability: str) -> Any:
        capabilities: Any = self._server.client_capabilities
        return reduce(lambda at, name: getattr(at, name, None), capability.split("."), capabilities)

    def diff_for_hover(self, diff: str) -> types.MarkupContent:
        formats = self._declared("text_document.hover.content_format") or ()
        if types.MarkupKind.Markdown not in formats:
            return types.MarkupContent(types.MarkupKind.PlainText, diff)
        fence = max(re.findall("`+", f"``\n{diff}"), key=len) + "`"
        return types.MarkupContent(types.MarkupKind.Markdown, f"{fence}diff\n{diff}{fence}")

    def say(self, message: str, kind: types.MessageType = types.MessageType.Info) -> None:
        text = _inert(f"Self-Refine: {message}")
        self._server.window_show_message(types.ShowMessageParams(kind, text))

    def warn(self, message: str, cure: Cure | None = None) -> None:
        self._problem(message, cure, is_warning=True)

    def _problem(self, message: str, cure: Cure | None, *, is_warning: bool) -> None:
        if self.draws_reviews:
            told = {"message": _inert(message), "isWarning": is_warning, "cure": cure}
            self.notify("sr-lsp/problem", told)
        else:
            self.say(message, types.MessageType.Warning if is_warning else types.MessageType.Error)

    def warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self.warn(message)

    @contextlib.contextmanager
    def telling_errors(self) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            self._problem(error.editor_message, error.cure, is_warning=False)

    def notify(self, method: str, params: object) -> None:
        self._server.protocol.notify(method, params)

    async def request(self, method: str, params: dict[str, Any], key: str) -> Any:
        return await self._server.protocol.send_request_async(method, params, key)

    def publish(self, revision: Revision, diagnostics: list[Diagnostic]) -> None:
        found = [revision.diagnostic_json(each) for each in diagnostics]
        params = {"uri": revision.uri, "version": revision.version, "diagnostics": found}
        self.notify(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)

    async def ask(self, question: str, choices: Sequence[str]) -> str | None:
        """The choice, or None if the question was dismissed."""
        if self.shows_questions:
            actions = [types.MessageActionItem(choice) for choice in choices]
            params = types.ShowMessageRequestParams(
                types.MessageType.Info, _inert(question), actions
            )
            with contextlib.suppress(JsonRpcException):
                answer = await self._server.window_show_message_request_async(params)
                return answer.title if answer else None
        self.say(f"answer in the code actions. {question}")
        return await self.questions.wait_for(question, choices)

    async def show(self, path: Path) -> bool:
        if self.can("window.show_document.support"):
            params = types.ShowDocumentParams(path.as_uri(), take_focus=False)
            with contextlib.suppress(JsonRpcException):
                return (await self._server.window_show_document_async(params)).success
        return False

    async def edit(self, revision: Revision, changes: Sequence[Replacement], label: str) -> bool:
        """Change that version of the document, in one undo step."""
        if not self.can("workspace.apply_edit"):
            raise InputError("this editor takes no edits from a server. Apply the diff yourself.")
        with contextlib.suppress(JsonRpcException):
            params = types.ApplyWorkspaceEditParams(self.as_edit(revision, changes), label)
            return (await self._server.workspace_apply_edit_async(params)).applied
        return False

    def as_edit(self, revision: Revision, changes: Sequence[Replacement]) -> types.WorkspaceEdit:
        if not self.can("general.position_encodings"):
            changes = revision.in_any_encoding(changes)
        edits = [types.TextEdit(revision.range_of(each.span), each.text) for each in changes]
        target = types.OptionalVersionedTextDocumentIdentifier(revision.uri, revision.version)
        if self.can("workspace.workspace_edit.document_changes"):
            return types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(target, edits)])
        return types.WorkspaceEdit(changes={revision.uri: edits})

    async def settings(self, uri: str) -> dict[str, Any]:
        layers = [self.initial_settings, self.pushed_settings]
        if self.can("workspace.configuration"):
            params = types.ConfigurationParams([types.ConfigurationItem(uri, "sr-lsp")])
            with contextlib.suppress(JsonRpcException):
                layers += await self._server.workspace_configuration_async(params)
        merged: dict[str, Any] = {}
        for layer in filter(None, layers):
            section = layer.get("sr-lsp", layer) if isinstance(layer, dict) else layer
            if not isinstance(section, dict):
                raise InputError(
                    "The editor's sr-lsp settings must be a table of names and values."
                )
            merged |= {name: value for name, value in section.items() if value not in (None, "")}
        return merged

    @contextlib.asynccontextmanager
    async def progress(self, title: str, run: str) -> AsyncIterator[Report]:
        """A progress display whose cancel button cancels the current task."""
        display, task, token = self._server.work_done_progress, asyncio.current_task(), None
        if self.can("window.work_done_progress"):
            with contextlib.suppress(JsonRpcException):
                await display.create_async(created := f"{run}/{uuid.uuid4()}")
                token = created
        if token is None or task is None:
            yield lambda _message, _percentage: None
            return
        display.begin(token, types.WorkDoneProgressBegin(title, cancellable=True, percentage=0))
        display.tokens[token].add_done_callback(lambda _: task.cancel())
        try:
            yield lambda message, percentage: display.report(
                token, types.WorkDoneProgressReport(message=message, percentage=percentage)
            )
        finally:
            display.end(token, types.WorkDoneProgressEnd())


def _inert(message: str) -> str:
    """VS Code turns [text](target) in a message into a link, which can run a command."""
    return printable(message).replace("](", "] (")
