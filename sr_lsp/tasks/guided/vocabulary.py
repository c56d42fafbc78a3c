"""The word lists and pattern tables of `vocabulary.toml`."""

import re
from pathlib import Path

from sr_lsp.base.text import word_set
from sr_lsp.config.tables import read_toml

_DATA = read_toml(Path(__file__).with_suffix(".toml"))
WORDS = {name: word_set(words) for name, words in _DATA["words"].items()}
PATTERNS: dict[str, re.Pattern[str]] = {
    name: re.compile(pattern) for name, pattern in _DATA["patterns"].items()
}
SHAPES: dict[str, list[str]] = {
    word: shapes for words, shapes in _DATA["shapes"].items() for word in words.split()
}
