from sr_lsp.checks.changes import changed_probes
from sr_lsp.syntax.module import Module


def test_parts_that_start_at_one_place_are_no_change():
    text = "".join(f"f{at} = lambda x: {at} if x else -{at}\n" for at in range(40))
    assert changed_probes(Module(text).tree.body, Module(text + "\n").tree.body) == (set(), set())
