import ast

import pytest

from sr_lsp.base.cells import Cell, with_its_magics


@pytest.mark.parametrize(
    "source",
    [
        "%time u = 1\nprint(u)\n",
        "for u in urls:\n    !wget $u\n",
        "if u:  # why\n\n    # more\n    %cd data\n    !ls\nelse:\n    files = !ls\n",
    ],
)
def test_a_magic_reads_as_python_and_outlasts_an_edit(source):
    python = Cell((), source, ()).python
    assert ast.parse(python).body and len(python) == len(source)
    assert with_its_magics(source, f"x = 1\n{python}") == f"x = 1\n{source}"
