"""Where a file lives: how it is imported, and whether a framework must be set up for it."""

import contextlib
import os
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from sr_lsp.checks import framework
from sr_lsp.checks.static import imported_packages
from sr_lsp.project.layout import layout_of
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.sandbox import idle
from sr_lsp.sandbox.process import Sandbox, Worker
from sr_lsp.sandbox.worker.protocol import Mode, SubjectOptions
from sr_lsp.syntax.cells import depended_on
from sr_lsp.syntax.module import Module


@dataclass(frozen=True)
class Site:
    path: Path
    sandbox: Sandbox
    snapshot: Snapshot
    project_tests: bool = True
    was: "Site | None" = None
    """Where the old version runs, if that is another place or among other files."""
    also_probed: Mapping[Path, int] = field(default_factory=dict)
    """Other files whose changes must be reached, each with what is added to its lines."""
    moved: Mapping[str, str] = field(default_factory=dict)
    """The name here of what the old version knows by another, as the worker's `moved`."""

    def __post_init__(self) -> None:
        self.sandbox.gate.ledger.include(self.snapshot)

    @cached_property
    def neighbours(self) -> Neighbours:
        return Neighbours(self.snapshot, self.path)

    @property
    def old(self) -> "Site":
        return self.was or self

    @property
    def root(self) -> Path:
        return layout_of(self.snapshot).root(self._real.parent)

    @property
    def module_name(self) -> str:
        return layout_of(self.snapshot).module_name(self._real)

    def beside(self, path: Path, old: str, new: str) -> "Site":
        """Another file's site, from which this file has the one text and then the other."""
        before, after = self.old, self
        was = Site(path, self.sandbox, before.snapshot.overlaid({before.path: old}), False)
        return Site(path, self.sandbox, after.snapshot.overlaid({after.path: new}), False, was)

    def worker(self, module: Module, *, as_program: bool, probes: bool = True) -> Worker:
        """Without probes, the code runs at its own speed, and nothing tells what it reached."""
        subject = self.subject(module, "program" if as_program else "import")
        return Worker(self.sandbox, subject | {"probes": probes})

    def lent(self, module: Module, *, as_program: bool) -> AbstractAsyncContextManager[Worker]:
        """A worker for a text that later checks will run too, so that it is imported once."""
        subject = self.subject(module, "program" if as_program else "import")
        subject["moved"] = {k: v for k, v in subject["moved"].items() if k != v}
        return idle.lent(self.sandbox, subject)

    def subject(self, module: Module, mode: Mode) -> SubjectOptions:
        """What a worker needs to load this text in the file's place."""
        layout, cell = layout_of(self.snapshot), self.snapshot.cell
        top, parts = layout.top(self._real), layout.parts(self._real)
        package = top / parts[0] if len(parts) > 1 or (top / parts[0]).is_dir() else None
        return {
            "path": str(self._real),
            "source": module.plain,
            "earlier": depended_on(cell, f"{module.text}\n{cell.python}") if cell else None,
            "changes": {str(path): text for path, text in self.snapshot.changes.items()},
            "module": self.module_name,
            "mode": mode,
            "imports": sorted(imported_packages(module)),
            "import_paths": list(map(str, layout.import_paths(self._real))),
            "last_paths": list(map(str, layout.members)),
            "also_probed": {str(path): shift for path, shift in self.also_probed.items()},
            "moved": dict(self.moved),
            "root": str(self.root),
            "home": str(top / parts[0] if top.name == "site-packages" else self.root),
            "framework": framework.options_for(
                module.plain, package, self.root, self.sandbox.variables
            ),
            "watched": {},
            "probes": True,
        }

    @cached_property
    def _real(self) -> Path:
        return Path(os.path.realpath(self.path))


@contextlib.asynccontextmanager
async def standalone(sandbox: Sandbox, program: Module) -> AsyncIterator[Worker]:
    """A worker for a program that belongs to no project."""
    with tempfile.TemporaryDirectory(prefix="sr-lsp-") as folder:
        path = Path(folder, "program.py")
        subject = Site(path, sandbox, Snapshot.around(path)).subject(program, "program")
        async with Worker(sandbox, subject | {"probes": False, "framework": None}) as worker:
            yield worker


async def isolation_of(sandbox: Sandbox) -> tuple[str, str]:
    """The version of its Python, and what isolates it. Raises CannotRunError."""
    async with standalone(sandbox, Module("")) as worker:
        await worker.start()
        return worker.ready["python"], worker.isolation
