"""A project's recordings: an index, and a file for each call, in a folder of the user's own."""

import contextlib
import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path

import platformdirs

from sr_lsp.base.errors import InputError

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Call:
    name: str
    """Of its file."""
    size: int
    parameters: list[str]
    share: float
    """Of the function's calls, those that took the same path. In a mix, how many it stands for."""
    is_late: bool
    """Whether its arguments were copied as the call left them."""
    tables: list[str]
    """The files that hold the database's rows. Calls share them."""


@dataclass(frozen=True)
class Recorded:
    file: str
    """From the project's root."""
    function: str
    module: str
    count: int
    """Of all its calls, kept or not."""
    sizes: dict[str, dict[str, int]]
    """By parameter, about how many calls gave it a text or a collection of each length."""
    calls: list[Call]
    mix: list[Call] = field(default_factory=list)
    """An even sample of one run's calls, in their order."""

    @property
    def every_call(self) -> list[Call]:
        return [*self.calls, *self.mix]


@dataclass(frozen=True)
class Store:
    root: Path

    @classmethod
    def around(cls, path: Path) -> Iterator["Store"]:
        """Those that may know of a file, the nearest first."""
        stores = map(cls, Path(os.path.realpath(path)).parents)
        return (each for each in stores if each.index.is_file())

    @property
    def folder(self) -> Path:
        return _home() / hashlib.sha256(os.fsencode(self.root)).hexdigest()[:24]

    @property
    def index(self) -> Path:
        return self.folder / "recordings.json"

    def part(self, name: str) -> Path:
        """A folder in it, made if need be, which only the user can read."""
        for each in (self.folder, self.folder / name):
            each.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.folder / name

    def path_of(self, call: Call) -> Path:
        return self.folder / "calls" / call.name

    def size_of(self, calls: Iterable[Call]) -> int:
        names = {name for each in calls for name in (each.name, *each.tables)}
        return sum(self.size_of_file(each) for each in names)

    def size_of_file(self, name: str) -> int:
        with contextlib.suppress(OSError):
            return (self.folder / "calls" / name).stat().st_size
        return 0

    def read(self) -> dict[tuple[str, str], Recorded]:
        """By file and function. Raises InputError."""
        return _read(self.index, _stamp(self.index)) if self.index.is_file() else {}

    def write(self, functions: list[Recorded]) -> None:
        """Each call that it no longer names is deleted."""
        listed = [*map(asdict, functions)]
        record = {"version": FORMAT_VERSION, "root": str(self.root), "functions": listed}
        calls, fresh = self.part("calls"), self.index.with_suffix(f".{os.getpid()}")
        fresh.write_text(json.dumps(record), "utf-8")
        fresh.replace(self.index)
        named = {
            e for each in functions for call in each.every_call for e in (call.name, *call.tables)
        }
        for each in (each for each in calls.iterdir() if each.name not in named):
            each.unlink(missing_ok=True)

    def clear(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            shutil.rmtree(self.folder)


def recorded(path: Path, function: str) -> tuple[Store, Recorded] | None:
    """Raises InputError if an index cannot be read."""
    for store in Store.around(path):
        file = Path(os.path.realpath(path)).relative_to(store.root).as_posix()
        if found := store.read().get((file, function)):
            return store, found
    return None


def stamp_of(path: Path) -> tuple[object, ...]:
    """It changes whenever the recordings for that file may have."""
    return tuple(_stamp(each.index) for each in Store.around(path))


def _stamp(index: Path) -> tuple[int, int, int]:
    status = index.stat()
    return status.st_ino, status.st_mtime_ns, status.st_size


@lru_cache(maxsize=4)
def _read(index: Path, _stamp: object) -> dict[tuple[str, str], Recorded]:
    cure = "Delete it, and record again."
    try:
        record = json.loads(index.read_bytes())
        if record["version"] != FORMAT_VERSION:
            raise InputError(f"{index} is not in recordings format {FORMAT_VERSION}. {cure}")
        functions = (
            Recorded(**each | {k: [Call(**e) for e in each.get(k, ())] for k in ("calls", "mix")})
            for each in record["functions"]
        )
        return {(each.file, each.function): each for each in functions}
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{index} is damaged. {cure}") from error


def _home() -> Path:
    return platformdirs.user_data_path("sr-lsp", appauthor=False) / "projects"
