"""Where the text in a run's results came from: the project's source, or something private."""

import builtins
import contextlib
import io
import json
import keyword
import pickletools
import re
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

from sr_lsp.project.gate.credentials import LITERAL

WORD = re.compile(r"[^\W_]+")
_PARTS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_SETTING = re.compile(r"(?m)[=:][ \t]*([^\n]{4,300})$|^([^\n=:#][^\n=:]{3,299})$")
_SHORT_NUMBER = re.compile(r"\d{1,3}[,;]")
"""As a row of a list has it. It is no secret, and our lists of lines look the same."""
RECORDED = ".call"
_MOST_BYTES = 2**20
_PIECE = 4
"""Characters in a row. Fewer match by chance."""
_PYTHON = "true false none nonetype nan inf datetime timedelta tzinfo utc decimal uuid posixpath"
_PYTHON += " subscriptable iterable unhashable hashable operand tuple codec"


class Origins:
    def __init__(self, is_english: Callable[[str], bool]) -> None:
        self._is_english = is_english
        self.values: dict[str, None] = {}
        """The private ones, as far as they can be told apart."""
        self.is_exposed = False
        """Whether a run could have used something private, whatever its input."""
        self._public: list[str] = []
        self._words = {*_PYTHON.split(), *map(str.lower, (*dir(builtins), *keyword.kwlist))}
        self._private = self._squeezed = ""
        self._of_values: set[str] = set()

    @property
    def has_private(self) -> bool:
        return bool(self._private or self.values)

    def add_public(self, text: str) -> None:
        self._public.append(text := text.lower())
        pieces = " ".join(set(text.split()))
        escaped = " ".join(each for each in pieces.split() if "\\" in each)
        self._words.update(WORD.findall(pieces), WORD.findall(re.sub(r"\\[nrt]", " ", escaped)))

    def add_private(self, text: str, values: Iterable[str], *, is_bulk: bool = False) -> None:
        """Data in bulk has most words somewhere, and must not take them out of our sentences."""
        self._private += f"\n{text.lower()}"
        self._squeezed += f"\n{''.join(WORD.findall(text.lower()))}"
        values = [e for e in values if len(e) >= _PIECE and not _SHORT_NUMBER.fullmatch(e)]
        self.values |= dict.fromkeys(values)
        self._of_values.update(() if is_bulk else WORD.findall(" ".join(values).lower()))

    def is_in_source(self, text: str) -> bool:
        text = text.lower()
        return text in self._words or any(text in each for each in self._public)

    def is_traced(self, word: str) -> bool:
        return word.lower() in self._words

    def is_all_traced(self, text: str) -> bool:
        """A short number is too little to be a secret."""
        return all(self.is_traced(e) or (e.isdigit() and len(e) < 4) for e in WORD.findall(text))

    def is_ours(self, word: str) -> bool:
        """A word of our own sentences, unless it is long enough to give a private value away."""
        word = word.lower()
        return word in own_words() and not (len(word) > _PIECE and word in self._of_values)

    def is_private(self, word: str) -> bool:
        return word.lower() in self._private

    def resembles_private(self, word: str) -> bool:
        """It may have been sliced, turned round, or changed here and there."""
        word = word.lower()
        is_long_number = word.isdigit() and len(word) > _PIECE
        pieces = _windows(word, _PIECE + 1 if is_long_number else _PIECE)
        return any(each in self._private or each[::-1] in self._private for each in pieces)

    def is_spelled_by(self, words: list[str]) -> bool:
        """One character at a time, as itself or as its code."""
        spellings = ["".join(words)]
        for base in (10, 16):
            codes = (int(e, base) if _is_number(e, base) else 0 for e in words)
            spellings.append("".join(map(chr, codes)))
        squeezed = ("".join(WORD.findall(each.lower())) for each in spellings)
        return any(piece in self._squeezed for each in squeezed for piece in _windows(each, 6))

    def is_plain_prose(self, word: str) -> bool:
        """Such as an error's name and message have."""
        parts = [each.lower() for each in _PARTS.findall(word)]
        is_known = all(len(e) > 1 and self._is_known(e) for e in parts)
        is_error = re.fullmatch(r"(?:[A-Z]+[a-z]{2,})+(?:Error|Exception)", word)
        return bool((parts and word.isascii() and is_known) or is_error)

    def _is_known(self, word: str) -> bool:
        is_of_code = word in self._words or word in own_words() or word in sys.stdlib_module_names
        return is_of_code or self._is_english(word)


@cache
def own_words() -> frozenset[str]:
    """Those of our own messages and of the inputs that we make up."""
    home = Path(__file__).parents[2]
    paths = (e for name in ("checks", "sandbox", "timing") for e in (home / name).rglob("*.py"))
    literals = (each["body"] for e in paths for each in LITERAL.finditer(e.read_text("utf-8")))
    return frozenset(WORD.findall(" ".join(literals).lower()))


def content_of(path: Path) -> str | None:
    """Its start, or a folder's names. None if there is nothing there."""
    with contextlib.suppress(OSError, ValueError):
        if stat.S_ISDIR(mode := path.stat().st_mode):
            return "\n".join(each.name for each in path.iterdir())
        if not stat.S_ISREG(mode):
            return ""
        with path.open("rb") as file:
            if path.suffix == RECORDED:
                return "\n".join(dict.fromkeys(_recorded_values(file)))
            return file.read(_MOST_BYTES).decode(errors="replace")
    return None


def _recorded_values(file: io.BufferedReader) -> Iterator[str]:
    """The texts and numbers in a recorded call, which is read and not loaded."""
    with contextlib.suppress(ValueError):
        while file.peek(1):
            for step, value, _ in pickletools.genops(file):
                if step.stack_after and step.stack_after[0].name not in ("any", "mark"):
                    text = value.decode(errors="replace") if type(value) is bytes else value
                    yield json.dumps(text, ensure_ascii=False) if type(text) is str else str(text)


def values_in(content: str) -> Iterator[str]:
    """Whatever the format: what is in quotes, what follows a name, and lines on their own."""
    yield from (each["body"] for each in LITERAL.finditer(content))
    for match in _SETTING.finditer(content):
        if not re.search("[\"']", value := (match[1] or match[2]).strip()):
            yield value


def _windows(text: str, size: int) -> Iterator[str]:
    return (text[at : at + size] for at in range(len(text) - size + 1))


def _is_number(word: str, base: int) -> bool:
    return bool(re.fullmatch("[0-9]{1,3}" if base == 10 else "[0-9a-fA-F]{2}", word))
