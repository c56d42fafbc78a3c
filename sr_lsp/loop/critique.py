"""FEEDBACK: scores for each aspect, and findings that quote the place they mean."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sr_lsp.base.text import Span, printable
from sr_lsp.config.rubric import Profile, Rubric
from sr_lsp.loop.replies import BadReplyError, json_object, object_schema
from sr_lsp.model.chat import Schema

_LONGEST_TEXT = 500
_LONGEST_QUOTE = 160


@dataclass(frozen=True)
class Finding:
    aspect: str
    span: Span
    """In the candidate's text."""
    quote: str
    problem: str
    fix: str
    measured: bool = False
    name: str = ""
    """The unclear name that the finding is about."""

    @property
    def message(self) -> str:
        return f"{self.problem} {self.fix}".strip()


@dataclass(frozen=True)
class Critique:
    scores: Mapping[str, int]
    scales: Mapping[str, int]
    findings: tuple[Finding, ...]
    """The measured faults, and then the critic's own."""
    passed: bool
    summary: str = ""
    dropped: int = 0
    """Findings whose quote is not in the text."""
    edits: str = ""
    """Typed edits, where its fixes are so exact that they need no further call."""


def critique_schema(
    rubric: Rubric, profile: Profile, faults: Sequence[Finding], text: str
) -> Schema:
    def words(limit: int) -> Schema:
        return {"type": "string", "maxLength": limit} if profile.guided else {"type": "string"}

    # A small model's summary of cryptic code is often a story, which its names would then follow.
    goes_on_to_names = profile.naming and any(fault.name for fault in faults)
    properties = {} if goes_on_to_names else {"summary": words(140)}
    quote = words(200)
    if profile.guided:
        quote = {"enum": list(dict.fromkeys(_quotable(text)))}
    properties["scores"] = object_schema(
        {
            name: {"type": "integer", "enum": [*range(1, aspect.scale + 1)]}
            for name, aspect in rubric.aspects.items()
        }
    )
    properties["verdict"] = {"type": "string", "enum": ["PASS", "REVISE"]}
    if not goes_on_to_names:
        aspects = {"type": "string", "enum": list(rubric.aspects)}
        properties["findings"] = {
            "type": "array",
            "maxItems": profile.max_findings,
            "items": object_schema(
                {"quote": quote, "aspect": aspects, "problem": words(140), "fix": words(140)}
            ),
        }
    return object_schema(properties)


def _quotable(text: str) -> Iterator[str]:
    """Each line, or of a long line the opening of each sentence."""
    for line in filter(None, map(str.strip, text.split("\n"))):
        if len(line) <= _LONGEST_QUOTE:
            yield line
        else:
            yield from (" ".join(each.split()[:8]) for each in re.split(r"(?<=[.!?])\s", line))


def read_critique(answer: str, rubric: Rubric, faults: Sequence[Finding], text: str) -> Critique:
    reply = json_object(answer, ["scores"])
    scores = reply["scores"] if isinstance(reply["scores"], dict) else {}
    scales = {name: aspect.scale for name, aspect in rubric.aspects.items()}
    for aspect, top in scales.items():
        if type(scores.get(aspect)) not in (int, float) or not 1 <= scores[aspect] <= top:
            raise BadReplyError(f"gives {aspect} no score from 1 to {top}")
    verdict = _words(reply.get("verdict")).upper()
    if verdict not in ("PASS", "REVISE"):
        raise BadReplyError("has no verdict of PASS or REVISE")
    listed = reply.get("findings") or []
    if not isinstance(listed, list):
        raise BadReplyError("does not give its findings as a list")
    own = [finding for item in listed if (finding := _finding(item, rubric, text))]
    return Critique(
        scores={aspect: round(scores[aspect]) for aspect in rubric.aspects},
        scales=scales,
        findings=(*faults, *dict.fromkeys(own)),
        passed=verdict == "PASS",
        summary=_words(reply.get("summary")),
        dropped=len(listed) - len(own),
    )


def locate(quote: str, text: str) -> Span | None:
    """Where the text has the quote, whatever the spacing. A whole line beats part of one."""
    tokens = re.findall(r"\w+|\S", quote.strip().strip("`"))
    if not tokens:
        return None
    pattern = r"\s*".join(
        re.escape(token) + r"\b" * bool(re.match(r"\w", token)) for token in tokens
    )
    boundary = r"\b" * bool(re.match(r"\w", tokens[0]))
    whole_line = re.search(rf"(?m)^[ \t]*({pattern})[ \t]*$", text)
    match = whole_line or re.search(f"{boundary}({pattern})", text)
    return Span(*match.span(1)) if match else None


def _finding(item: Any, rubric: Rubric, text: str) -> Finding | None:
    aspects = {name.lower(): name for name in rubric.aspects}
    if not (isinstance(item, dict) and (aspect := aspects.get(_words(item.get("aspect")).lower()))):
        return None
    span, fix = locate(_words(item.get("quote")), text), _words(item.get("fix"))
    if not (span and fix):
        return None
    return Finding(aspect, span, span.of(text), _words(item.get("problem")), fix)


def _words(value: Any) -> str:
    if not isinstance(value, str):
        return ""
    return printable(" ".join(value.encode(errors="replace").decode().split()))[:_LONGEST_TEXT]
