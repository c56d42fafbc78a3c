"""Where operations that agree on most values are documented to part.

An edge is made from a value that is already in an input. A text edge has `{}` where that value
goes, and a tuple holds values for places that follow one another.
"""

import datetime
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sr_lsp.base.text import word_set
from sr_lsp.sandbox.worker.protocol import Recipe

_INT_DIGITS, _FRAMES = 4300, 1200
URLS = (
    "https://example.invalid/a/b",
    "https://example.invalid/a/?q=1&q=2&r=&s=a+b%20c#top",
    "http://Name@EXAMPLE.invalid:8080",
)


@dataclass(frozen=True, eq=False)
class Family:
    kind: str
    operations: frozenset[str]
    edges: tuple[Any, ...]
    is_costly: bool = False
    """Code may take long over such a value, so it is tried last, and only for its operations."""


def _family(kind: str, operations: str, *edges: Any, is_costly: bool = False) -> Family:
    return Family(kind, word_set(operations), edges, is_costly)


def _digits(make: Callable[[str], str]) -> Callable[[str], str]:
    """In place of the first number in a text, or of a text that has none."""
    return lambda text: re.sub(r"[0-9]+|\A[^0-9]*\Z", lambda e: make(e[0]), text, count=1)


def _as(kind: str, *texts: Any) -> list[Recipe]:
    return [{"t": kind, "as": each} for each in texts]


def _at(moment: str) -> Callable[[Recipe], Recipe]:
    """In the zone that the value has."""

    def moved(recipe: Recipe) -> Recipe:
        zone = datetime.datetime.fromisoformat(recipe["as"]).tzinfo
        return recipe | {"as": str(datetime.datetime.fromisoformat(moment).replace(tzinfo=zone))}

    return moved


def _in_new_york(*fields: int) -> Recipe:
    zone = {"t": "object", "of": "zoneinfo:ZoneInfo", "init": {"key": "America/New_York"}, "v": {}}
    init = dict(zip(("year", "month", "day", "hour"), fields, strict=True)) | {"tzinfo": zone}
    return {"t": "object", "of": "datetime:datetime", "init": init, "v": {}}


def _path(text: str) -> Callable[[Recipe], Recipe]:
    path = {"t": "object", "of": "pathlib:Path", "init": {"0": text}, "v": {}}
    return lambda file: path if file["path"] else text


_PATH_PARTS = """path Path PurePath basename dirname splitext suffix stem parent normpath abspath
    resolve relpath relative_to with_suffix joinpath fnmatch glob"""
_PATHS = (
    "{}a/",
    "./{}",
    "a/../{}b",
    "a//{}",
    "/no-such-folder/{}",
    ".{}a",
    "{}a.tar.gz",
    "{}a.TXT",
)
_PATTERNS = "compile match fullmatch search sub findall finditer"
_ROUNDING = "round quantize floor ceil trunc int Decimal format FormattedValue Mod FloorDiv"
_CALENDAR = "replace year month day strftime isocalendar isoformat weekday timedelta"
_DAYS = ("2024-02-29", "2023-01-31", "2024-12-30", "2021-01-03", "2023-12-31")
FAMILIES = (
    _family(
        "str",
        f"""lower upper casefold title capitalize capwords swapcase islower isupper istitle isalpha
        isalnum isascii isidentifier translate maketrans ascii_letters ascii_lowercase
        ascii_uppercase IGNORECASE ord {_PATTERNS}""",
        *("É{}", "{}é", "{}ß", "İ{}", "{}ΑΣ", "ǆ{}", "{}\u017f", "日本", "it's a-b_c 1st McX"),
        ("straße", "STRASSE"),
        ("É", "é"),
    ),
    _family(
        "str",
        "normalize encode len ord category combining east_asian_width isprintable repr dumps quote",
        *("{}e\u0301", "\u200d", "{}\u200d", "\ufe0f{}", "👩\u200d💻", "ﬁ{}", "\ufeff{}", "{}\x1b"),
        ("é", "e\u0301"),
    ),
    _family(
        "str",
        f"isdigit isdecimal isnumeric isalnum digits int float Decimal zfill {_PATTERNS}",
        *(_digits(e.format) for e in ("٣", "²", "½", "00{}", "+1", "-1", "1_0", " 1 ", "1e3")),
        *("nan", "inf", "1.", "9007199254740993"),
    ),
    _family(
        "str",
        f"""split rsplit splitlines strip lstrip rstrip isspace whitespace partition readlines
        replace endswith expandtabs {_PATTERNS}""",
        *("{}\n", "{}\r\n", "{}\ra", "{}\x0ca", "{}\u2028a", "\xa0{}\xa0", "\t{}  a ", "{}\n\n"),
        ("a\r", "\nb"),
    ),
    _family(
        "str",
        "escape quote quote_plus urlencode dumps repr format Mod writer reader join Template",
        *("{}'", '"{}"', "{}\\1", "{}%s", "{}{0}", "{} a+b/~", "{},a", "<{}&amp;"),
    ),
    _family("str", _PATH_PARTS, *_PATHS, ("a/b", "a/bc")),
    _family("file", _PATH_PARTS, *(_path(each.format("a")) for each in _PATHS)),
    _family("str", "urlparse urlsplit urljoin parse_qs parse_qsl unquote netloc hostname", *URLS),
    _family("str", "loads JSONDecodeError", "null", "[null]", '{"a": null}', "NaN", "1.0"),
    _family("str", "fromisoformat strptime", "2024-02-29", "2024-2-9", "2024-02-29T23:30:00Z"),
    _family(
        "str",
        "int float Decimal",
        _digits(lambda _: "1" * (_INT_DIGITS + 1)),
        is_costly=True,
    ),
    _family(
        "bytes",
        "decode str hex b64encode urlsafe_b64encode from_bytes",
        *("{}\xff", "\xef\xbb\xbf{}", "{}\xc3\x89", "\0{}\0", "\xfb\xff\xfe", ("a\xc3", "\xa9b")),
    ),
    _family(
        "bytes",
        "split splitlines strip rstrip replace endswith partition find",
        *("{}\r\n", "{}\r", "{}\n\n", "{}\x0ca", ("a\r", "\nb"), ("a\r", "", "\n")),
    ),
    _family("int", "Is IsNot id", (257, 257), (-6, -6)),
    _family("int", f"Div {_ROUNDING}", -1, -7, 5, 25, 250),
    _family(
        "int",
        "Div float sqrt log log2 log10 pow Pow fsum mean isclose",
        *(2**53 + 1, 10**15 - 1, 1000, (2**27 + 1) ** 2 - 1),
        is_costly=True,
    ),
    _family("int", "BitAnd RShift LShift to_bytes pack", 255, 256, 2**31, 2**32, is_costly=True),
    _family("float", _ROUNDING, 0.5, 2.5, -0.5, -1.5, 0.125, 1.005, 2.675, 0.49999999999999994),
    _family("float", "copysign abs USub str repr format FormattedValue", -0.0, 1e-7, 1234567.5),
    _family("float", "isnan isinf isfinite inf", math.inf, -math.inf, 1e16, is_costly=True),
    _family(
        "decimal",
        f"float str normalize Mult Div {_ROUNDING}",
        *_as("decimal", "0.005", "0.125", "2.675", "-0.125", "2.5", "-0.00", "1.10", "1E+2"),
        *_as("decimal", "-7", "9007199254740993.01"),
    ),
    _family(
        "timedelta",
        "days seconds microseconds total_seconds",
        *_as("timedelta", 0.5, -1, 86399, 86400, 129600),
    ),
    _family("date", _CALENDAR, *_as("date", *_DAYS)),
    _family(
        "datetime",
        f"days seconds total_seconds date timestamp {_CALENDAR}",
        *(_at(f"{day} 12:00") for day in _DAYS),
        *map(_at, ("2024-06-30 23:59:59.999999", "2024-07-01 00:00", "1969-12-31 23:59:59.5")),
    ),
    _family(
        "datetime",
        "astimezone tzinfo utcoffset timezone utc UTC ZoneInfo timestamp replace date isoformat",
        tuple(_as("datetime", "2024-01-01 00:30:00+05:30", "2023-12-31 19:00:00+00:00")),
        tuple(_as("datetime", "2024-06-30 23:30:00-08:00", "2024-07-01 07:00:00+00:00")),
        (_in_new_york(2024, 3, 9, 12), _in_new_york(2024, 3, 10, 12)),
        *map(_at, ("2024-03-10 02:30", "2024-11-03 01:30")),
    ),
    _family("str", "recursion", lambda e: e[:1] * _FRAMES, lambda e: e * _FRAMES, is_costly=True),
    _family("list", "recursion", lambda e: e | {"v": e["v"][:1] * _FRAMES}, is_costly=True),
)
