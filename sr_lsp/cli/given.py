"""What `run` is given: a text, a file of one, or a file of many."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from sr_lsp.base.errors import InputError
from sr_lsp.base.text import unix_newlines
from sr_lsp.project.files import read_bytes

_FILE_NAME = re.compile(
    r"""(?ix) (?!\w+://) (
        [\w~./\\:@+-]* [\w)] \. [a-z]\w{0,7}   # One word with an extension,
      | (\.{0,2}|~|[a-z]:) [/\\] \S+           # a path,
      | .+ \. (txt|jsonl?|csv|tsv)             # or a data file's name with spaces in it.
    )"""
)


def is_batch(given: str | None) -> bool:
    return (given or "").lower().endswith((".jsonl", ".ndjson"))


def text_of(given: str, flag: str) -> str:
    """The text itself, or that of the file which it names."""
    if os.path.exists(given) and (os.sep in given or not os.path.isdir(given)):  # noqa: PTH110, PTH112
        return _decoded(read_bytes(Path(given)), given)
    if len(given) < 256 and _FILE_NAME.fullmatch(given):
        raise InputError(
            f"Cannot read {given}: there is no such file. Check the path that {flag} gives. "
            "If it is the text itself, put it in a file."
        )
    return given.strip()


def standard_input() -> str:
    if sys.stdin.isatty():
        raise InputError("Give the input with --input, or on standard input.")
    return _decoded(sys.stdin.buffer.read(), "The input")


def require_one_input(text: str, given: str | None, fields: Sequence[str]) -> None:
    """Records of the rubric's fields would be refined as one text."""
    names = "|".join(map(re.escape, fields))
    is_json = re.match(r"\s*[\[{]", text) and re.search(rf'(?i)[{{,]\s*"({names})"\s*:', text)
    is_table = (given or "").lower().endswith((".csv", ".tsv"))
    if fields and (is_json or is_table):
        raise InputError(
            f"{given if given and given.strip() != text else 'The input'} holds records, not one "
            "text. Give them with --input in a .jsonl file, one JSON object on each line."
        )


def _decoded(data: bytes, name: str) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not UTF-8. Save it as that.") from error
    if "\0" in text:
        raise InputError(f"{name} holds a NUL, as UTF-16 does. Save it as plain UTF-8.")
    return re.sub(r"\A\s*\n", "", unix_newlines(text)).rstrip()
