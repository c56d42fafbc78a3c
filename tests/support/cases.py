"""Tables of source text, which are kept in `tests/cases/` where they can be read as code."""

import tomllib
from pathlib import Path

import pytest

_FOLDER = Path(__file__).parents[1] / "cases"


def cases(file, *groups):
    """Run a test once for each `[group."a name"]` of the file, with its keys as the arguments."""
    tables = tomllib.loads((_FOLDER / file).read_text("utf-8"))
    named = [each for group in groups for each in tables[group].items()]
    keys = list(named[0][1])
    return pytest.mark.parametrize(
        keys, [pytest.param(*(case[key] for key in keys), id=name) for name, case in named]
    )
