"""What a move is asked for with, and what it comes to."""

from dataclasses import dataclass
from typing import Literal

from sr_lsp.base.text import Replacement
from sr_lsp.syntax.scopes import Binding

Kind = Literal["guard", "merge", "comprehension", "inline", "extract", "constant", "simplify"]


@dataclass(frozen=True)
class Move:
    kind: Kind
    first: int
    """A line of the file: the one on which its statement begins, or its number stands."""
    last: int
    """Only `extract` and `constant` look beyond the first line."""
    name: str = ""
    """Of the new function or constant. If it is empty, one is made up."""
    which: str = ""
    """The number as it is written, or the code of ruff's rule, where there may be several."""


@dataclass(frozen=True)
class Change:
    title: str
    replacements: tuple[Replacement, ...]
    lifts: range = range(0)
    """The lines that end up less deeply nested."""
    given: tuple[Binding, ...] = ()
    """What a new function takes, besides `self`."""
    handed_back: tuple[Binding, ...] = ()
