"""What the gate is told: the source, and all that the runs were given or read."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from sr_lsp.project.gate.credentials import credentials_in
from sr_lsp.project.gate.literals import Literals
from sr_lsp.project.gate.origins import RECORDED, Origins, content_of, values_in
from sr_lsp.project.snapshot import Snapshot

_PROJECT_FILES = {"pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", ".gitignore"}
"""pytest reads these."""


class _Queue:
    """Each text comes out once, however often it is put in."""

    def __init__(self) -> None:
        self.all: set[str] = set()
        self._waiting: list[str] = []

    def put(self, texts: Iterable[str]) -> None:
        fresh = [each for each in dict.fromkeys(texts) if each not in self.all]
        self.all.update(fresh)
        self._waiting += fresh

    def take(self) -> list[str]:
        taken, self._waiting = self._waiting, []
        return taken


class Ledger:
    """It only takes notes until it is asked, since most checks have nothing of a run to show."""

    def __init__(self, variables: Mapping[str, str], origins: Origins) -> None:
        self._variables = variables
        self._literals, self._origins = Literals(), origins
        self._snapshots: list[Snapshot] = []
        self._sources, self._unread, self._files, self._values = (_Queue() for _ in range(4))
        self._suspects = _Queue()

    def include(self, snapshot: Snapshot) -> None:
        """It says which files are the project's source."""
        if snapshot not in self._snapshots:
            self._snapshots.append(snapshot)

    def admit(self, source: str) -> None:
        """Text that may leave, but for its credentials."""
        self._sources.put([source])

    def note_read(self, paths: Iterable[str]) -> None:
        """Files that the checked code opened or imported."""
        self._files.put(paths)

    def withhold(self, values: Iterable[object]) -> None:
        """Inputs that we did not make up."""
        self._values.put(map(str, values))

    def suspect(self, values: Iterable[object]) -> None:
        """Values that the code worked out, which are private if it read anything private."""
        self._suspects.put(map(str, values))

    def has_source_with(self, text: str) -> bool:
        return any(text in each for each in self._sources.all)

    def variables_used(self) -> list[str]:
        """Those of the env setting that the source names."""
        self.origins()
        return sorted(filter(self.has_source_with, self._variables))

    def literals(self) -> Literals:
        for source in self._sources.take():
            self._literals.learn(source)
            self._unread.put([source])
        return self._literals

    def origins(self) -> Origins:
        origins = self._origins
        for path, content in self._private_contents():
            origins.add_private(content, values_in(content), is_bulk=path.suffix == RECORDED)
            origins.is_exposed = True
        literals, in_reach = self.literals(), list(self._variables.values())
        for source in self._unread.take():
            origins.add_public(literals.hidden(source))
            in_reach += credentials_in(source)
        for value in in_reach:
            if value in origins.values:
                continue
            if literals.is_hidden_everywhere(value) or not origins.is_in_source(value):
                origins.add_private(value, [value])
                origins.is_exposed |= not origins.is_all_traced(value)
        for value in self._values.take() + (self._suspects.take() if origins.is_exposed else []):
            if not origins.is_all_traced(value):
                origins.add_private(value, [value])
        return origins

    def _private_contents(self) -> Iterator[tuple[Path, str]]:
        """Of the files that were read. Those that are the project's source are admitted."""
        paths = [Path(each) for each in self._files.take()]
        listed = [(each, set(each.paths())) for each in self._snapshots if paths]
        for path in paths:
            if versions := [snapshot.text(path) for snapshot, own in listed if path in own]:
                self._sources.put(versions)
            elif path.name not in _PROJECT_FILES:
                changed = (each.changes[path] for each in self._snapshots if path in each.changes)
                if content := next(changed, None) or content_of(path):
                    yield path, content
