import pytest

from tests.support.cases import cases
from tests.support.helpers import code, edit, verify

pytestmark = pytest.mark.usefixtures("project")

SOURCE = code("""
    seen = None
    def f(row, *, step):
        global seen
        at = 0
        for v in row:
            seen = v
            at += step
            print(at)
            if at > 9:
                break
""")


def extracted(source, unit, lines, **others):
    return edit(source, unit, extractions=[{"lines": lines, "name": "advance"}], **others)


def test_a_loop_body_takes_what_it_reads_and_hands_back_what_it_sets():
    draft, refused = extracted(
        SOURCE, "f", "seen = v\nat += step\nprint(at)", renames={"v": "item"}
    )
    assert refused == []
    assert "def advance(item, at, step):\n    global seen\n" in draft.text
    assert "        at = advance(item, at, step)\n" in draft.text
    assert verify(SOURCE, draft.text).verdict.passed


@cases("tasks/extraction.toml", "refused")
def test_half_a_block_or_a_jump_out_is_dropped_whole(lines):
    draft, refused = extracted(SOURCE, "f", lines)
    assert (draft.text, len(refused)) == (SOURCE, 1)


def test_a_methods_lines_keep_their_strings():
    source = 'class A:\n    def m(self):\n        self.text = """up\n  down\n \n"""\n        return self.text\n'
    draft, _ = extracted(source, "A.m", 'self.text = """up\n  down\n \n"""')
    assert "self._advance()\n        return self.text\n\n    def _advance(self):" in draft.text
    assert verify(source, draft.text).verdict.passed
