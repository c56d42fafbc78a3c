"""Read and write a docstring's sections, in the Google, NumPy or Sphinx style, or as prose."""

import contextlib
import re
import textwrap
from collections import Counter
from dataclasses import dataclass
from typing import Literal

Style = Literal["Google", "NumPy", "Sphinx", "prose"]

_HEADS = "Args|Arguments|Parameters|Returns|Yields|Raises"
_SECTIONS: dict[Style, re.Pattern[str]] = {
    "NumPy": re.compile(rf"(?m)^(?:{_HEADS})\n-+\n(?:(?!.+\n-{{3,}}$|>>>).*\n)*"),
    "Google": re.compile(rf"(?m)^(?:{_HEADS}):\n(?:[ \t]+.*\n|\n(?=[ \t]))*"),
    "Sphinx": re.compile(
        r"(?m)^:(?:param|type|returns?|rtype|yields?|raises?)\b.*\n(?:[ \t]+.*\n)*"
    ),
}


@dataclass(frozen=True)
class Entry:
    words: str
    type: str = ""


Entries = dict[str, Entry]
"""By slot: `parameter NAME`, `returns`, `yields` or `raises NAME`."""


def style_of(docstring: str) -> Style:
    return next(
        (name for name, each in _SECTIONS.items() if each.search(f"{docstring}\n")), "prose"
    )


def usual_style(docstrings: list[str]) -> Style:
    """Google's, where there are too few docstrings to show a habit."""
    styles = Counter(style for style in map(style_of, docstrings) if style != "prose")
    return max(styles, key=styles.__getitem__, default="prose" if docstrings[1:] else "Google")


def entries_of(docstring: str) -> Entries | None:
    """None if its sections cannot be read."""
    import docstring_parser as parser

    if (style := style_of(docstring)) == "prose":
        return {}
    read = {"Google": parser.google, "NumPy": parser.numpydoc, "Sphinx": parser.rest}[style]
    with contextlib.suppress(parser.ParseError, IndexError):
        parsed, found = read.parse(docstring), {}
        for each in (e for e in parsed.params if e.args[0] not in ("attribute", "other_param")):
            kind = f"{each.type_name or ''}{', optional' if each.is_optional else ''}"
            for name in each.arg_name.split(","):
                found[f"parameter {name.strip(' *' + chr(92))}"] = Entry(
                    each.description or "", kind
                )
        for result in parsed.many_returns:
            slot = "yields" if result.is_generator else "returns"
            if slot in found:
                return None  # Several named results do not fit one slot.
            found[slot] = Entry(result.description or "", result.type_name or "")
        return found | {f"raises {e.type_name}": Entry(e.description or "") for e in parsed.raises}
    return None


def composed(old: str, summary: str, entries: Entries, style: Style, width: int) -> str:
    """The old docstring with these sections in place of its own. All its other text stays."""
    sections = _SECTIONS.get(style_of(old))
    head, *rest = sections.split(f"{old}\n") if sections else [old]
    if summary:
        head = summary + "".join(head.partition("\n\n")[1:])
    if style == "prose":
        head = _without_sentences_on(entries, head)
    parts = [head, *_sections(entries, style, width), *rest]
    return "\n\n".join(each.strip("\n") for each in parts if each.strip())


def _without_sentences_on(entries: Entries, text: str) -> str:
    """Only from paragraphs that hold nothing but such sentences, as `_entry` writes them."""
    openings = tuple(_opening(*slot.partition(" ")[::2]) for slot in entries)
    summary, *paragraphs = text.rstrip("\n").split("\n\n")
    for at, paragraph in enumerate(paragraphs):
        sentences = re.split(r"\n(?![ \t])", paragraph)
        if all(re.match(r"`\w+`: |Returns |Yields |Raises ", each) for each in sentences):
            paragraphs[at] = "\n".join(e for e in sentences if not e.startswith(openings))
    return "\n\n".join(filter(None, [summary, *paragraphs]))


def _opening(kind: str, name: str) -> str:
    return f"`{name}`: " if kind == "parameter" else f"{kind.capitalize()} {name}".rstrip() + " "


def _in_prose(kind: str, name: str, words: str) -> str:
    """The words, to follow their opening."""
    if kind == "parameter":
        return words
    words = re.sub(rf"(?i)^{kind}? (?:{re.escape(name)} )?", "", words)
    words = re.sub(r"^(?!None|True|False)[A-Z](?=[a-z]*\b)", lambda first: first[0].lower(), words)
    is_clause = kind != "raises" or re.match(r"(?:if|when|on|for|unless)\b", words)
    return words if is_clause else f"for this reason: {words}"


def _sections(entries: Entries, style: Style, width: int) -> list[str]:
    groups: dict[str, list[str]] = {}
    for slot, entry in entries.items():
        kind, _, name = slot.partition(" ")
        groups.setdefault(kind, []).append(_entry(kind, name, entry, style, width))
    if style in ("Sphinx", "prose"):
        return ["\n".join(line for group in groups.values() for line in group)]
    titles = {"parameter": "Args" if style == "Google" else "Parameters"}
    return [
        "\n".join([f"{title}:" if style == "Google" else f"{title}\n{'-' * len(title)}", *lines])
        for kind, lines in groups.items()
        for title in [titles.get(kind, kind.capitalize())]
    ]


def _entry(kind: str, name: str, entry: Entry, style: Style, width: int) -> str:
    words = _in_prose(kind, name, entry.words) if style == "prose" else entry.words

    def wrapped(first: str, later: str) -> str:
        return (
            "\n".join(
                textwrap.fill(
                    line,
                    width,
                    initial_indent=later if at else first,
                    subsequent_indent=later,
                    break_long_words=False,
                )
                for at, line in enumerate(words.split("\n"))
            )
            or first.rstrip()
        )

    if style == "prose":
        return wrapped(_opening(kind, name), "    ")
    if style == "NumPy":
        return (
            f"{' : '.join(filter(None, [name, entry.type])) or 'object'}\n{wrapped('    ', '    ')}"
        )
    if style == "Google":
        label = f"{name} ({entry.type})" if name and entry.type else name or entry.type
        return wrapped(f"    {label}: ", " " * 8) if label else wrapped("    ", "    ")
    line = wrapped(f":{kind.replace('parameter', 'param')} {name}".rstrip() + ": ", "    ")
    return f"{line}\n:{f'type {name}' if name else 'rtype'}: {entry.type}" if entry.type else line
