"""Whether a string is a word, in English or in another language that people name things in.

The word lists are pyspellchecker's. They take seconds to load, so they are merged once into a
sorted file in the user's cache, and looked up there by bisection.
"""

import contextlib
import gzip
import json
import tempfile
import unicodedata
from functools import cache
from importlib import util
from pathlib import Path

import platformdirs

_OTHER_LANGUAGES = ("de", "es", "fr", "it", "nl", "pt")
_NEVER_SEEN = 50
"""The frequency that the lists give to a word that their corpus does not hold."""


def is_english(word: str) -> bool:
    return _listed(f"{word}\ten")


def is_word(word: str) -> bool:
    return is_english(word) or _listed(f"{_unaccented(word)}\t")


def _listed(entry: str) -> bool:
    index, wanted = _index(), entry.encode()
    low, high = 0, len(index)
    while low < high:
        start = index.rfind(b"\n", 0, (low + high) // 2) + 1
        end = index.index(b"\n", start)
        if index[start:end] == wanted:
            return True
        low, high = (end + 1, high) if index[start:end] < wanted else (low, start)
    return False


@cache
def _index() -> bytes:
    path = platformdirs.user_cache_path("sr-lsp") / "words-1.txt"
    with contextlib.suppress(OSError):
        if (saved := path.read_bytes()).endswith(b"\n"):
            return saved
    index = _build()
    with contextlib.suppress(OSError):  # A cache that cannot be written only costs time.
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            staged = Path(folder, path.name)
            staged.write_bytes(index)
            staged.replace(path)
    return index


def _build() -> bytes:
    entries = {f"{word}\ten" for word in _frequencies("en")}
    for language in _OTHER_LANGUAGES:
        for word, frequency in _frequencies(language).items():
            # Nearly any three letters are a word somewhere, so short words must be common.
            if len(word) > 4 or (len(word) > 2 and frequency > _NEVER_SEEN * 40):
                entries.add(f"{_unaccented(word)}\t")
    return b"".join(entry + b"\n" for entry in sorted(each.encode() for each in entries))


def _frequencies(language: str) -> dict[str, int]:
    package = util.find_spec("spellchecker")
    assert package and package.origin
    packed = Path(package.origin).with_name("resources") / f"{language}.json.gz"
    frequencies: dict[str, int] = json.loads(gzip.decompress(packed.read_bytes()))
    return frequencies


def _unaccented(word: str) -> str:
    if word.isascii():
        return word
    letters = unicodedata.normalize("NFKD", word.replace("ß", "ss"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
