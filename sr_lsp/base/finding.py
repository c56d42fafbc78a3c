"""A place that should change, and why. A measure or a critic may find it."""

import re
from dataclasses import dataclass, replace

from sr_lsp.base.text import Span

Address = tuple[tuple[str, ...], str]
"""A scope's path and a name. It finds the same variable again after edits to the text."""
BUG = "bug"
"""The aspect of a suspected bug, which belongs to no rubric and is never put right."""
HOT = "profile"
"""The aspect of a line on which a profiled command spent its time."""


@dataclass(frozen=True)
class Finding:
    aspect: str
    """Where no rubric applies, the name of the measure."""
    span: Span
    problem: str
    fix: str
    quote: str = ""
    """The text of the span. It is empty for a finding about the whole."""
    measured: bool = True
    variable: Address | None = None
    """The one whose name is unclear."""

    @property
    def message(self) -> str:
        return f"{self.problem} {self.fix}".strip()

    def is_about(self, name: str) -> bool:
        """Whether its words name that part of its quote, or else its quote binds that name."""
        quoted = {*re.findall(r"\w+", self.quote)}
        named = quoted & {*re.findall(r"(?<=[`'\"])\w+(?=[`'\"])", self.message)}
        if named:
            return name in named
        bound = re.search(
            r"^[\w\s,]+?(?=\s*(?:$|:|[-+*/|]?=(?!=)|\bin\b))|(?<=\bas )\w+|(?<=def ).*", self.quote
        )
        # A bare "a" is more often a word than a name.
        said = name in {*re.findall(r"\w+", self.message)} - {"a", "A", "I"}
        return name in quoted and (said or name in re.findall(r"\w+", bound[0] if bound else ""))

    def moved(self, by: int) -> "Finding":
        return replace(self, span=self.span.moved(by))
