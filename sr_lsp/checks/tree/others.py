"""Changed files that are not Python. Both trees are run with the new ones, so none is checked."""

import re
from collections.abc import Callable
from pathlib import Path

from sr_lsp.checks.tree.symbols import Tree

_FOR_PEOPLE = {".md", ".rst", ".adoc", ".pyi", ".typed"}
_NOT_FOR_THE_PROGRAM = {
    *("doc", "docs", "test", "tests", "changelog", "changelog.d", "changes", "news", "readme"),
    *("license", "licence", "notice", "authors", "history", "contributing", "codeowners"),
    *("tox", "pytest", "mypy", "ruff", "mkdocs", "codecov", "makefile"),
}


def reader_of(path: Path, tree: Tree, is_test: Callable[[Path], bool]) -> Path | None:
    """A file of the program with a string that may name this one, or its folder of data."""
    top = tree.snapshot.top
    holds_code = any(each.parent == path.parent for each in tree.paths())
    names = [path.name] if holds_code or is_apart(path, top) else [path.name, path.parent.name]
    for name in names:
        for each in tree.mentioning([name]):
            is_named = any(name in re.split(r"[/\\]", text) for text in tree[each].strings)
            if is_named and not is_test(each) and each != top / "setup.py":
                return each
    return None


def is_apart(path: Path, top: Path) -> bool:
    """Whether it is by its name or place for people, tests or tools, and not for the program."""
    first, *_ = parts = path.relative_to(top).parts
    if first.startswith(".") and not path.name.startswith(".env"):
        return True
    if {"tests", "docs"} & set(parts[:-1]) or first.lower().split(".")[0] in _NOT_FOR_THE_PROGRAM:
        return True
    is_shipped = any((top / each / "__init__.py").exists() for each in Path(*parts).parents[:-1])
    return path.suffix in _FOR_PEOPLE and not (is_shipped and path.suffix == ".md")
