"""Self-Refine for Python code, and for any text that has a rubric.

The names in `__all__` are public, with the command line, its JSON and the language server.
Every module in this package is private and may change.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sr_lsp.api import InputError, ModelError, refine, run, score, verify

__version__ = "0.1.0"
__all__ = ["InputError", "ModelError", "refine", "run", "score", "verify"]


def __getattr__(name: str) -> Any:
    """The engine is imported on first use, which the language server never makes."""
    if name not in __all__:
        raise AttributeError(f"module 'sr_lsp' has no attribute {name!r}")
    return getattr(importlib.import_module("sr_lsp.api"), name)
