"""`sr-lsp verify`"""

import asyncio
import json
from argparse import Namespace
from pathlib import Path

from rich.console import Console

from sr_lsp.cli.display import show_evidence
from sr_lsp.cli.saving import save_tests
from sr_lsp.cli.targets import settings_from, shown_name
from sr_lsp.engine import checker_for
from sr_lsp.errors import InputError
from sr_lsp.files import read_source
from sr_lsp.project import Neighbours, find_root, import_root
from sr_lsp.review.result import evidence_json
from sr_lsp.syntax.module import Function, Module
from sr_lsp.syntax.units import is_script, named
from sr_lsp.verify.differential import DoesNotCompileError, Scope
from sr_lsp.verify.evidence import Verdict

_EXIT_STATUS = {Verdict.DIFFERENT: 1, Verdict.UNVERIFIED: 3}


def run(options: Namespace) -> int:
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
    scope = _scope(options, old, script)
    checker = checker_for(home, settings_from(options, home), script=script)
    try:
        evidence = asyncio.run(checker.between(old, new, scope))
    except DoesNotCompileError as error:
        raise InputError(
            f"{new.name}: {error}. Use syntax that the project's Python has."
        ) from error
    if options.format == "json":
        print(json.dumps(evidence_json(evidence) | {"timing": None}, indent=2))
    else:
        show_evidence(Console(highlight=False), evidence)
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
    return Scope(as_program=script, stdin=_samples(options.stdin_dir))


def _samples(folder: str | None) -> list[str]:
    if not folder:
        return []
    try:
        files = sorted(path for path in Path(folder).iterdir() if path.is_file())
        inputs = [
            each
            for each in files
            if each.suffix not in (".out", ".ans")
            and "output" not in each.name
            and each.name[0] != "."
        ]
        samples = [each.read_text(encoding="utf-8-sig", errors="replace") for each in inputs]
    except OSError as error:
        raise InputError(
            f"Cannot read {folder}: {error.strerror}. Give --stdin-dir a folder."
        ) from error
    if not samples:
        raise InputError(f"{folder} holds no inputs. Put one file in it for each run.")
    return samples
