"""Self-Refine for Python code.

The command line, its JSON and the language server are the public interface. Every module in
this package is private and may change.
"""

__version__ = "0.1.0"
