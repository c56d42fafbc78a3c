"""Read TOML into dataclasses. A mistake gets its file, its key and the nearest valid name.

The language server reads these at its start, where pydantic or cattrs would cost time and memory.
"""

import dataclasses
import difflib
import json
import math
import re
import tomllib
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from sr_lsp.base.errors import InputError
from sr_lsp.base.text import unix_newlines

T = TypeVar("T")
_DESCRIPTIONS = {str: "text", int: "a whole number", float: "a number", bool: "true or false"}


@dataclasses.dataclass(frozen=True)
class Within:
    """The range of a number, for use in `Annotated`."""

    low: float
    high: float = math.inf

    def require(self, number: float, where: str) -> float:
        if not self.low <= number <= self.high:
            span = (
                f"from {self.low} to {self.high}"
                if self.high < math.inf
                else f"at least {self.low}"
            )
            raise InputError(f"{where} must be {span}.")
        return number


def read_toml(path: Path) -> dict[str, Any]:
    return parse_toml(path, _bytes_of(path))


def parse_toml(path: Path, data: bytes) -> dict[str, Any]:
    text = _text_of(path, data)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        # A character that came with a paste looks like a right one.
        place = re.search(r"line (\d+), column (\d+)", str(error))
        met = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1] if place else ""
        name = "" if met.isascii() else unicodedata.name(met, "").lower()
        cure = f"Replace the {name} there." if name else "Correct it."
        raise InputError(f"{path} is not valid TOML: {error}. {cure}") from error


def read_json(path: Path) -> Any:
    """None for an empty file."""
    text = _text_of(path, _bytes_of(path))
    try:
        return json.loads(text) if text.strip() else None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}. Correct or delete it.") from error


def json_lines(
    path: Path, *, may_be_cut: Literal["nowhere", "at the end", "anywhere"] = "nowhere"
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line number. A line that an interrupt cut short is passed over."""
    lines = _text_of(path, _bytes_of(path)).split("\n")
    for number, line in enumerate(lines, 1):
        is_excused = may_be_cut == "anywhere" or (may_be_cut, number) == ("at the end", len(lines))
        try:
            if isinstance(record := json.loads(line), dict):
                yield number, record
                continue
            cause = "a single value"
        except json.JSONDecodeError as error:
            cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        except (ValueError, RecursionError):
            cause = "a value is too large or too deep"
        if line.strip() and not is_excused:
            cause = "a list" if line.lstrip().startswith("[") else cause
            raise InputError(
                f"{path}:{number} is not a JSON object ({cause}). Put one on each line."
            )


def require_format(version: object, known: int, path: Path, kind: str) -> None:
    if version != known or isinstance(version, bool):
        is_newer = isinstance(version, int) and version > known
        cure = "Upgrade sr-lsp." if is_newer else f"Give it the version {known}, with no quotes."
        raise InputError(f"{path} is not in {kind} format {known}. {cure}")


def _bytes_of(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def _text_of(path: Path, data: bytes) -> str:
    if b"\0" in data[:4]:
        raise InputError(f"{path} is binary, or UTF-16, and not UTF-8. Save it as UTF-8.")
    try:
        return unix_newlines(data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8. Save it as UTF-8.") from error


def keyed(record: Mapping[str, Any], names: Sequence[str], where: str) -> dict[str, Any]:
    """Its values for those names, in any case. A data set may have other keys, but no near miss."""
    plain = {_plain(name): name for name in names}
    found = {name: record[name] for name in names if name in record}
    for key in [each for each in record if each not in names]:
        name = plain.get(_plain(key))
        if name and found.setdefault(name, record[key]) != record[key]:
            raise InputError(f"{where} gives {name} twice, once as {key}. Remove one.")
    for key in (each for each in record if _plain(each) not in plain):
        missing = [name for name in names if name not in found]
        for name in difflib.get_close_matches(_plain(key), missing, n=1, cutoff=0.8):
            raise InputError(f"{where}: unknown key {key}. Did you mean {name}?")
    return {name: value for name, value in found.items() if value is not None}


def _plain(key: str) -> str:
    return re.sub(r"[\s_-]", "", key).casefold()


def section(table: Mapping[str, Any], name: str) -> dict[str, Any]:
    """A table in another tool's settings, whose mistakes are not ours to report."""
    return found if isinstance(found := table.get(name), dict) else {}


def nearest(name: str, valid: Iterable[str]) -> str:
    """The cure for a name that is not among the valid ones."""
    names = sorted(valid)
    close = difflib.get_close_matches(name.lower(), names, n=1)
    return f"Did you mean {close[0]}?" if close else f"Use one of: {', '.join(names)}."


def build(kind: type[T], table: Any, where: str, also: Iterable[str] = ()) -> T:
    """A dataclass from a table whose keys are its fields, spelled with hyphens.

    `also` are keys that the caller has already dealt with, which a misspelling may have meant.
    """
    if not isinstance(table, Mapping):
        raise InputError(f"{where} must be a table.")
    hints = get_type_hints(kind, include_extras=True)
    fields = {field.name.replace("_", "-"): field for field in dataclasses.fields(kind)}  # type: ignore[arg-type]
    for key in table.keys() - fields.keys():
        raise InputError(f"{where}: unknown key {key}. {nearest(key, [*fields, *also])}")
    for key, field in fields.items():
        if key not in table and field.default is field.default_factory is dataclasses.MISSING:
            raise InputError(f"{where}: {key} is missing. Add it.")
    return kind(
        **{
            fields[key].name: checked(hints[fields[key].name], value, f"{where}: {key}")
            for key, value in table.items()
        }
    )


def checked(hint: Any, value: Any, where: str) -> Any:
    """The value as the hinted type."""
    origin, arguments = get_origin(hint), get_args(hint)
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return build(hint, value, where)
    if origin is Annotated:
        return arguments[1].require(checked(arguments[0], value, where), where)
    if type(None) in arguments:
        return checked(arguments[0], value, where)
    if origin is Literal:
        if value not in arguments:
            cure = nearest(str(value), map(str, arguments))
            raise InputError(f"{where} cannot be {value!r}. {cure}")
        return value
    if origin is tuple:
        if not isinstance(value, list | tuple):
            raise InputError(f"{where} must be a list.")
        return tuple(checked(arguments[0], item, where) for item in value)
    if origin is dict:
        if not isinstance(value, Mapping):
            raise InputError(f"{where} must be a table.")
        names = get_args(arguments[0])
        for key in value:
            if names and key not in names:
                raise InputError(f"{where}: unknown key {key}. {nearest(key, names)}")
        return {key: checked(arguments[1], item, f"{where}.{key}") for key, item in value.items()}
    if hint is float and type(value) is int:
        return float(value)
    if type(value) is not hint:
        raise InputError(f"{where} must be {_DESCRIPTIONS[hint]}.")
    return value
