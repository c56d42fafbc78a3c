from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lsprotocol import types

from sr_lsp.lsp.documents import Document, Revision
from tests.support.lsp_client import offset_in

typing = st.text("a é🐍\n\r\f\u2028\t", max_size=6)


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-32-le"])
@given(
    typing,
    st.lists(st.tuples(st.integers(0, 40), st.integers(0, 3), typing), min_size=1, max_size=8),
)
def test_the_servers_text_is_the_editors(codec, text, edits):
    def position(offset):
        if text[:offset].endswith("\r") and text[offset:].startswith("\n"):
            offset -= 1
        lines = text[:offset].replace("\r\n", "\n").replace("\r", "\n").split("\n")
        return {
            "line": len(lines) - 1,
            "character": len(lines[-1].encode(codec)) // len("a".encode(codec)),
        }

    document = Document(Revision("untitled:1", Path(), 0, text, codec.removesuffix("-le")))
    for at, length, typed in edits:
        ends = [position(min(each, len(text))) for each in (at, at + length)]
        document.edit(types.Range(*(types.Position(**each) for each in ends)), typed, 1)
        text = (
            text[: offset_in(text, ends[0], codec)]
            + typed
            + text[offset_in(text, ends[1], codec) :]
        )
        assert document.current.text == text
