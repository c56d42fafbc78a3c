"""Inputs that the user gives: `--stdin-dir` and `--example`."""

from collections.abc import Iterable
from pathlib import Path

from sr_lsp.base.errors import InputError
from sr_lsp.checks.changes import Version
from sr_lsp.checks.inputs.examples import called_in
from sr_lsp.syntax.module import Module


def example_calls(texts: list[str], modules: Iterable[Module]) -> list[str]:
    names = {each.name for module in modules for each in Version(module).functions.values()}
    for text in texts:
        if called_in(text) not in names:
            cure = f"Write it like {min(names)}([1, 2, 3])." if names else "Use --stdin-dir."
            raise InputError(f"--example {text} is not a call of a function in the file. {cure}")
    return texts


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
