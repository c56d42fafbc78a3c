"""`sr-lsp verify`"""

import asyncio
import json
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from rich.console import Console

from sr_lsp.cli.arguments import settings_from, shown_name
from sr_lsp.cli.branch import verify_branch
from sr_lsp.cli.chart import show_timing
from sr_lsp.cli.display import show_evidence
from sr_lsp.cli.given import example_calls, stdin_samples
from sr_lsp.cli.saving import save_tests
from sr_lsp.engine import checker_for, time_both
from sr_lsp.errors import InputError
from sr_lsp.files import read_source
from sr_lsp.project import Neighbours, find_root, import_root
from sr_lsp.review.result import evidence_json, timing_json
from sr_lsp.syntax.module import Function, Module
from sr_lsp.syntax.units import is_script, named
from sr_lsp.verify.differential import DoesNotCompileError, Scope
from sr_lsp.verify.evidence import Verdict

_EXIT_STATUS: dict[Verdict | None, int] = {Verdict.DIFFERENT: 1, Verdict.UNVERIFIED: 3}


def run(options: Namespace) -> int:
    if bool(options.git) == bool(options.old) or bool(options.old) != bool(options.new):
        raise InputError("Name two files, as in `verify OLD.py NEW.py`, or use `verify --git REF`.")
    if not options.git:
        return _verify_files(options)
    for flag in ("function", "time", "example", "stdin_dir", "script", "save_tests"):
        if getattr(options, flag):
            raise InputError(f"--{flag.replace('_', '-')} needs two files. Drop it, or --git.")
    return _EXIT_STATUS.get(verify_branch(options), 0)


def _verify_files(options: Namespace) -> int:
    paths = Path(options.old), Path(options.new)
    old, new = (Module(read_source(path).text, shown_name(path)) for path in paths)
    # One of the two is often a loose copy. Both are run in the place of the one that has a home.
    home = max(
        paths,
        key=lambda path: (
            import_root(path) != path.absolute().parent,
            bool(find_root(path.parent)),
        ),
    )
    script = options.script or bool(options.stdin_dir) or is_script(old, Neighbours(home))
    scope = replace(_scope(options, old, script), examples=example_calls(options.example, [old]))
    checker = checker_for(home, settings_from(options, home), script=script)
    try:
        evidence = asyncio.run(checker.between(old, new, scope))
    except DoesNotCompileError as error:
        raise InputError(
            f"{new.name}: {error}. Use syntax that the project's Python has."
        ) from error
    timing = None
    if options.time:
        evidence, timing = asyncio.run(time_both(checker, old, new, scope, evidence))
    if options.format == "json":
        print(json.dumps(evidence_json(evidence) | {"timing": timing_json(timing)}, indent=2))
    else:
        show_evidence(console := Console(highlight=False), evidence)
        if timing:
            show_timing(console, timing)
    if options.save_tests:
        save_tests(Path(options.save_tests), [(checker, evidence)])
    return _EXIT_STATUS.get(evidence.verdict, 0)


def _scope(options: Namespace, old: Module, script: bool) -> Scope:
    if options.function:
        unit = named(old, options.function)
        if not isinstance(unit.statements[0], Function):
            raise InputError(
                f"{unit.name} is a class. Name one of its methods, or drop --function."
            )
        # A script with no `__main__` guard cannot be imported to call one function of it.
        if not script or "__main__" in old.text:
            return Scope(function=unit.name)
    return Scope(as_program=script, stdin=stdin_samples(options.stdin_dir))
