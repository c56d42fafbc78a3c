"""Wire the protocol to the session. The engine is imported by the first refinement, not here."""

import asyncio
import importlib
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol, lsp_method

from sr_lsp import __version__
from sr_lsp.lsp import actions
from sr_lsp.lsp.client import Client
from sr_lsp.lsp.documents import Document, Snapshot
from sr_lsp.lsp.session import Session


class _Protocol(LanguageServerProtocol):
    @lsp_method(types.WORKSPACE_EXECUTE_COMMAND)
    async def lsp_workspace__execute_command(self, params: types.ExecuteCommandParams) -> Any:  # type: ignore[override]
        """pygls's own version hides the progress token, and lets a cancelled command run on."""
        handler = self.fm.commands.get(params.command)
        match params.arguments:
            case [dict(argument)] if handler:
                return await handler(argument, params.work_done_token)
        raise JsonRpcInvalidParams(f"{params.command} is unknown, or did not get its one object.")


def create_server() -> LanguageServer:
    # Full sync: pygls splits lines at form feeds when it applies an incremental change.
    server = LanguageServer(
        "sr-lsp", __version__, types.TextDocumentSyncKind.Full, protocol_cls=_Protocol
    )
    session = Session(Client(server))
    _follow_documents(server, session)
    _offer_commands(server, session)

    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        session.client.initial_settings = params.initialization_options

    @server.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
    def configure(params: types.DidChangeConfigurationParams) -> None:
        pushed = params.settings
        session.client.pushed_settings = pushed.get("sr-lsp") if isinstance(pushed, dict) else None

    @server.feature(types.SHUTDOWN)
    def shut_down(_: None) -> None:
        for uri in list(session.documents):
            session.close_document(uri)

    return server


def _follow_documents(server: LanguageServer, session: Session) -> None:
    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: types.DidOpenTextDocumentParams) -> None:
        item, encoding = params.text_document, server.workspace.position_encoding or "utf-16"
        snapshot = Snapshot(item.uri, item.version, item.text, getattr(encoding, "value", encoding))
        session.documents[item.uri] = Document(snapshot)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: types.DidChangeTextDocumentParams) -> None:
        if document := session.documents.get(params.text_document.uri):
            for change in params.content_changes:
                text = change.text
                if isinstance(change, types.TextDocumentContentChangePartial):
                    old, span = document.current.text, document.current.span_of(change.range)
                    text = old[: span.start] + text + old[span.end :]
                document.change(text, params.text_document.version)
            if document.marks:
                session.client.publish(document)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseTextDocumentParams) -> None:
        session.close_document(params.text_document.uri)


def _offer_commands(server: LanguageServer, session: Session) -> None:
    kinds = types.CodeActionOptions(code_action_kinds=[types.CodeActionKind.RefactorRewrite])

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, kinds)
    def code_actions(params: types.CodeActionParams) -> list[types.CodeAction]:
        return actions.code_actions(session, params)

    @server.command(actions.REFINE)
    async def refine(argument: dict[str, Any], token: Any) -> dict[str, Any] | None:
        try:
            snapshot = session.documents[argument["uri"]].current
            ends = (types.Position(**argument["range"][end]) for end in ("start", "end"))
            selection = snapshot.span_of(types.Range(*ends))
        except (KeyError, TypeError, ValueError) as error:
            raise JsonRpcInvalidParams("Give the uri of an open document, and a range.") from error
        task = asyncio.current_task()
        assert task
        session.runs[task] = snapshot.uri
        task.add_done_callback(session.runs.pop)
        await asyncio.to_thread(importlib.import_module, "sr_lsp.lsp.runs")
        from sr_lsp.lsp.runs import Run

        return await Run(session, snapshot).refine(
            selection, argument.get("task", "readability"), token
        )

    @server.command(actions.ACCEPT)
    async def accept(argument: dict[str, Any], _token: Any) -> None:
        if review := session.reviews.get(str(argument.get("run"))):
            await review.accept(review.proposal.hunks)

    @server.command(actions.REJECT)
    async def reject(argument: dict[str, Any], _token: Any) -> None:
        if review := session.reviews.get(str(argument.get("run"))):
            review.settle()

    @server.command(actions.CANCEL)
    async def cancel(argument: dict[str, Any], _token: Any) -> None:
        session.cancel_runs(argument.get("uri"))
