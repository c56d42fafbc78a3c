"""The few doors through which the tests reach the code."""

import asyncio
import json
import re
import sys
import textwrap
import time
from pathlib import Path

import psutil

from sr_lsp.checks.check import Checker
from sr_lsp.checks.differential import Plan
from sr_lsp.checks.site import Site
from sr_lsp.cli.main import main
from sr_lsp.config.rubrics.load import load_rubric
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.proposal.code import propose
from sr_lsp.proposal.reasons import Motives
from sr_lsp.sandbox.process import Sandbox
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.units import named, reads_its_input, whole_file
from sr_lsp.tasks.edits.rewrites import apply_rewrite
from sr_lsp.tasks.edits.typed import TypedEdits
from sr_lsp.tasks.guided.edits import GuidedEdits

ROOT = Path(__file__).parents[2]
READABILITY = load_rubric("readability")


def code(text):
    return textwrap.dedent(text).lstrip("\n")


def lay_out(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")


def until(holds, patience=60):
    deadline = time.monotonic() + patience
    while not (value := holds()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.02)
    return value


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def unit_in(source, name=None):
    module = Module(source, "sample.py")
    return named(module, name) if name else whole_file(module)


def edit(
    source, name=None, *, script=False, guided=False, path=Path("/nowhere/sample.py"), **edits
):
    """Apply typed edits as a model would ask for them. Gives the draft and the refusals."""
    editor = (GuidedEdits if guided else TypedEdits)(
        script, Neighbours(Snapshot.around(path), path)
    )
    return editor.apply(Draft.of(unit_in(source, name)), json.dumps(edits))


def rewrite(source, name, reply):
    return apply_rewrite(Draft.of(unit_in(source, name)), reply)


def drafted(source, name, steps):
    """After each step in turn: typed edits as JSON, or a rewrite."""
    draft, path = Draft.of(unit_in(source, name)), Path("/nowhere/sample.py")
    editor = TypedEdits(False, Neighbours(Snapshot.around(path), path))
    for step in steps:
        draft, refused = (
            editor.apply(draft, step) if step[0] == "{" else (apply_rewrite(draft, step), [])
        )
        assert not refused
    return draft


def site_of(path, **sandbox):
    path = Path(path).absolute()
    return Site(path, Sandbox(**{"python": sys.executable, **sandbox}), Snapshot.around(path))


def problems(draft, *, script=False):
    return Checker(script).problems(draft)


def proposal_for(draft, *, script=False, run=False):
    site = site_of("sample.py") if run else None
    return asyncio.run(propose(draft, Checker(script, site), Motives(READABILITY)))


def verdict_of(draft, *, script=False):
    return proposal_for(draft, script=script).evidence.verdict


def versions(marked):
    """Two texts from one, in which «old→new» marks what differs."""
    return [re.sub(r"(?s)«(.*?)→(.*?)»", side, marked) for side in (r"\1", r"\2")]


def verify(old, new, *, function=None, stdin=(), path=None, **sandbox):
    """Compare two versions by every means, as the file `sample.py` of the working folder."""
    old, new = Module(code(old)), Module(code(new))
    script = reads_its_input(old)
    site = site_of(path or "sample.py", **sandbox)
    return asyncio.run(Checker(script, site).between(old, new, Plan(function, script, stdin)))


def refine(server, capsys, source, replies, *flags, target="sample.py"):
    """Run `sr-lsp refine` in the working folder against scripted replies. Gives its one result."""
    Path("sample.py").write_bytes(source if isinstance(source, bytes) else source.encode())
    server.replies += replies
    status = main(["refine", target, "--base-url", server.url, "--format", "json", *flags])
    output = capsys.readouterr()
    assert status == 0, output.err
    (result,) = json.loads(output.out)["results"]
    return result
