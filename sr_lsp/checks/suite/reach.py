"""Which tests enter which functions, kept in the user's cache folder.

It only chooses tests: no verdict rests on a result that is kept here. But a test that it wrongly
left out could hide a difference, so what is known of a file of tests is dropped as soon as
anything changes that they ran or read.
"""

import contextlib
import json
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import platformdirs

from sr_lsp.checks.suite.places import Places, digest

_FORMAT_VERSION, _MOST_PROJECTS = 1, 50


@dataclass
class Surveyed:
    """One file of tests. Each set of places is a number, with a bit for each."""

    paths: dict[int, list[str]] = field(default_factory=dict)
    """The tests, by the places that they reach."""
    failed: dict[str, str] = field(default_factory=dict)
    """Why a test, a class or the file did not pass, as the gate lets it be said."""
    needs: int = 0
    is_whole: bool = False

    @property
    def names(self) -> list[str]:
        return [name for names in self.paths.values() for name in names]


class Reach:
    def __init__(self, root: Path, key: str, places: Places) -> None:
        """`key` stands for all that bears on every test."""
        self._root, self._key, self._places = root, key, places
        self._path = _home() / f"{digest(str(root))}.json"
        self._bits: dict[str, int] = {}
        self.files: dict[str, Surveyed] = {}
        self.remarks: list[str] = []
        # What is damaged, or of another version, is found out again.
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            self._load()

    def bits(self, places: Iterable[str]) -> int:
        return sum({1 << self._bits.setdefault(each, len(self._bits)) for each in places})

    def save(self) -> None:
        files = {
            name: {
                "stamp": self._stamp(name, each.needs),
                "needs": f"{each.needs:x}",
                "paths": {f"{bits:x}": names for bits, names in each.paths.items()},
                "failed": each.failed,
                "whole": each.is_whole,
            }
            for name, each in self.files.items()
        }
        stored = {"version": _FORMAT_VERSION, "key": self._key, "places": list(self._bits)}
        with contextlib.suppress(OSError):  # It is then found out again the next time.
            _home().mkdir(parents=True, exist_ok=True, mode=0o700)
            with tempfile.NamedTemporaryFile("w", dir=_home(), delete=False) as file:
                json.dump(stored | {"files": files, "remarks": self.remarks}, file)
            Path(file.name).replace(self._path)
            for old in sorted(_home().iterdir(), key=lambda e: e.stat().st_mtime)[:-_MOST_PROJECTS]:
                old.unlink()

    def _load(self) -> None:
        stored = json.loads(self._path.read_bytes())
        if (stored["version"], stored["key"]) != (_FORMAT_VERSION, self._key):
            return
        self._bits = {str(place): at for at, place in enumerate(stored["places"])}
        self.files = {
            name: Surveyed(
                {int(bits, 16): list(map(str, names)) for bits, names in each["paths"].items()},
                {test: str(why) for test, why in each["failed"].items()},
                needs,
                each["whole"],
            )
            for name, each in stored["files"].items()
            if each["stamp"] == self._stamp(name, needs := int(each["needs"], 16))
        }
        self.remarks = list(map(str, stored["remarks"])) if self.files else []

    def _stamp(self, file: str, needs: int) -> str:
        text = self._places.text((self._root / file).resolve()) if file else ""
        return digest(text, *map(self._places.mark, self._named(needs)))

    def _named(self, bits: int) -> Iterator[str]:
        return (e for e, bit in zip(self._bits, f"{bits:b}"[::-1], strict=False) if bit == "1")


def _home() -> Path:
    return platformdirs.user_cache_path("sr-lsp") / "tests"
