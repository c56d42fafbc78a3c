"""One thing that a reviewer would name, and can take or leave."""

from dataclasses import dataclass
from enum import StrEnum

from sr_lsp.checks.evidence import Evidence


class Kind(StrEnum):
    """From the mildest to the boldest."""

    LAYOUT = "layout"
    DOCSTRING = "docstring"
    COMMENT = "comment"
    RENAME = "rename"
    HELPER = "helper"
    """A new function, import or constant, which does nothing until a rewrite uses it."""
    REWRITE = "rewrite"

    @property
    def is_code(self) -> bool:
        return self in (Kind.HELPER, Kind.REWRITE)


@dataclass(frozen=True)
class Hunk:
    number: int
    """Its place in the proposal, which is in file order."""
    kind: Kind
    title: str
    why: str
    line: int
    """Where it begins in the original, counted from 0."""
    evidence: Evidence
    needs: frozenset[int] = frozenset()
    """All the hunks that must be taken with it, directly or not."""
    interface: bool = False
    """Whether it changes a name that other code can see, or a docstring that users may."""

    @property
    def is_checked(self) -> bool:
        """Whether it may be applied unread."""
        return self.evidence.is_settled and not self.interface
