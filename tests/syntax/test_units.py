import pytest

from sr_lsp.base.errors import InputError
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.syntax.context import context_of
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.units import is_script, reads_its_input, select
from tests.support.cases import cases
from tests.support.helpers import code, unit_in

SOURCE = code('''
    import math, os
    RATE = 2

    def scale(value):
        """Scale it."""
        def inner():
            return value
        return inner() * RATE

    # A shape.
    class Shape:
        sides = 0

        def __init__(self, size):
            self.size = size

        @property
        def area(self):
            return scale(math.pi * self.size)

    total = 0
    for size in range(3):
        total += size
''')


@pytest.mark.parametrize(
    ("first", "last", "name"),
    [
        (7, 7, "scale"),
        (5, 8, "scale"),
        (17, 17, "Shape.area"),
        (11, 11, "Shape"),
        (12, 12, "Shape"),
        (10, 10, "Shape"),
        (15, 18, "lines 14-19"),
        (8, 12, "lines 4-19"),
        (23, 23, "lines 21-23"),
        (22, 23, "lines 22-23"),
        (1, 23, "<module>"),
    ],
)
def test_a_selection_widens_to_whole_statements(first, last, name):
    assert select(Module(SOURCE), first - 1, last - 1).name == name


def test_a_blank_line_is_no_selection():
    with pytest.raises(InputError, match="holds no code"):
        select(Module(SOURCE), 2, 2)


def test_a_wrong_name_gets_the_nearest():
    with pytest.raises(InputError, match=r"Did you mean Shape\.area"):
        unit_in(SOURCE, "area")


def test_form_feeds_do_not_count_as_lines():
    assert unit_in('# a\fb\nS = "x\u2028y"\n\f\ndef f():\n    return S\n', "f").first == 3


def test_context_holds_what_the_unit_uses_and_no_more():
    context = context_of(unit_in(SOURCE, "Shape.area"), 2000)
    assert context.startswith("import math\ndef scale(value):")
    assert "self.size = size" in context
    assert not any(unused in context for unused in ("os", "total", "sides"))


def test_context_shrinks_to_outlines():
    context = context_of(unit_in(SOURCE, "Shape.area"), 120)
    assert "Scale it." in context
    assert "inner" not in context


@cases("syntax/scripts.toml", "reading")
def test_scripts_read_their_input(source, expected):
    assert reads_its_input(Module(source)) is expected


def test_a_file_that_is_imported_is_no_script(project):
    module = Module("n = input()")
    assert is_script(module, Neighbours(Snapshot.around(project / "tool.py"), project / "tool.py"))
    (project / "user.py").write_text("from tool import n\n")
    assert not is_script(
        module, Neighbours(Snapshot.around(project / "tool.py"), project / "tool.py")
    )
