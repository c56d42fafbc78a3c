"""Whether a library's class has a use for a name. Of a project's packages, only text is read."""

import inspect
import pydoc
import re
import sys
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

_ACTS_ON_IMPORT = re.compile(r"antigravity|this\b|idlelib|turtle|.*__")


def library_has(base: str, name: str, near: Path, python: str | None) -> bool | None:
    """`base` is a dotted name. None if its source cannot be found."""
    package, word = base.partition(".")[0], re.compile(rf"(?:\.|\bdef ){name}\b")
    is_standard = package in sys.stdlib_module_names
    if (is_standard or package == base) and not _ACTS_ON_IMPORT.match(base):
        with suppress(pydoc.ErrorDuringImport):
            if found := pydoc.locate(base if is_standard else f"builtins.{base}"):
                sources = map(_source_of, getattr(found, "__mro__", ()))
                is_protocol = base.endswith("Protocol")  # Every member is part of what it asks for.
                return is_protocol or hasattr(found, name) or any(map(word.search, sources))
    homes = [Path(python).parent.parent, Path(python).parent] if python else [Path(sys.prefix)]
    homes += (folder / each for folder in near.parents for each in (".venv", "venv"))
    places = ("lib/python*/site-packages", "Lib/site-packages")
    folders = (each for home in homes for place in places for each in home.glob(place))
    texts = [_text_of(each / package) for each in folders if package.isidentifier()]
    return any(name in text and word.search(text) for text in texts) if any(texts) else None


def _source_of(base: type) -> str:
    with suppress(TypeError, OSError):
        return Path(inspect.getfile(base)).read_text(errors="replace")
    return ""


@lru_cache(maxsize=4)
def _text_of(package: Path) -> str:
    files = (*package.rglob("*.py"), *package.parent.glob(f"{package.name}.py"))
    return "\n".join(each.read_text(errors="replace") for each in files)
