"""Open notebooks. Each code cell is a document, in which the magics read as comments."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from sr_lsp.base.cells import Cell, as_python, stand_in_path
from sr_lsp.base.text import Replacement, apply
from sr_lsp.lsp.documents import Revision
from sr_lsp.lsp.session import Session

SYNC = types.NotebookDocumentSyncOptions(
    [types.NotebookDocumentFilterWithCells(cells=[types.NotebookCellLanguage("python")])]
)


def follow_notebooks(
    server: LanguageServer, session: Session, place_of: Callable[[str], Path]
) -> None:
    def open_cells(notebook: str, items: Iterable[types.TextDocumentItem]) -> None:
        path, encoding = stand_in_path(place_of(notebook)), session.client.position_encoding
        for each in items:
            text, cell = as_python(each.text), Cell((), each.text, ())
            session.open_document(Revision(each.uri, path, each.version, text, encoding, cell=cell))

    @server.feature(types.NOTEBOOK_DOCUMENT_DID_OPEN)
    def opened(params: types.DidOpenNotebookDocumentParams) -> None:
        notebook = params.notebook_document
        session.notebooks[notebook.uri] = [each.document for each in notebook.cells]
        open_cells(notebook.uri, params.cell_text_documents)

    @server.feature(types.NOTEBOOK_DOCUMENT_DID_CHANGE)
    def changed(params: types.DidChangeNotebookDocumentParams) -> None:
        uri, cells = params.notebook_document.uri, params.change.cells
        if cells and (structure := cells.structure):
            array, order = structure.array, session.notebooks.setdefault(uri, [])
            added = [each.document for each in array.cells or ()]
            order[array.start : array.start + array.delete_count] = added
            for closed in structure.did_close or ():
                session.close_document(closed.uri)
            open_cells(uri, structure.did_open or ())
        for content in (cells and cells.text_content) or ():
            if document := session.documents.get(content.document.uri):
                for change in content.changes:
                    document.become(_edited(document.current, change, content.document.version))
                session.document_changed(content.document.uri)

    @server.feature(types.NOTEBOOK_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseNotebookDocumentParams) -> None:
        for each in session.notebooks.pop(params.notebook_document.uri, ()):
            session.close_document(each)


def _edited(cell: Revision, change: types.TextDocumentContentChangeEvent, version: int) -> Revision:
    source = change.text
    if cell.cell and (where := getattr(change, "range", None)):
        source = apply(cell.cell.source, [Replacement(cell.span_of(where), source)])
    return replace(cell, text=as_python(source), version=version, cell=Cell((), source, ()))
