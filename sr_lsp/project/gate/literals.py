"""Credentials that are written in source: hidden on the way out, and put back on the way in."""

import ast
import contextlib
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
        self._pattern: re.Pattern[str] | None = None

    def learn(self, text: str) -> None:
        for literal in credentials_in(PLACEHOLDER.sub("<>", text)):
            self.add(literal)

    def add(self, literal: str) -> None:
        if literal in self.spellings:
            return
        value = _value_of(literal)
        for each in (literal, json.dumps(literal)[1:-1], value, repr(value)[1:-1]):
            self.spellings.setdefault(each, literal)
        self._pattern = None

    def hidden(self, text: str) -> str:
        if not self.spellings:
            return text
        if not self._pattern:
            longest_first = sorted(self.spellings, key=len, reverse=True)
            self._pattern = re.compile("|".join([PLACEHOLDER.pattern, *map(_where, longest_first)]))
        text = self._pattern.sub(lambda match: self._for(match[0]), text)
        for spelling in self.spellings:
            text = self._without_start_of(spelling, text)
        return text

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
