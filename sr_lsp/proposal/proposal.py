"""A proposal: hunks that can be taken or left, as long as each has those that it needs."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from sr_lsp.base.text import Lines, Replacement, Span, apply, differences_around, follow, margin
from sr_lsp.checks.evidence import Evidence, Verdict
from sr_lsp.metrics.measures import Measures
from sr_lsp.proposal.hunk import Hunk, Kind
from sr_lsp.syntax.edits import StaleError

Taken = frozenset[int]
"""Hunks by their numbers."""


@dataclass(frozen=True)
class Excerpt:
    """The part of a document that is being refined."""

    document: str
    span: Span
    margin: str | None = None
    """For code. A deeper line that is typed right below it then joins it."""

    def found_in(self, text: str) -> tuple[Span, list[Replacement]]:
        """Where a later text has it, and the edits around it. Raises StaleError."""
        edits = differences_around(self.span, self.document, text)
        if not (span := follow(self.span, edits)):
            raise StaleError
        for edit in (each for each in edits if each.span.start == self.span.end):
            added = edit.text.lstrip("\r\n")
            if self.margin is not None and added.strip() and len(margin(added)) > len(self.margin):
                raise StaleError
        return span, edits


@dataclass(frozen=True)
class Proposal(ABC):
    hunks: tuple[Hunk, ...]
    evidence: Evidence
    """For all the hunks together."""

    @abstractmethod
    def version(self, taken: Taken) -> Excerpt:
        """The document with those hunks."""

    @abstractmethod
    async def landed(self, document: str, taken: Taken) -> str:
        """Those hunks in a later text that has none of them, checked there. Raises RefusedError."""

    def readable(self, document: str) -> str:
        """Without what could not be checked, and with every character at its own offset."""
        return document

    def measures(self, taken: Taken) -> Measures | None:
        return None

    @property
    def all(self) -> Taken:
        return frozenset(range(len(self.hunks)))

    def with_needs(self, numbers: Iterable[int]) -> Taken:
        return frozenset(each for at in numbers for each in (at, *self.hunks[at].needs))

    def usable(self, allowed: Collection[int]) -> Taken:
        """Those whose needs are allowed too, less the helpers that none of them would use."""
        whole = {at for at in allowed if self.hunks[at].needs <= set(allowed)}
        idle = {at for at in whole if self.hunks[at].kind is Kind.HELPER}
        idle -= self.with_needs(at for at in whole if self.hunks[at].kind is Kind.REWRITE)
        return frozenset(at for at in whole if not self.with_needs([at]) & idle)


@dataclass(frozen=True)
class TextProposal(Proposal):
    original: Excerpt
    text: str

    @classmethod
    def of(cls, original: Excerpt, text: str, name: str, why: str) -> "TextProposal":
        evidence = Evidence(
            Verdict.UNVERIFIED, "Text has no behaviour to compare.", cure="Read it."
        )
        line = Lines(original.document).line_of(original.span.start)
        hunk = Hunk(0, Kind.REWRITE, f"rewrite {name}", why, line, evidence)
        return cls((hunk,), evidence, original, text)

    def version(self, taken: Taken) -> Excerpt:
        return self._written(self.original.document, self.original.span) if taken else self.original

    async def landed(self, document: str, taken: Taken) -> str:
        span, _ = self.original.found_in(document)
        return self._written(document, span).document if taken else document

    def _written(self, document: str, span: Span) -> Excerpt:
        lines = Lines(document)
        text = self.text.replace("\n", lines.newline_near(lines.line_of(span.start)))
        written = apply(document, [Replacement(span, text)])
        return Excerpt(written, Span(span.start, span.start + len(text)))
