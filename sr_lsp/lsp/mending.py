"""Quick fixes that need no model. The engine's process makes and proves the one that is chosen."""

from typing import Any

from lsprotocol import types

from sr_lsp.base.errors import InputError, UserError
from sr_lsp.base.text import Replacement
from sr_lsp.lsp.documents import Revision
from sr_lsp.lsp.session import Session


async def resolved(session: Session, action: types.CodeAction) -> types.CodeAction:
    """A client may only want a preview. So a failure is told by a command, if that is run."""
    if isinstance(action.data, dict):
        try:
            action.edit = session.client.as_edit(*await _proved(session, action.data))
        except UserError:
            action.command = types.Command(action.title, "sr-lsp.mend", arguments=[action.data])
    return action


async def apply_mend(session: Session, argument: dict[str, Any]) -> None:
    if not await session.client.edit(*await _proved(session, argument), "Self-Refine"):
        raise InputError("the editor did not take the edit.")


async def _proved(session: Session, argument: dict[str, Any]) -> tuple[Revision, list[Replacement]]:
    document = session.documents.get(str(argument.get("uri")))
    if not (document and isinstance(move := argument.get("move"), dict)):
        raise InputError("that is no quick fix for an open document.")
    revision = document.current
    if revision.version == argument.get("version"):
        try:
            buffers, cell = session.buffers(document), session.cell_of(revision)
            changes = await session.engine().mend(revision.path, revision.text, buffers, move, cell)
        finally:
            session.rest()
        if document.current is revision:
            return revision, changes
    raise InputError("the code was edited since that fix was offered. Choose it again.")
