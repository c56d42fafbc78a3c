"""Where a file lives: how it is imported, and whether a framework must be set up for it."""

import contextlib
import os
import tempfile
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from sr_lsp.checks import framework
from sr_lsp.checks.static import imported_packages
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.project.paths import find_root
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.sandbox.process import Sandbox, Worker
from sr_lsp.sandbox.worker.protocol import Mode, SubjectOptions
from sr_lsp.syntax.module import Module


@dataclass(frozen=True)
class Site:
    path: Path
    sandbox: Sandbox
    snapshot: Snapshot
    project_tests: bool = True
    suite_runs: dict[tuple[str, ...], Any] = field(default_factory=dict, init=False, compare=False)
    """The project's tests on an original, which need not run again for each candidate."""

    @cached_property
    def neighbours(self) -> Neighbours:
        return Neighbours(self.snapshot, self.path)

    @cached_property
    def root(self) -> Path:
        found = find_root(self._real.parent)
        if found and "site-packages" not in self._real.relative_to(found).parts:
            return found
        return self._top

    @property
    def module_name(self) -> str:
        return ".".join(part.replace(".", "_") for part in self._parts)

    def worker(self, module: Module, *, as_program: bool, probes: bool = True) -> Worker:
        """Without probes, the code runs at its own speed, and nothing tells what it reached."""
        subject = self.subject(module, "program" if as_program else "import")
        return Worker(self.sandbox, subject | {"probes": probes})

    def subject(self, module: Module, mode: Mode) -> SubjectOptions:
        """What a worker needs to load this text in the file's place."""
        top, parts = self._top, self._parts
        package = top / parts[0] if len(parts) > 1 or (top / parts[0]).is_dir() else None
        return {
            "path": str(self._real),
            "source": module.plain,
            "changes": {str(path): text for path, text in self.snapshot.changes.items()},
            "module": self.module_name,
            "mode": mode,
            "imports": sorted(imported_packages(module)),
            "import_paths": list(map(str, dict.fromkeys([top, self.root, self.root / "src"]))),
            "root": str(self.root),
            "home": str(top / parts[0] if top.name == "site-packages" else self.root),
            "framework": framework.options_for(
                module.plain, package, self.root, self.sandbox.variables
            ),
            "watched": {},
            "probes": True,
        }

    @cached_property
    def _top(self) -> Path:
        """The folder from which it is imported, in a package that may not be on the disk."""
        changes = self.snapshot.changes
        marks = (folder / "__init__.py" for folder in self._real.parents)
        absent = (e for e in marks if (changes[e] is None if e in changes else not e.exists()))
        return next(absent, self._real).parent

    @cached_property
    def _parts(self) -> tuple[str, ...]:
        parts = self._real.relative_to(self._top).with_suffix("").parts
        return parts[:-1] if parts[-1] == "__init__" else parts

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
