"""FEEDBACK: scores for each aspect, and findings that quote the place they mean."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sr_lsp.base.finding import Finding
from sr_lsp.base.text import Span, printable
from sr_lsp.config.rubric import Rubric
from sr_lsp.loop.replies import TEXT, BadReplyError, json_object, object_schema
from sr_lsp.model.chat import Schema

_LONGEST_TEXT = 500
_WORD = re.compile(r"\w")


@dataclass(frozen=True)
class Critique:
    scores: Mapping[str, int]
    scales: Mapping[str, int]
    findings: tuple[Finding, ...]
    """The measured ones, and then the critic's own."""
    passed: bool
    summary: str = ""


def critique_schema(rubric: Rubric, max_findings: int) -> Schema:
    scores: dict[str, Schema] = {
        name: {"type": "integer", "enum": [*range(1, aspect.scale + 1)]}
        for name, aspect in rubric.aspects.items()
    }
    aspect = {"type": "string", "enum": list(rubric.aspects)}
    finding = object_schema({"quote": TEXT, "aspect": aspect, "problem": TEXT, "fix": TEXT})
    return object_schema(
        {
            "summary": TEXT,
            "scores": object_schema(scores),
            "verdict": {"type": "string", "enum": ["PASS", "REVISE"]},
            "findings": {"type": "array", "maxItems": max_findings, "items": finding},
        }
    )


def read_critique(answer: str, rubric: Rubric, measured: Sequence[Finding], text: str) -> Critique:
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
        findings=(*measured, *dict.fromkeys(own)),
        passed=verdict == "PASS",
        summary=_words(reply.get("summary")),
    )


def locate(quote: str, text: str) -> Span | None:
    """Where the text has the quote, whatever the spacing. A whole line beats part of one."""
    tokens = re.findall(r"\w+|\S", quote.strip().strip("`"))
    if not tokens:
        return None
    pattern = r"\s*".join(rf"{each}\b" if _WORD.match(each) else re.escape(each) for each in tokens)
    boundary = r"\b" if _WORD.match(tokens[0]) else ""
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
    return Finding(aspect, span, _words(item.get("problem")), fix, span.of(text), measured=False)


def _words(value: Any) -> str:
    if not isinstance(value, str):
        return ""
    return printable(" ".join(value.encode(errors="replace").decode().split()))[:_LONGEST_TEXT]
