"""Inputs that the user gives: `--stdin-dir`, `--example` and `--setup`."""

import ast
from collections.abc import Iterable
from pathlib import Path

from sr_lsp.base.errors import InputError
from sr_lsp.project.files import read_source
from sr_lsp.syntax.module import compile_quietly


def example_codes(examples: Iterable[str], set_up: str | None) -> list[str]:
    """Each example, and the text of the file of set-up code."""
    codes = [_compiled(each.strip(), f"--example {each}") for each in examples]
    return codes + ([_compiled(read_source(Path(set_up)).text, set_up)] if set_up else [])


def syntax_trouble(code: str) -> str:
    try:
        compile_quietly(code, ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        tree = compile_quietly(code, ast.PyCF_ONLY_AST)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return str(getattr(error, "msg", error)) or "it is nested too deeply"
    return "" if tree.body else "it is empty"


def _compiled(code: str, name: str) -> str:
    if trouble := syntax_trouble(code):
        raise InputError(f"{name} is not Python: {trouble}. Write a call, like f([1, 2, 3]).")
    return code


def stdin_samples(folder: str | None) -> list[str]:
    """Each file's bytes, in a text from which the worker gets the same bytes back."""
    if not folder:
        return []
    try:
        files = sorted(path for path in Path(folder).iterdir() if path.is_file())
        visible = [each for each in files if not each.name.startswith(".")]
        inputs = [e for e in visible if e.suffix not in (".out", ".ans") and "output" not in e.name]
        samples = [each.read_bytes().decode(errors="surrogateescape") for each in inputs]
    except OSError as error:
        raise InputError(
            f"Cannot read {folder}: {error.strerror}. Give --stdin-dir a folder."
        ) from error
    if not samples:
        raise InputError(f"{folder} holds no inputs. Put one file in it for each run.")
    return samples
