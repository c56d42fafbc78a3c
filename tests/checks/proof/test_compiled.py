from sr_lsp.checks.doubts import doubts_about
from sr_lsp.checks.proof.compiled import obstacle_to_proof
from sr_lsp.checks.readers import Readers
from sr_lsp.syntax.module import Module
from tests.support.cases import cases
from tests.support.helpers import versions


def proved(old, new, script=False):
    old, new = Module(old), Module(new)
    obstacle = obstacle_to_proof(old, new, script=script)
    return not (obstacle or doubts_about(old, new, Readers(old, None)))


@cases("checks/proof.toml", "same")
def test_the_same_program(old, new):
    assert proved(old, new)


@cases("checks/proof.toml", "another")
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


@cases("checks/proof.toml", "script")
def test_another_program_even_as_a_script(old, new):
    assert not proved(old, new, script=True)
