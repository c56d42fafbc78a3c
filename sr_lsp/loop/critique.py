"""FEEDBACK: scores for each aspect, and findings that quote the place they mean."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sr_lsp.base.finding import BUG, Finding
from sr_lsp.base.text import printable
from sr_lsp.config.rubric import Rubric
from sr_lsp.loop.quotes import functions_sharing_lines, meant
from sr_lsp.loop.replies import TEXT, BadReplyError, json_object, object_schema
from sr_lsp.model.chat import Schema

_LONGEST_TEXT, _LONGEST_CALL, _MOST_BUGS = 500, 2000, 3


@dataclass(frozen=True)
class Bug:
    """One that the critic suspects. It is reported, and no revision is asked to fix it."""

    finding: Finding
    call: str
    """Code that should show it."""
    raises: str
    failure: str = ""
    """What that code raised, if a run bore the critic out."""

    @property
    def diagnostic(self) -> Finding:
        shown = f"This {self.failure}:\n{self.call}" if self.failure else "No run has confirmed it."
        return replace(self.finding, problem=f"Suspected bug: {self.finding.problem}", fix=shown)


@dataclass(frozen=True)
class Critique:
    scores: Mapping[str, int]
    scales: Mapping[str, int]
    findings: tuple[Finding, ...]
    """The measured ones, and then the critic's own."""
    passed: bool
    summary: str = ""
    is_inherited: bool = False
    """Whether it was made of an earlier iteration, from which this one does not differ."""
    bugs: tuple[Bug, ...] = ()
    revision: str = ""
    """The reply that makes the next version, if the critic has already given it."""


def critique_schema(
    rubric: Rubric, max_findings: int, code: str = "", *, asked: str = ""
) -> Schema:
    """Where a quote from that code may not settle the place, a finding names its function.

    It has names and bugs only if the prompt that is `asked` speaks of them.
    """
    scores: dict[str, Schema] = {
        name: {"type": "integer", "enum": [*range(1, aspect.scale + 1)]}
        for name, aspect in rubric.aspects.items()
    }
    aspect = {"type": "string", "enum": list(rubric.aspects)}
    names = functions_sharing_lines(code)
    where = {"function": {"type": "string", "enum": [*names, "none"]}} if names else {}
    finding = object_schema(
        {**where, "quote": TEXT, "aspect": aspect, "problem": TEXT, "fix": TEXT}
    )
    bug = object_schema({**where, **dict.fromkeys(("quote", "problem", "call", "raises"), TEXT)})
    others: dict[str, Schema] = {
        "names": {"type": "array", "items": object_schema({"old": TEXT, "new": TEXT})},
        "bugs": {"type": "array", "maxItems": _MOST_BUGS, "items": bug},
    }
    return object_schema(
        {
            "summary": TEXT,
            "scores": object_schema(scores),
            "verdict": {"type": "string", "enum": ["PASS", "REVISE"]},
            "findings": {"type": "array", "maxItems": max_findings, "items": finding},
        }
        | {key: schema for key, schema in others.items() if f'"{key}"' in asked}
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
    own: list[Finding] = []
    for at, item in enumerate(listed):
        if item not in listed[:at] and (finding := _finding(item, rubric, text, own)):
            own.append(finding)
    named = [*_with_names(measured, reply.get("names"))]
    # One that only lists several of those names says nothing more.
    renamed = [f"`{e.variable[1]}`" for e in named if e.variable and e not in measured]
    own = [each for each in own if sum(name in each.problem for name in renamed) < 2]
    return Critique(
        scores={aspect: round(scores[aspect]) for aspect in rubric.aspects},
        scales=scales,
        findings=(*named, *dict.fromkeys(own)),
        passed=verdict == "PASS",
        summary=_words(reply.get("summary")),
        bugs=_bugs(reply.get("bugs"), text),
        revision=_code_after(answer),
    )


def _code_after(answer: str) -> str:
    """A fence at the start of a line cannot be within JSON."""
    opening = re.search(r"(?m)^```+py", answer)
    return answer[opening.start() :] if opening and '"scores"' in answer[: opening.start()] else ""


def _with_names(measured: Sequence[Finding], listed: Any) -> Iterator[Finding]:
    """A measure can only suspect a name. The critic gives a better one, or lets it stand."""
    items = (each for each in listed if isinstance(each, dict)) if isinstance(listed, list) else ()
    names = {_words(e.get("old")).rpartition(".")[2]: _words(e.get("new")) for e in items}
    for each in measured:
        name = names.get(each.variable[1]) if each.variable else None
        if not (name and name.isidentifier()):
            yield each
        elif each.variable and name != each.variable[1]:
            yield replace(each, fix=f"Name it `{name}`.")


def _bugs(listed: Any, text: str) -> tuple[Bug, ...]:
    bugs = []
    for item in (e for e in (listed if isinstance(listed, list) else ()) if isinstance(e, dict)):
        quote, problem, within, raises = (
            _words(item.get(each)) for each in ("quote", "problem", "function", "raises")
        )
        if problem and (span := meant(quote, text, within, problem, (), 0)):
            call = item.get("call") if isinstance(item.get("call"), str) else ""
            call = printable(str(call).encode(errors="replace").decode().strip())
            finding = Finding(BUG, span, problem, "", span.of(text), measured=False)
            bugs.append(Bug(finding, call if len(call) <= _LONGEST_CALL else "", raises))
    return tuple(dict.fromkeys(bugs))[:_MOST_BUGS]


def _finding(item: Any, rubric: Rubric, text: str, earlier: Sequence[Finding]) -> Finding | None:
    aspects = {name.lower(): name for name in rubric.aspects}
    if not (isinstance(item, dict) and (aspect := aspects.get(_words(item.get("aspect")).lower()))):
        return None
    problem, fix, within = (_words(item.get(each)) for each in ("problem", "fix", "function"))
    taken = [each.span for each in earlier if each.aspect == aspect]
    after = earlier[-1].span.start if earlier else 0
    span = meant(_words(item.get("quote")), text, within, f"{problem} {fix}", taken, after)
    if not (span and fix):
        return None
    return Finding(aspect, span, problem, fix, span.of(text), measured=False)


def _words(value: Any) -> str:
    if not isinstance(value, str):
        return ""
    return printable(" ".join(value.encode(errors="replace").decode().split()))[:_LONGEST_TEXT]
