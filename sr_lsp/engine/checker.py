"""From the settings to the means of checking and timing a file."""

from pathlib import Path

from sr_lsp.checks.check import Checker
from sr_lsp.checks.differential import Plan
from sr_lsp.checks.site import Site
from sr_lsp.config.settings import Settings
from sr_lsp.metrics.dictionary import is_english
from sr_lsp.project.gate.gate import Gate
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.sandbox.interpreter import find_interpreter
from sr_lsp.sandbox.process import CannotRunError, Sandbox
from sr_lsp.syntax.module import Module
from sr_lsp.timing.timer import Timer


def checker_for(path: Path, settings: Settings, snapshot: Snapshot, *, script: bool) -> Checker:
    neighbours = Neighbours(snapshot, path)
    if settings.no_run:
        return Checker(script, neighbours=neighbours)
    python, _ = find_interpreter(settings.python, path)
    sandbox = Sandbox(
        python,
        settings.env,
        settings.setup_module,
        settings.allow_native,
        gate=Gate(settings, is_english),
        test_command=settings.test_command,
        test_seconds=settings.test_seconds,
    )
    site = Site(path, sandbox, snapshot, not settings.no_project_tests)
    return Checker(script, site, neighbours=neighbours)


async def timer_for(checker: Checker, module: Module, plan: Plan, functions: list[str]) -> Timer:
    """Raises CannotRunError."""
    if not checker.site:
        raise CannotRunError("running is turned off")
    return await Timer.of(checker.site, module, plan, functions)
