"""What may leave is source that the project does not ignore, and values that we made up.

The gate is told what each run was given and what it read. If any of that was private, a word in
the run's results passes only if it can be traced to the source or to the input. So a value is held
back however the code has cut it up or encoded it.
"""

import json
import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast
from urllib.parse import urlsplit

from sr_lsp.config.settings import Settings
from sr_lsp.project.gate.ledger import Ledger
from sr_lsp.project.gate.origins import WORD, Origins, content_of, own_words, values_in
from sr_lsp.project.gate.placeholders import PLACEHOLDER, Placeholders, shape_pattern

T = TypeVar("T")
_SHORTEST_KEY = 8
"""A stand-in such as "none" is no secret, and taking it out would spoil the text."""
_QUOTED = r"""(?:(?<!\w)|(?<=\bb))(?:'(?:\\.|[^'\\])*+(?:'|$)|"(?:\\.|[^"\\])*+(?:"|$))"""
_WORD = re.compile(rf"{PLACEHOLDER.pattern}|\\[nrt\\]|(?P<word>[^\W_]+(?:[+/]+[^\W_]{{4,}})*=*)")
_FRACTION = re.compile(rf"{PLACEHOLDER.pattern}|(?P<number>\d+\.\d+)")
_SHORT_WORDS = re.compile(r"(?<![^\W_])(?<!-)(?:[^\W_]{1,3}[ ,'\":.-]{1,4}){5,}[^\W_]{1,3}\b")


class Gate:
    def __init__(
        self, settings: Settings | None = None, is_english: Callable[[str], bool] = lambda _: False
    ) -> None:
        """With a dictionary, more of an error's message can pass."""
        self._origins = Origins(is_english)
        self.ledger = Ledger(settings.env if settings else {}, self._origins)
        self._placeholders = Placeholders("hidden")
        for key in _keys_in(settings) if settings else ():
            if len(key) >= _SHORTEST_KEY:
                self.ledger.literals().add(key)

    def data(self, value: T) -> T:
        """A text, or all the texts in some JSON, without the credentials that are written there."""
        literals = self.ledger.literals()
        _mapped(value, literals.learn)
        return cast(T, _mapped(value, literals.hidden))

    def restored(self, text: str, *, is_json: bool = False) -> str:
        """Only what was in the source comes back, so a reply cannot put a key into the code."""
        placeholders, is_source = self.ledger.literals().placeholders, self.ledger.has_source_with

        def literal(match: re.Match[str]) -> str:
            value = placeholders.value_of(match[0])
            if value is None or not is_source(value) or is_source(match[0]):
                return match[0]
            return json.dumps(value)[1:-1] if is_json else value

        return placeholders.pattern.sub(literal, text)

    def given(self, text: str) -> str:
        """An input. We made it up, apart from what it took from private values."""
        origins = self.ledger.origins()

        def passes(word: str, is_quoted: bool) -> bool:
            return (not is_quoted and origins.is_ours(word)) or not origins.resembles_private(word)

        return self._traced(self._without_values(text), passes)

    def observed(self, text: str, given: str = "") -> str:
        """What a run gave or said, perhaps among our own words. `given` is its input."""
        shown, origins = self.given(given), self._origins
        text = self._without_values(self._without_environment(text))
        made_up = PLACEHOLDER.sub(" ", shown).lower()
        is_strict = origins.is_exposed or shown != given

        def passes(word: str, is_quoted: bool) -> bool:
            small = word.lower()
            if len(word) < 3 or small in made_up or small[::-1] in made_up:
                return True
            if not is_quoted and origins.is_ours(word):
                return True
            if not is_strict:
                return not origins.resembles_private(word)
            if word.isdigit():
                return len(word) < 4 or (len(word) == 4 and not origins.is_private(word))
            return not (is_quoted or origins.is_private(word)) and origins.is_plain_prose(word)

        return self._traced(self._without_spelling(text) if is_strict else text, passes)

    def masked(self, text: str) -> str:
        """What was made from the user's data. Only the source's words and the types' names pass."""
        origins = self.ledger.origins()
        counts = {e[1] for e in re.finditer(r"(?:\[|#|\b(?:attempt|item|call) )(\d{1,3})\b", text)}
        text = _FRACTION.sub(self._fraction, self.ledger.literals().hidden(text))

        def passes(word: str, is_quoted: bool) -> bool:
            is_type = re.search(rf"\b{word}\(|: {word}[,)]|raises {word}\b", text)
            is_ours = word in counts or (word.isalpha() and origins.is_ours(word))
            return not is_quoted and (is_ours or bool(is_type and word.isalpha()))

        return self._traced(text, passes, always=True)

    def _fraction(self, match: re.Match[str]) -> str:
        """Its parts may each be in the source, though the whole is not."""
        is_known = not match["number"] or self._origins.is_in_source(match[0])
        return match[0] if is_known else self._placeholders.of(match[0])

    def said(self, text: str, folder: Path) -> str:
        """The output of a command of the user's, which is not watched as a worker is."""
        origins = self.ledger.origins()
        for content in filter(None, map(content_of, sorted(folder.glob(".env*")))):
            origins.add_private(content, values_in(content))
        return self._without_values(self._without_environment(text))

    def pattern_of(self, gated: str) -> str:
        """A regular expression for the text that went in. It has only a hidden part's shape."""

        def shape(placeholder: str) -> str:
            tables = self._placeholders, self.ledger.literals().placeholders
            value = next(filter(None, (each.value_of(placeholder) for each in tables)), None)
            return shape_pattern(value) if value else re.escape(placeholder)

        plain = [re.escape(each).replace("\\ ", " ") for each in PLACEHOLDER.split(gated)]
        shapes = [*map(shape, PLACEHOLDER.findall(gated)), ""]
        return "".join(text + after for text, after in zip(plain, shapes, strict=True))

    def _without_environment(self, text: str) -> str:
        """A place is no secret, and messages have to name the interpreter's."""
        for value in sorted(os.environ.values(), key=len, reverse=True):
            is_there = len(value) >= _SHORTEST_KEY and value in text
            if is_there and not (os.path.lexists(value) or self._origins.is_in_source(value)):
                text = text.replace(value, self._placeholders.of(value))
        return text

    def _without_values(self, text: str) -> str:
        """Whole values, which may be made of words that would each pass."""
        text, origins = self.ledger.literals().hidden(text), self._origins
        small = text.lower()
        there = [each for each in origins.values if each.lower() in small]
        private = [e for e in there if not (origins.is_in_source(e) or _is_prose(e, text))]
        if not private:
            return text
        values = (re.escape(each) for each in sorted(private, key=len, reverse=True))
        pattern = rf"{PLACEHOLDER.pattern}|(?<!\d)(?P<value>{'|'.join(values)})(?![^\W_])"
        return re.sub(pattern, partial(self._hidden, "value"), text, flags=re.IGNORECASE)

    def _without_spelling(self, text: str) -> str:
        def shown(match: re.Match[str]) -> str:
            is_private = self._origins.is_spelled_by(WORD.findall(match[0]))
            return self._placeholders.of(match[0]) if is_private else match[0]

        return _SHORT_WORDS.sub(shown, text)

    def _traced(self, text: str, passes: Callable[[str, bool], bool], always: bool = False) -> str:
        if not (always or self._origins.has_private):
            return text
        quoted = [range(*each.span()) for each in re.finditer(_QUOTED, text)]

        def shown(match: re.Match[str]) -> str:
            start = match.start()
            is_quoted = any(start in each for each in quoted)
            is_fraction = not is_quoted and re.fullmatch(r"\d\.\d", text[start - 2 : start + 1])
            words = WORD.findall(match["word"] or "")
            if is_fraction and not self._origins.is_private(match[0]):
                return match[0]
            if all(self._origins.is_traced(e) or passes(e, is_quoted) for e in words):
                return match[0]
            return self._hidden("word", match)

        return _WORD.sub(shown, text)

    def _hidden(self, group: str, match: re.Match[str]) -> str:
        return self._placeholders.of(match[0]) if match[group] else match[0]


def _keys_in(settings: Settings) -> Iterator[str]:
    yield from filter(None, (settings.api_key, settings.critic_api_key))
    for url in filter(None, (settings.base_url, settings.critic_base_url)):
        yield urlsplit(url).password or ""


def _is_prose(value: str, text: str) -> bool:
    """A setting such as `MODE=test` must not take that word out of our own sentences."""
    return value.lower() in own_words() and not re.search(f"(?i)['\"]{re.escape(value)}", text)


def _mapped(value: Any, change: Callable[[str], object]) -> Any:
    if isinstance(value, dict):
        return {key: _mapped(each, change) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_mapped(each, change) for each in value]
    return change(value) if isinstance(value, str) else value
