"""The project's own tests, run on a text that need not be on disk."""

from sr_lsp.checks.suite.compare import Compared, run_on_candidate
from sr_lsp.checks.suite.original import run_on_original
from sr_lsp.checks.suite.runs import SuiteRun, run_named

__all__ = ["Compared", "SuiteRun", "run_named", "run_on_candidate", "run_on_original"]
