"""Making inputs never fails, whatever constants, hints and defaults a function has."""

import json
from random import Random

from sr_lsp.checks.changes import Version
from sr_lsp.checks.inputs.callee import Callee
from sr_lsp.checks.inputs.examples import written_calls
from sr_lsp.checks.inputs.functions import FunctionInputs
from sr_lsp.checks.inputs.generate import Constants
from sr_lsp.checks.render import call_text
from sr_lsp.sandbox.worker.hints import parameters_of
from sr_lsp.syntax.module import Module, walk
from tests.support.helpers import verify, versions

HEADER = """
import enum, re, typing
class Empty(enum.Enum):
    def method(self): ...
class Flags(enum.Flag):
    A = 1
"""
VALUES = [
    *(
        "1e999",
        "-1e999",
        "1e308",
        "5e-324",
        "10**400",
        "9" * 400,
        "10**5000",
        "0x" + "f" * 4000,
        "1j",
    ),
    *(
        "float('nan')",
        "''",
        "'\\ud800'",
        "b'\\xff'",
        "...",
        "None",
        "()",
        "{}",
        "{1: 1e999}",
        "[[]]",
        "-0.0",
    ),
    *(
        "'[a-'",
        "'(a{9999999999})+|b'",
        "r'[^\\s\\S]+'",
        "r'(?(1)a|b)\\d'",
        "Flags(0)",
        "True",
        "{(): ()}",
    ),
]
HINTS = [
    *(
        "",
        "",
        "",
        ": int",
        ": float",
        ": str",
        ": Empty",
        ": Flags",
        ": list[Empty]",
        ": tuple[()]",
        ": None",
    ),
    *(
        ": 'dict[Empty, float]'",
        ": typing.Literal[()]",
        ": 'a b'",
        ": typing.Optional[Empty]",
        ": type[int]",
    ),
]
USES = [
    *(
        "{0} == {1}",
        "{0} < {1}",
        "{0} in ({1}, 1)",
        "{0}[{1}]",
        "{0}.get({1}, {1})",
        "{0} * {1}",
        "f({1}, {1})",
    ),
    *(
        "re.match({1}, {0})",
        "[e + {1} for e in {0}]",
        "{0}.size > {1}",
        "len({0}) > {1}",
        "{0}.split({1})",
    ),
]


def inputs_for(module, function, described):
    described = {"parameters": described, "owner": None, "owner_reference": None, "module": "m"}
    described |= {"values": {}, "apis": {}, "classes": {}, "models": {}}
    callee = Callee(module, function, described, Constants.of(walk([function])), {"function": "f"})
    source = FunctionInputs(callee, [], [*written_calls(module.text, function, False)], [])
    made = [*source.pilot(), *source.first()]
    made += source.more(20, made) + source.off_type(10, made) + source.last(made)
    return [*made, *source.smaller(made[-1])]


def test_every_input_can_be_sent_and_shown():
    rng, count = Random(0), 0
    for _ in range(50):
        body = ", ".join(
            rng.choice(USES).format(rng.choice("ab"), rng.choice(VALUES)) for _ in range(4)
        )
        text = f"{HEADER}def f(a{rng.choice(HINTS)}, b{rng.choice(HINTS)} = {rng.choice(VALUES)}):\n    return {body}\n"
        module, namespace = Module(text), {"__name__": __name__}
        exec(text, namespace)
        described = json.loads(json.dumps(parameters_of(namespace["f"])))
        for each in inputs_for(module, Version(module).functions["f"], described):
            count += 1
            assert json.dumps(each.case) and call_text(each.case).startswith("f(")
    assert count > 2000


def test_enormous_numbers_get_a_verdict(project):
    constants = f"TOP, MASK = 10**5000, 0x{'f' * 4000}\n"
    function = (
        "def f(size, most=TOP):\n    return «size < 1e999→1e999 > size», size == MASK, most\n"
    )
    assert verify(*versions(constants + function)).verdict == "tested"
