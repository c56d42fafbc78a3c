from hypothesis import given
from hypothesis import strategies as st

from sr_lsp.syntax.layout import dedented
from sr_lsp.syntax.parts import joined, parts_of, with_part
from tests.support.generated import files
from tests.support.helpers import rewrite, unit_in


def test_any_subset_of_a_rewrites_parts_compiles():
    mixtures = []

    @given(files(), files(), st.data())
    def check(source, other, data):
        old = unit_in(source, "Box.f")
        # The first line always changes too, so that there is often more than one part.
        reply = dedented(unit_in(other, "Box.f")).replace("(self):", "(self) -> tuple:")
        new = rewrite(source, "Box.f", f"````\n{reply}\n````").unit
        parts = parts_of(old, new)
        assert with_part(old, joined(parts)).module.text == new.module.text
        taken = [each for each in parts if data.draw(st.booleans())]
        text = with_part(old, joined(taken)).module.text
        compile(text.removeprefix("\ufeff"), "sample.py", "exec")
        if text not in (source, new.module.text):
            mixtures.append(text)

    check()
    assert len(mixtures) >= 10
