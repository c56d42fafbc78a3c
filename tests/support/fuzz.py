"""Whole runs against a model whose every reply is damaged. `python -m tests.support.fuzz N`."""

import asyncio
import json
import re
import sys
import tempfile
import traceback
from collections import Counter
from pathlib import Path
from random import Random

from sr_lsp.base.errors import UserError
from sr_lsp.checks.inputs.examples import written_calls
from sr_lsp.config.rubrics.load import load_rubric
from sr_lsp.config.settings import Settings
from sr_lsp.engine.plan import job_for_name
from sr_lsp.engine.refinement import Refinement
from sr_lsp.engine.text import text_job
from sr_lsp.model.chat import Reply
from sr_lsp.report.html import html_report
from sr_lsp.syntax.module import Module
from tests.support.generated import DEBRIS

SOURCE = '''\
import os


class Box:
    def f(self, q, *r, k=1):
        """Count."""
        t = q + 1  # one more
        password = "made-up-77"
        for x in r:
            if x:
                t += len([y for y in x if y != password])
        return t


def g(a, b):
    c = a * b
    return c
'''
NASTY = [
    *DEBRIS,
    *("1e999", "-1e999", "NaN", "Infinity", "9" * 5000, "0x" + "f" * 5000, "1j", "...", "{[]}"),
    *("[" * 150 + "]" * 150, "-" * 3000 + "1", "+".join("1" * 3000), "q" + ".a" * 1500, "a " * 900),
    *(
        "\\ud800",
        "\\u0000",
        "\r",
        "\x1b[2J",
        "\u2028",
        "\x85",
        "ﬁ",
        "²",
        "٣",
        "\\N{",
        "'",
        '"',
        "`",
    ),
    *("None", "class", "__debug__", "*", "**{}", "lambda: 0", "(yield)", "await q", "(z := 1)"),
    *("nonlocal t", "global q", "del t", "import *", "from os import *", "\n", ";", ":", "#"),
    *(
        "+".join("1" * 400),
        "os" + ".a()" * 200,
        "not " * 400 + "0",
        "lambda: " * 200 + "0",
        "1e999j",
    ),
    *("+".join("1" * 190), "os" + ".a()" * 95, "not " * 190 + "0", "0 if 0 else " * 190 + "0"),
    *("<secret-1>", "<secret-99: 1 digits>", "<secret-" + "1" * 5000 + ">", "<hidden-1: 2 digits>"),
]
_WORDS = ["t", "q", "x", "y", "c", "f", "g", "Box", "Box.f", "total", "item", "Adds up the sizes."]
_RUBRICS = ("readability", "readability", "readability", "docstring", "optimization", "text")
_TEXT_RUBRICS = ("sentiment", "acronym", "constrained", "dialogue")


class Damaging:
    name, context_tokens = "damaging", 32768

    def __init__(self, seed):
        self._rng = Random(seed)

    async def complete(self, request, on_text):
        if request.schema:
            text = self.damaged(json.dumps(self._value(request.schema)), 0.15)
        else:
            said = "".join(each.content for each in request.messages)
            blocks = re.findall(r"(?s)```python\n.*?```", said) or ["A plain answer."]
            text = self._rng.choice([blocks[-1], blocks[-1], self._rng.choice(_WORDS)])
            odd = self._rng.choice(NASTY) if self._rng.random() < 0.3 else "0"
            text = self.damaged(text.replace("return ", f"spare = {odd}; return "), 0.6)
        return Reply(text, True, 1, 1)

    def damaged(self, text, chance):
        rng = self._rng
        while rng.random() < chance:
            pieces = re.findall(r"\w+|\W", text) if rng.random() < 0.7 else text.splitlines(True)
            at = rng.randrange(len(pieces) + 1)
            pieces[at : at + rng.choice([0, 1, 1, 3])] = rng.choice([*pieces[:40], *NASTY])
            text, chance = "".join(pieces), chance / 2
        return text

    def _value(self, schema):
        rng = self._rng
        if rng.random() < 0.02:
            return rng.choice([None, True, 10**400, float("nan"), [], {}, [[]], {"a": {}}, "", 2.5])
        if "enum" in schema:
            return "REVISE" if "REVISE" in schema["enum"] else rng.choice(schema["enum"])
        if schema.get("type") == "object":
            return {name: self._value(each) for name, each in schema["properties"].items()}
        if schema.get("type") == "array":
            return [self._value(schema["items"]) for _ in range(rng.randrange(4))]
        lines, at = SOURCE.split("\n"), rng.randrange(4, 17)
        quote = "\n".join(lines[at : at + rng.randint(1, 3)])
        return self.damaged(rng.choice([quote, rng.choice(_WORDS)]), 0.3)


def one_run(seed, folder):
    """How it ended. Anything but an error that is meant for the user is raised."""
    rng, path = Random(seed), Path(folder, "sample.py")
    path.write_text(SOURCE)
    settings = Settings(no_run=True, profile=rng.choice(["small", "capable", "capable"]))
    if (name := rng.choice(_RUBRICS)) == "text":
        job = text_job(load_rubric(rng.choice(_TEXT_RUBRICS)), settings, "dog, ball, park")
    else:
        job = job_for_name(path, rng.choice(["Box.f", "g", None]), load_rubric(name), settings)
    try:
        told = asyncio.run(Refinement(job).run(Damaging(seed))).told
    except UserError:
        return "refused"
    json.dumps(told, allow_nan=False)
    html_report([told])
    return "changed" if told["changed"] else "unchanged"


def one_list_of_inputs(seed):
    text = Damaging(seed).damaged("g(1, [2.5, 'a'])\ng(a={'k': (1, None)}, b={b'x'})", 1)
    calls = list(written_calls(text, Module(SOURCE).tree.body[-1], False))
    json.dumps(calls)
    return f"{min(len(calls), 2)} calls"


if __name__ == "__main__":
    endings = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(*map(int, sys.argv[1:])):
            try:
                endings[one_run(number, scratch)] += 1
                endings.update(one_list_of_inputs(10 * number + each) for each in range(10))
            except Exception as error:
                ours = [e for e in traceback.extract_tb(error.__traceback__) if "sr_lsp" in e[0]]
                place = " < ".join(f"{Path(e[0]).name}:{e[1]}" for e in ours[:-4:-1])
                if not endings[fault := f"{type(error).__name__} at {place}"]:
                    print(f"seed {number}: {fault}: {str(error)[:100]!r}", flush=True)
                endings[fault] += 1
    print(endings)
