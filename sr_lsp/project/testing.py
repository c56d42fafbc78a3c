"""Which files hold a project's tests, by its pytest settings."""

import configparser
import contextlib
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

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
    found = (_section(e / name, key) for e in path.parents for name, key in _SECTIONS.items())
    named = next(filter(None, found), {}).get("python_files") or _USUAL
    patterns = list(map(str, named if isinstance(named, list | tuple) else str(named).split()))
    return lambda each: any(each.match(pattern) for pattern in patterns if pattern.strip("./"))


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
