"""Where a file lives: how it is imported, and whether Django must be set up for it."""

import contextlib
import os
import re
import tempfile
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from sr_lsp.checks.static import imported_packages
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.project.paths import find_root, import_root
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.sandbox.process import Json, Sandbox, Worker
from sr_lsp.syntax.module import Module

_NAMES_SETTINGS = re.compile(r"""DJANGO_SETTINGS_MODULE["']?\s*[,=:]\s*["']?([\w.]+)""")
_MAY_NAME_SETTINGS = ("pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini", "manage.py")


@dataclass(frozen=True)
class Site:
    path: Path
    sandbox: Sandbox
    snapshot: Snapshot
    project_tests: bool = True
    suite_runs: dict[tuple[str, ...], Any] = field(default_factory=dict, compare=False, repr=False)
    """The project's tests on an original, which need not run again for each candidate."""

    @cached_property
    def neighbours(self) -> Neighbours:
        return Neighbours(self.snapshot, self.path)

    @cached_property
    def root(self) -> Path:
        found, top = find_root(self._real.parent), import_root(self._real)
        return (
            found if found and "site-packages" not in self._real.relative_to(found).parts else top
        )

    @property
    def module_name(self) -> str:
        return ".".join(part.replace(".", "_") for part in self._parts)

    def worker(self, module: Module, *, as_program: bool, probes: bool = True) -> Worker:
        """Without probes, the code runs at its own speed, and nothing tells what it reached."""
        subject = self.subject(module, "program" if as_program else "import")
        return Worker(self.sandbox, subject | {"probes": probes})

    def subject(self, module: Module, mode: Literal["import", "program", "tests"]) -> Json:
        """What a worker needs to load this text in the file's place."""
        top, parts = import_root(self._real), self._parts
        return {
            "path": str(self._real),
            "source": module.plain,
            "module": self.module_name,
            "mode": mode,
            "imports": sorted(imported_packages(module)),
            "import_paths": [
                str(each) for each in dict.fromkeys([top, self.root, self.root / "src"])
            ],
            "root": str(self.root),
            "home": str(top / parts[0] if top.name == "site-packages" else self.root),
            "django": self._django(module.plain, parts),
            "watched": {},
            "probes": True,
        }

    @cached_property
    def _parts(self) -> tuple[str, ...]:
        parts = self._real.relative_to(import_root(self._real)).with_suffix("").parts
        return parts[:-1] if parts[-1] == "__init__" else parts

    @cached_property
    def _real(self) -> Path:
        return Path(os.path.realpath(self.path))

    def _django(self, source: str, parts: tuple[str, ...]) -> Json | None:
        settings = self.sandbox.variables.get("DJANGO_SETTINGS_MODULE") or self._named_settings()
        package = import_root(self._real) / parts[0]
        is_app = any((package / name).exists() for name in ("apps.py", "migrations"))
        imports = r"(?m)^\s*(?:from|import) (?:django|rest_framework)\b"
        if settings or re.search(imports, source) or is_app:
            return {
                "settings": settings,
                "app": parts[0] if len(parts) > 1 or package.is_dir() else "",
            }
        return None

    def _named_settings(self) -> str | None:
        for name in _MAY_NAME_SETTINGS:
            path = self.root / name
            if path.is_file() and (
                match := _NAMES_SETTINGS.search(path.read_text("utf-8", "replace"))
            ):
                return match[1]
        return None


@contextlib.asynccontextmanager
async def standalone(sandbox: Sandbox, program: Module) -> AsyncIterator[Worker]:
    """A worker for a program that belongs to no project."""
    with tempfile.TemporaryDirectory(prefix="sr-lsp-") as folder:
        path = Path(folder, "program.py")
        subject = Site(path, sandbox, Snapshot.around(path)).subject(program, "program")
        async with Worker(sandbox, subject | {"probes": False, "django": None}) as worker:
            yield worker


async def isolation_of(sandbox: Sandbox) -> tuple[str, str]:
    """The version of its Python, and what isolates it. Raises CannotRunError."""
    async with standalone(sandbox, Module("")) as worker:
        await worker.start()
        return worker.ready["python"], worker.isolation
