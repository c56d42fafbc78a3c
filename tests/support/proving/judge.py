"""Put pairs before a prover, and before a Python."""

import json
import os
import subprocess
import sys
from pathlib import Path

from sr_lsp.syntax.module import Module
from tests.support.proving.runner import BROKEN, MISCOMPILED, UNREADABLE

ROOT = Path(__file__).parents[3]
TRIALS_IF_SOUND = 8
TRIALS_IF_FLAWED = 24


def proved(pairs, obstacle_to_flow):
    return [each for each in pairs if obstacle_to_flow(Module(each.old), Module(each.new)) is None]


def answers(pairs, python=sys.executable):
    """What the runner says of each pair."""
    lines = (
        json.dumps([each.old, each.new, TRIALS_IF_FLAWED if each.flaw else TRIALS_IF_SOUND]) + "\n"
        for each in pairs
    )
    said = subprocess.run(
        [python, "-m", "tests.support.proving.runner"],
        input="".join(lines),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
        cwd=ROOT,
        env={**os.environ, "PYTHONHASHSEED": "0"},
    )
    return [json.loads(line) for line in said.stdout.splitlines()]


def is_difference(answer):
    return answer not in (None, UNREADABLE, BROKEN, MISCOMPILED)


def differences(pairs, python=sys.executable):
    """Each pair that differs, with the first place at which it does."""
    said = zip(pairs, answers(pairs, python), strict=True)
    return {each: answer for each, answer in said if is_difference(answer)}


def shown(pair, answer):
    return f"seed {pair.seed}, {pair.rule}: {answer}\n{pair.old}\n{pair.new}"
