import pytest

from sr_lsp.checks.proof import obstacle_to_proof
from sr_lsp.syntax.module import Module
from tests.support.helpers import versions


def proved(old, new, script=False):
    return obstacle_to_proof(Module(old), Module(new), script=script) is None


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("def f():\n a=1;b=2\n return lambda: a-b", "def f():\n z=1;b=2\n return lambda: z-b"),
        ("def f(): return 1", 'def f():\n """Doc."""\n # why\n return (\n1)'),
        ("def f():\n try: a=g()\n finally: h(a)", "def f():\n try: b=g()\n finally: h(b)"),
    ],
)
def test_the_same_program(old, new):
    assert proved(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("def f():\n a=1;b=2\n return a-b", "def f():\n a=1;b=2\n return b-a"),
        ("def f():\n a=1;b=2\n return lambda: a-b", "def f():\n a=1;b=2\n return lambda: b-a"),
        ("def f():\n a=1;b=2\n return a", "def f():\n a=1;a=2\n return a"),
        ("def f():\n r=1\n return r*k", "def f():\n k=1\n return k*k"),
        ("def f(): return 1", "def f(): return True"),
        ("def f(): return 0.0", "def f(): return -0.0"),
        ("def f(): return g(a=1)", "def f(): return g(b=1)"),
        ("def f(): return g.a", "def f(): return g.b"),
        ("def f(a): return a", "def f(b): return b"),
        ("def f(*, a=1): pass", "def f(*, a=2): pass"),
        ("def f(): return [a for a in g]", "def f(): return {a for a in g}"),
        ("def f():\n assert g", "def f():\n assert h"),
        ("def f():\n t=1\n return f'{t=}'", "def f():\n u=1\n return f'{u=}'"),
        ("def f():\n t=1\n return locals()", "def f():\n u=1\n return locals()"),
        ("def f():\n '>>> 1'", "def f():\n '>>> 2'"),
        ("class A: a=1", "class A: b=1"),
        ("a=1", "b=1"),
    ],
)
def test_another_program(old, new):
    assert not proved(old, new)


def test_a_script_owns_its_globals_unless_they_may_come_from_elsewhere():
    assert proved("a=input()\nprint(a)", "b=input()\nprint(b)", script=True)
    assert proved("sum=0\nprint(sum)", "total=0\nprint(total)", script=True)
    assert not proved("input=input()", "line=line()", script=True)
    assert not proved("from math import *\ne=e+1", "from math import *\nz=z+1", script=True)
    assert not proved("a=1\nprint(globals())", "b=1\nprint(globals())", script=True)


def test_one_of_two_like_comprehensions_can_be_renamed():
    old, new = versions("def f(a):\n    return [«t→item» for «t→item» in a], [t for t in a]\n")
    assert proved(old, new)
