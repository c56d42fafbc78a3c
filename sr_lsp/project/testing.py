"""Which files hold a project's tests, and what runs them."""

import configparser
import contextlib
import functools
import re
import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from sr_lsp.project.paths import find_root
from sr_lsp.project.snapshot import Snapshot

_HAS_A_CASE = re.compile(r"(?m)^class \w+\(.*Test")
_NEEDS_PYTEST = re.compile(
    r"(?m)^(?:(?:import|from) pytest|(?:async )?def test|class Test\w*(?:\((?:object)?\))?:)"
)
_USUAL = ("test_*.py", "*_test.py", "tests.py")
_SECTIONS = {
    # In pytest's own order.
    "pytest.toml": "pytest",
    ".pytest.toml": "pytest",
    "pytest.ini": "pytest",
    ".pytest.ini": "pytest",
    "pyproject.toml": "tool.pytest",
    "tox.ini": "pytest",
    "setup.cfg": "tool:pytest",
}


def is_for_tests(path: Path, top: Path) -> bool:
    """Whether a file below `top` holds tests, or what they share."""
    folders = path.relative_to(top).parts[:-1] if top in path.parents else ()
    if "tests" in folders or folders[:1] == ("test",) or path.name == "conftest.py":
        return True
    return collected_near(path)(path)


def collected_near(path: Path) -> Callable[[Path], bool]:
    """Whether a file is one that pytest looks in, by the settings nearest to `path`."""
    patterns = _listed(_settings_near(path)[1].get("python_files") or _USUAL)
    return lambda each: any(each.match(pattern) for pattern in patterns if pattern.strip("./"))


def is_unittest(path: Path, snapshot: Snapshot) -> bool:
    """Whether unittest and Django, whose pattern is wider than pytest's, find tests in a file."""
    return path.name.startswith("test") and bool(_HAS_A_CASE.search(snapshot.text(path)))


def run_by_default(path: Path) -> Callable[[Path], bool]:
    """Whether a file of tests is among those that the project of `path` runs, if none is named."""
    folder, settings = _settings_near(path)
    named = [e for e in _listed(settings.get("testpaths", ())) if not Path(e).is_absolute()]
    tops = {top for e in named for top in (folder.glob(e) if e.strip("./") else [folder])}
    root, root_of = find_root(path.parent), functools.cache(find_root)
    return lambda e: bool(tops & {e, *e.parents}) if tops else root_of(e.parent) == root


def is_written_for_pytest(paths: Sequence[Path], snapshot: Snapshot) -> bool:
    """Whether unittest would miss some of these tests, or what is set up for them."""
    inside = {e for path in paths for e in path.parents if e.is_relative_to(snapshot.top)}
    return (
        any(snapshot.has(each / "conftest.py") for each in inside)
        or any(_NEEDS_PYTEST.search(snapshot.text(each)) for each in paths)
        or any(_section(e / name, key) for e in inside for name, key in _SECTIONS.items())
    )


def _settings_near(path: Path) -> tuple[Path, dict[str, Any]]:
    found = ((e, _section(e / name, key)) for e in path.parents for name, key in _SECTIONS.items())
    return next((each for each in found if each[1]), (path.parent, {}))


def _listed(value: object) -> list[str]:
    return list(map(str, value if isinstance(value, list | tuple) else str(value).split()))


def _section(path: Path, key: str) -> dict[str, Any]:
    """Empty if the file is damaged, which pytest itself reports when it is started."""
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError, configparser.Error):
        text = path.read_text("utf-8")
        if path.suffix != ".toml":
            parser = configparser.RawConfigParser(strict=False)
            parser.read_string(text)
            return dict(parser[key])
        table = tomllib.loads(text)
        for part in key.split("."):
            table = table[part]
        return dict(dict(table).get("ini_options", table))
    return {}
