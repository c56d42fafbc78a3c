"""The proof by flow, on pairs that are written out. `test_against_python` generates more."""

import asyncio
import json
from pathlib import Path

import pytest

from sr_lsp.checks.check import Checker
from sr_lsp.checks.differential import Plan
from sr_lsp.checks.proof.flow import obstacle_to_flow
from sr_lsp.cli.main import main
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.syntax.module import Module
from tests.support.cases import cases
from tests.support.helpers import lay_out, versions


def outcome(source, witness):
    names = {"__name__": "sample"}
    try:
        exec(source, names)
        return repr(eval(witness, names))
    except Exception as error:
        return type(error).__name__


def on_paper(marked, neighbours=None):
    return Checker(False, neighbours=neighbours).on_paper(*map(Module, versions(marked)))


@cases("checks/flow.toml", "proved")
def test_proved(marked):
    evidence = on_paper(marked)
    assert (evidence.verdict, evidence.basis) == ("proved", "flow"), evidence.parting


@cases("checks/flow.toml", "near")
def test_a_near_miss_differs_and_is_not_proved(witness, marked):
    old, new = versions(marked)
    assert outcome(old, witness) != outcome(new, witness)
    assert obstacle_to_flow(Module(old), Module(new))


@cases("checks/flow.toml", "words")
def test_it_says_where_the_two_part(marked, line, words):
    obstacle = obstacle_to_flow(*map(Module, versions(marked)))
    assert (str(obstacle), obstacle.line) == (words, line)


@cases("checks/flow.toml", "project")
def test_another_file_can_stand_in_the_way(project, marked, other, words):
    def proof():
        lay_out({"pyproject.toml": "", "shop.py": versions(marked)[0]})
        path = Path("shop.py")
        return on_paper(marked, Neighbours(Snapshot.around(path), path))

    assert proof().verdict == "proved"
    lay_out({"other.py": other})
    assert words in proof().parting


def test_work_and_not_time_ends_a_hard_case():
    picks = "".join(f"    v{at} = p if a{at} is None else q\n    g()\n" for at in range(12))
    takes = ", ".join(f"a{at}" for at in range(12))
    early = f"def f(g, p, q, {takes}):\n{picks}" + "".join(f"    g(v{at})\n" for at in range(12))
    late = f"def f(g, p, q, {takes}):\n" + "    g()\n" * 12
    late += "".join(f"    g(p if a{at} is None else q)\n" for at in range(12))
    assert "so many paths" in str(obstacle_to_flow(Module(early), Module(late)))


@pytest.mark.parametrize(("last", "verdict"), [("sent", "proved"), ("sent + 0", "unverified")])
def test_one_function_of_a_tree_is_proved_with_its_new_helper(project, capsys, last, verdict):
    old = "def send(box):\n    sent = box.flush()\n    box.close()\n    return sent\n"
    new = f"def _done(box, sent):\n    box.close()\n    return {last}\n"
    new += "def send(box):\n    return _done(box, box.flush())\n"
    other = "def size(box):\n    return {}\n"
    lay_out({"a/mail.py": old + other.format("len(box)"), "b/mail.py": new + other.format("box.n")})
    main(["verify", "a", "b", "--no-run", "--format", "json"])
    rows = json.loads(capsys.readouterr().out)["functions"]
    assert {each["function"]: each["verdict"] for each in rows} == {
        "send": verdict,
        "size": "unverified",
    }


@pytest.mark.parametrize(("also", "verdict"), [("", "proved"), ("print('loaded')\n", "unverified")])
def test_a_private_function_moves_to_a_module_that_does_nothing_else(
    project, capsys, also, verdict
):
    helper = "def _root(n: int):\n    return math.sqrt(n)\n"
    user = "def side(area):\n    return _root(area)\n"
    lay_out({"a/shapes.py": f"import math\n{helper}{user}"})
    lay_out({"b/shapes.py": f"import math\nfrom _maths import _root\n{user}"})
    lay_out({"b/_maths.py": f"import math\n{helper}{also}"})
    main(["verify", "a", "b", "--no-run", "--format", "json"])
    assert json.loads(capsys.readouterr().out)["verdict"] == verdict


def test_a_doubt_about_a_docstring_does_not_hide_where_the_proof_failed():
    marked = (
        "import web\n@web.route\ndef f(a):\n«→    'Show it.'\n»    return «len(a) == 0→not a»\n"
    )
    checking = Checker(False).between(*map(Module, versions(marked)), Plan())
    evidence = asyncio.run(checking)
    assert "docstring" in evidence.cause
    assert "calls `len(a)`" in evidence.parting
