"""Prove two files the same program by comparing what the compiler makes of them.

The comparison does not use our own scope analysis, which made the edit: the compiler's view of
which name is which variable is the independent check on it.
"""

import json
import subprocess
import tempfile

from sr_lsp.checks.proof import bytecode
from sr_lsp.sandbox.interpreter import environment
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.narrow import narrowed
from sr_lsp.syntax.reflection import name_reader, spelled_out


def obstacle_to_proof(
    old: Module, new: Module, *, script: bool, python: str | None = None
) -> str | None:
    """Why the two cannot be proved the same; None if they are. `python` is the project's.

    Whether anything reads a name or a docstring from out of sight is for `doubts` to say.
    """
    if not script:  # There, a variable's number depends on all the code that uses it.
        old, new = narrowed(old, new)
    if needed := max(
        (each.downlevel.python for each in (old, new) if each.downlevel), default=None
    ):
        is_same = _same_in(python, old, new, script) if python else None
        if is_same is None:
            return f"only Python {needed[0]}.{needed[1]} or newer can compile it"
    else:
        is_same = bytecode.is_same_program(old.plain, new.plain, script=script)
    if not is_same:
        return "it compiles to a different program"
    return _visible_rename(old, new)


def _same_in(python: str, old: Module, new: Module, script: bool) -> bool | None:
    try:
        done = subprocess.run(
            [python, "-I", "-S", "-B", bytecode.__file__],
            input=json.dumps([old.plain, new.plain, script]).encode(),
            env=environment(tempfile.gettempdir(), {}),
            capture_output=True,
            timeout=120,
            check=True,
        )
        return json.loads(done.stdout) is True
    except (OSError, ValueError, subprocess.SubprocessError):
        return None


def _visible_rename(old: Module, new: Module) -> str | None:
    if len(old.scopes.uses) != len(new.scopes.uses):
        return "its names cannot be matched with the original's"
    renamed = {
        before.binding: after.name
        for before, after in zip(old.scopes.uses, new.scopes.uses, strict=True)
        if before.name != after.name
    }
    for binding, name in renamed.items():
        reader = name_reader(old, binding.scope)
        string = spelled_out(old, binding, binding.name) or spelled_out(old, binding, name)
        if words := reader.words if reader else string:
            return f"{words} can see the name `{binding.name}`"
    return None
