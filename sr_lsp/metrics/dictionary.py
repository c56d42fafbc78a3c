"""Whether a string is a word, in English or in another language that people name things in.

The word lists are pyspellchecker's. They take seconds to load, so they are merged once into a
sorted file in the user's cache, and looked up there by bisection.
"""

import contextlib
import gzip
import io
import json
import tempfile
import unicodedata
import zlib
from bisect import bisect_left
from collections.abc import Iterable
from functools import cache, lru_cache, reduce
from importlib import util
from pathlib import Path
from typing import BinaryIO

import platformdirs

_OTHER_LANGUAGES = ("de", "es", "fr", "it", "nl", "pt")
_NEVER_SEEN = 50
"""The frequency that the lists give to a word that their corpus does not hold."""


def is_english(word: str) -> bool:
    return _listed(f"{word}\ten")


def is_word(word: str) -> bool:
    return is_english(word) or _listed(f"{_unaccented(word)}\t")


@lru_cache(maxsize=20_000)
def _listed(entry: str) -> bool:
    wanted = f"{entry}\n".encode()
    with _index() as index:

        def line_after(offset: int) -> bytes:
            index.seek(offset)
            index.readline()
            return index.readline() or b"\xff"

        offsets = range(index.seek(0, io.SEEK_END))
        return line_after(bisect_left(offsets, wanted, key=line_after)) == wanted


def _index() -> BinaryIO:
    """It is read in place: in memory, it would be a third of the server's size."""
    path = _path()
    with contextlib.suppress(OSError):
        if _is_intact(path, path.stat().st_mtime_ns):
            return path.open("rb", buffering=256)
    index = _build()
    with contextlib.suppress(OSError):  # A cache that cannot be written only costs time.
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            staged = Path(folder, path.name)
            staged.write_bytes(index)
            staged.replace(path)
        _build.cache_clear()
    return io.BytesIO(index)


@cache
def _path() -> Path:
    return platformdirs.user_cache_path("sr-lsp") / "words-2.txt"


@cache
def _is_intact(path: Path, _modified: int) -> bool:
    with path.open("rb") as index:
        return index.readline(100) == _checksum(iter(lambda: index.read(65536), b""))


def _checksum(chunks: Iterable[bytes]) -> bytes:
    return b"%08x\n" % reduce(lambda so_far, chunk: zlib.crc32(chunk, so_far), chunks, 1)


@cache
def _build() -> bytes:
    entries = {f"{word}\ten" for word in _frequencies("en")}
    for language in _OTHER_LANGUAGES:
        for word, frequency in _frequencies(language).items():
            # Nearly any three letters are a word somewhere, so short words must be common.
            if len(word) > 4 or (len(word) > 2 and frequency > _NEVER_SEEN * 40):
                entries.add(f"{_unaccented(word)}\t")
    lines = b"".join(sorted(f"{each}\n".encode() for each in entries))
    # A search skips the line that it lands in, so the first is free for this.
    return _checksum([lines]) + lines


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
