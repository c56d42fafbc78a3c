"""Where a project's text refers to code by name: packaging, settings, templates and strings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sr_lsp.project.neighbours import Neighbours, is_test
from sr_lsp.project.snapshot import Snapshot

_PROSE = {".md", ".rst", ".txt", ".adoc", ".lock", ".log", ".diff", ".patch", ".orig", ".bak"}
_SETTINGS = {".yaml", ".yml", ".json", ".ini", ".conf"}


@dataclass(frozen=True)
class Reference:
    path: Path
    is_certain: bool
    """Whether it gives the module's name too, as in `tool:main`."""


def reference_to(neighbours: Neighbours, path: tuple[str, ...]) -> Reference | None:
    """`path` is a top-level name, or those of a class and its member."""
    snapshot, module = neighbours.snapshot, neighbours.module
    name, found = re.escape(path[-1]), []
    dotted, is_member = _dotted(module, path), len(path) > 1
    for each, text in _texts(snapshot):
        if each.suffix == ".py":
            if path[-1] in text and re.search(rf"""["'][\w.=/ -]*{dotted}""", text):
                return Reference(each, is_certain=True)
            prefixes = re.findall(r"""attr\([^,\n]+,\s*f?["'](\w{2,})(?:[{%]|["']\s*\+)""", text)
            is_named = path[-1].startswith(tuple(prefixes)) or re.search(
                rf"""(["']){name}\1""", text
            )
        elif path[-1] not in text:
            continue
        elif re.search(dotted, text):
            return Reference(each, is_certain=True)
        else:
            is_named = re.search(rf"\.{name}\b" if is_member else rf"(?<![\w-]){name}\b", text)
        # A member is reached through an object, which need not say where it comes from.
        if is_named and (is_member or re.search(rf"\b{re.escape(module)}\b", text)):
            found.append(Reference(each, is_certain=False))
    return found[0] if found else None


def setting_that_names(neighbours: Neighbours, name: str) -> Path | None:
    """A file, other than a test, that hands it to a library by its dotted path."""
    snapshot, module = neighbours.snapshot, neighbours.module
    dotted = _dotted(module, (name,))
    settings = [each for each in snapshot.other_paths() if each.suffix in _SETTINGS]
    for each in (*snapshot.holding(name), *settings):
        text = snapshot.text(each)
        pattern = rf"""["'][\w.]*{dotted}["']""" if each.suffix == ".py" else dotted
        if name in text and not is_test(each) and re.search(pattern, text):
            return each
    return None


def _dotted(module: str, path: tuple[str, ...]) -> str:
    return rf"\b{re.escape(module)}(?:\.py)?(?:\.|::?){re.escape('.'.join(path))}\b(?<!\.py)"


def _texts(snapshot: Snapshot) -> Iterator[tuple[Path, str]]:
    yield from snapshot.holding("").items()
    for each in snapshot.other_paths():
        if each.suffix not in _PROSE:
            yield each, snapshot.text(each)
