"""Which place a model's quote means."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sr_lsp.base.finding import Finding
from sr_lsp.base.text import Span, differences, split_lines

_WORD = re.compile(r"\w+")
_DEFINITION = re.compile(r"(?m)^([ \t]*)(?:async[ \t]+)?(def|class)[ \t]+(\w+)")


def locate(quote: str, text: str) -> Span | None:
    """Where the text has the quote, whatever the spacing. A whole line beats part of one."""
    return max(_places(quote, text), key=lambda each: _is_whole_line(each, text), default=None)


def meant(
    quote: str, text: str, function: str, said: str, taken: Sequence[Span], after: int
) -> Span | None:
    """Of several places, the one that the rest of a finding points to.

    Failing that, a critic does not fault one place twice, and reads from top to bottom.
    """
    places, words = _places(quote, text), set(_WORD.findall(said)) - set(_WORD.findall(quote))
    definitions = [*_definitions(text)] if len(places) > 1 else []
    # Only what is written as code: prose shares words with any function.
    code = words & {*_WORD.findall(" ".join(re.findall(r"`[^`]*`|\w*_\w*|\w+\(", said)))}

    def rank(place: Span) -> tuple[int, ...]:
        around = [(name, span) for name, span in definitions if span.contains(place)]
        inner, body = around[-1] if around else ("none", place)
        return (
            f".{inner}".endswith(f".{function}"),
            sum(name.rpartition(".")[2] in words for name, _ in around),
            len(code.intersection(_WORD.findall(body.of(text)))),
            place not in taken,
            _is_whole_line(place, text),
            place.start >= after,
        )

    return max(places, key=rank, default=None)


def relocated(finding: Finding, about: str, text: str) -> Span | None:
    """Where another version of the text that a finding is about has that same place."""
    if about == text:
        return finding.span
    start, changes = finding.span.start, differences(about, text)
    near = start + sum(each.growth for each in changes if each.span.end <= start)
    owner, definitions = _owner(finding.span, [*_definitions(about)]), [*_definitions(text)]
    places = _places(finding.quote, text)
    # A function that is new may have taken its lines from any other.
    if any(name == owner for name, _ in definitions):
        places = [each for each in places if _owner(each, definitions) == owner]
    return min(places, key=lambda each: abs(each.start - near), default=None)


def functions_sharing_lines(text: str) -> list[str]:
    """The names of all its definitions, if there are several and some line occurs twice."""
    names = [*dict.fromkeys(name for name, _ in _definitions(text))]
    counts = Counter(each.strip() for each in split_lines(text) if _WORD.search(each))
    return names if len(names) > 1 and max(counts.values()) > 1 else []


def with_reasons(findings: Sequence[Finding], text: str) -> list[Finding]:
    """A measure knows where an unclear name is, and the critic why. One finding says both."""
    told, definitions = dict(enumerate(findings)), [*_definitions(text)]
    for at, measured in ((at, each) for at, each in enumerate(findings) if each.variable):
        for other, own in enumerate(findings):
            if (
                not own.measured
                and own.aspect == measured.aspect
                and own.is_about(measured.quote)
                and _owner(own.span, definitions) == _owner(measured.span, definitions)
            ):
                told[at] = replace(measured, problem=own.problem, fix=own.fix)
                told.pop(other, None)
                break
    return [*told.values()]


def _places(quote: str, text: str) -> list[Span]:
    tokens = re.findall(r"\w+|\S", quote.strip().strip("`"))
    if not tokens:
        return []
    pattern = r"\s*".join(rf"{each}\b" if _WORD.match(each) else re.escape(each) for each in tokens)
    boundary = r"\b" if _WORD.match(tokens[0]) else ""
    return [Span(*each.span()) for each in re.finditer(boundary + pattern, text)]


def _is_whole_line(span: Span, text: str) -> bool:
    start, end = text.rfind("\n", 0, span.start) + 1, text.find("\n", span.end)
    return not (text[start : span.start] + text[span.end : end if end >= 0 else None]).strip()


def _definitions(text: str) -> Iterator[tuple[str, Span]]:
    """By indentation, since the text may be a part of a file. The outer ones come first."""
    outer: list[tuple[str, Span]] = []
    for each in _DEFINITION.finditer(text):
        below = re.compile(rf"\n[ \t]{{0,{len(each[1])}}}[^\s#)\]]").search(text, each.end())
        span = Span(each.start(), below.start() if below else len(text))
        outer = [(name, whole) for name, whole in outer if whole.contains(span)]
        outer.append((f"{outer[-1][0]}.{each[3]}" if outer else each[3], span))
        yield outer[-1]


def _owner(place: Span, definitions: Sequence[tuple[str, Span]]) -> str:
    return next((name for name, span in reversed(definitions) if span.contains(place)), "")
