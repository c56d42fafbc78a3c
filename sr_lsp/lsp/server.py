"""Wire the protocol to the session. The engine is not imported here: it runs in its own process."""

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams, JsonRpcInvalidRequest
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol, lsp_method

from sr_lsp import __version__
from sr_lsp.base.signals import on_termination
from sr_lsp.lsp.actions import Action, code_actions
from sr_lsp.lsp.client import Client
from sr_lsp.lsp.commands import COMMANDS, Call
from sr_lsp.lsp.documents import Revision
from sr_lsp.lsp.mending import resolved
from sr_lsp.lsp.notebooks import SYNC, follow_notebooks
from sr_lsp.lsp.places import path_of
from sr_lsp.lsp.session import Session


class _Protocol(LanguageServerProtocol):
    @lsp_method(types.WORKSPACE_EXECUTE_COMMAND)
    async def lsp_workspace__execute_command(self, params: types.ExecuteCommandParams) -> Any:  # type: ignore[override]
        """An editor that tires of waiting cancels the request. What the user decided holds."""
        handler = self.fm.commands.get(params.command)
        match params.arguments:
            case [dict(argument)] if handler:
                return await asyncio.shield(handler(argument))
        raise JsonRpcInvalidParams(f"{params.command} is unknown, or did not get its one object.")

    def handle_message(self, message: Any) -> None:
        """pygls leaves a request that follows `shutdown` unanswered."""
        if self._shutdown and hasattr(message, "id") and hasattr(message, "method"):
            refusal = JsonRpcInvalidRequest("The server has been shut down.")
            self._send_response(message.id, error=refusal.to_response_error())
        else:
            super().handle_message(message)

    def get_message_type(self, method: str) -> type[Any] | None:
        """Diagnostics go out as the JSON that they already are."""
        is_json = method == types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS
        return None if is_json else super().get_message_type(method)


def create_server() -> LanguageServer:
    # pygls warns of each cancel that comes after its answer, which editors send all the time.
    logging.getLogger("pygls.protocol.json_rpc").setLevel(logging.ERROR)
    # It also warns of each edit to a notebook's cell, in a copy that nothing here reads.
    logging.getLogger("pygls.workspace.text_document").setLevel(logging.CRITICAL)
    # Full sync: pygls splits lines at form feeds when it applies an incremental change.
    server = LanguageServer(
        "sr-lsp", __version__, types.TextDocumentSyncKind.Full, SYNC, protocol_cls=_Protocol
    )
    session = Session(Client(server))
    _follow_the_client(server, session)
    _follow_documents(server, session)
    _answer_requests(server, session)
    for name, command in COMMANDS.items():
        server.command(name)(_handler(session, command))
    return server


def _handler(
    session: Session, command: Callable[[Call], Awaitable[Any]]
) -> Callable[..., Awaitable[Any]]:
    async def handle(argument: dict[str, Any]) -> Any:
        with session.client.telling_errors():
            return await command(Call(session, argument))

    return handle


def _follow_the_client(server: LanguageServer, session: Session) -> None:
    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        session.client.initial_settings = params.initialization_options
        loop = asyncio.get_running_loop()
        on_termination(lambda number: asyncio.run_coroutine_threadsafe(end(number), loop))

    async def end(number: int) -> None:
        try:
            await session.close()
        finally:
            os._exit(128 + number)  # pygls would wait for the thread that reads standard input.

    @server.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
    def configure(params: types.DidChangeConfigurationParams) -> None:
        pushed = params.settings
        session.client.pushed_settings = pushed.get("sr-lsp") if isinstance(pushed, dict) else None
        for live in session.live.values():
            live.refresh(settings_changed=True)

    @server.feature("sr-lsp/completing")
    def completing(params: Any) -> None:
        if listener := session.client.listeners.get(params.id):
            listener(params.text)

    @server.feature(types.SHUTDOWN)
    async def shut_down(_: None) -> None:
        await session.close()


def _follow_documents(server: LanguageServer, session: Session) -> None:
    def place_of(uri: str) -> Path:
        folders = [each.uri for each in server.workspace.folders.values()]
        return path_of(uri, folders or list(filter(None, [server.workspace.root_uri])))

    follow_notebooks(server, session, place_of)

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: types.DidOpenTextDocumentParams) -> None:
        item, encoding = params.text_document, session.client.position_encoding
        language = getattr(item.language_id, "value", item.language_id).lower()
        is_python = language.startswith("python") or item.uri.endswith(".py")
        language, path = "python" if is_python else language, place_of(item.uri)
        session.open_document(Revision(item.uri, path, item.version, item.text, encoding, language))

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: types.DidChangeTextDocumentParams) -> None:
        if document := session.documents.get(params.text_document.uri):
            for change in params.content_changes:
                where = getattr(change, "range", None)
                document.edit(where, change.text, params.text_document.version)
            session.document_changed(params.text_document.uri)

    @server.feature("sr-lsp/renamed")
    def renamed(params: Any) -> None:
        session.rename_document(params.oldUri, params.newUri, place_of(params.newUri))

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseTextDocumentParams) -> None:
        session.close_document(params.text_document.uri)


def _answer_requests(server: LanguageServer, session: Session) -> None:
    kinds = [types.CodeActionKind.RefactorRewrite, types.CodeActionKind.QuickFix]
    options = types.CodeActionOptions(list(kinds), resolve_provider=True)

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, options)
    def actions(params: types.CodeActionParams) -> list[Action]:
        return code_actions(session, params)

    @server.feature(types.CODE_ACTION_RESOLVE)
    async def resolve(action: types.CodeAction) -> types.CodeAction:
        return await resolved(session, action)

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    async def hover(params: types.HoverParams) -> types.Hover | None:
        client, uri = session.client, params.text_document.uri
        if not (client.draws_reviews or client.can("window.show_document.support")):
            pages = (run.page_at(params.position.line) for run in session.runs_in(uri))
            if page := "\n".join(filter(None, pages)):
                return types.Hover(client.diff_for_hover(page))
        live = session.live.get(uri)
        return await live.hover(params.position) if live else None
