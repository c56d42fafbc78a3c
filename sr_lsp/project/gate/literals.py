"""Credentials that are written in source: hidden on the way out, and put back on the way in."""

import ast
import contextlib
import itertools
import json
import re
import warnings

from sr_lsp.base.text import changed_span
from sr_lsp.project.gate.credentials import credentials_in
from sr_lsp.project.gate.placeholders import PLACEHOLDER, Placeholders

_SHORTEST_START = 8
_CUT = re.compile(r"$|\.\.\.|`", re.MULTILINE)


class Literals:
    def __init__(self) -> None:
        self.spellings: dict[str, str] = {}
        """From each way in which a prompt or JSON may spell one, to the source's way."""
        self.placeholders = Placeholders("secret")
        self._by_start: dict[str, list[str]] = {}
        self._starts: re.Pattern[str] | None = None

    def learn(self, text: str) -> None:
        for literal in credentials_in(PLACEHOLDER.sub("<>", text)):
            self.add(literal)

    def add(self, literal: str) -> None:
        if literal in self.spellings:
            return
        value = _value_of(literal)
        for each in (literal, json.dumps(literal)[1:-1], value, repr(value)[1:-1]):
            if each not in self.spellings:
                self.spellings[each] = literal
                self._by_start.setdefault(each[:_SHORTEST_START], []).append(each)
        self._starts = None

    def is_hidden_everywhere(self, literal: str) -> bool:
        return literal in self.spellings and not _is_word(literal)

    def hidden(self, text: str) -> str:
        if not (there := self._starting_in(text)):
            return text
        pattern = "|".join(
            [PLACEHOLDER.pattern, *map(_where, sorted(there, key=len, reverse=True))]
        )
        text = re.sub(pattern, lambda match: self._for(match[0]), text)
        for spelling in there:
            text = self._without_start_of(spelling, text)
        return text

    def _starting_in(self, text: str) -> list[str]:
        """A project may have thousands, counting its checksums, and a file has few of them."""
        if not self.spellings:
            return []
        self._starts = self._starts or re.compile(f"(?={_any_of([*self._by_start])})")
        seen = (text[e.start() : e.start() + _SHORTEST_START] for e in self._starts.finditer(text))
        starts = dict.fromkeys(e[:size] for e in seen for size in range(1, _SHORTEST_START + 1))
        return [each for start in starts for each in self._by_start.get(start, ())]

    def _for(self, found: str) -> str:
        return self.placeholders.of(self.spellings[found]) if found in self.spellings else found

    def _without_start_of(self, spelling: str, text: str) -> str:
        """A quotation that was cut short may end within it."""
        start = len(text)
        while (
            not _is_word(spelling)
            and (start := text.rfind(spelling[:_SHORTEST_START], 0, start)) >= 0
        ):
            end = start + changed_span(spelling, text[start : start + len(spelling)]).start
            if _CUT.match(text, end):
                text = text[:start] + self._for(spelling) + text[end:]
        return text


def _any_of(texts: list[str]) -> str:
    """A pattern in the form of a tree, since a list is tried one by one at each character."""
    if "" in texts:
        return ""
    groups = itertools.groupby(sorted(texts), key=lambda each: each[0])
    ways = [re.escape(first) + _any_of([e[1:] for e in group]) for first, group in groups]
    return ways[0] if len(ways) == 1 else f"(?:{'|'.join(ways)})"


def _is_word(spelling: str) -> bool:
    return len(spelling) < 6 or bool(re.fullmatch(r"[A-Za-z_]{1,15}", spelling))


def _where(spelling: str) -> str:
    """A password such as `admin` may also be a name in the code, which has to stay."""
    text = re.escape(spelling)
    if _is_word(spelling):
        return rf"""(?<=["']){text}(?=\\?["'])|(?<=:){text}(?=@)|(?<=[a-z]=){text}(?=[;&"'])"""
    return text


def _value_of(literal: str) -> str:
    with contextlib.suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
        value = ast.literal_eval(f"'''{literal} '''") if "\\" in literal else None
        if isinstance(value, str) and len(value) > 4:
            return value[:-1]
    return literal
