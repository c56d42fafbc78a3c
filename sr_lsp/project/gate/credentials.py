"""Literals in source that look like credentials. The patterns are those of detect-secrets.

It works on any text, since a prompt holds fragments that do not parse. Only the library's patterns
are used, never its verifiers, which would ask each service about the key.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

_SERVICES = """AWSKey AzureStorageKey DiscordBotToken GitHubToken GitLabToken JwtToken Mailchimp
    OpenAI PypiToken SendGrid Slack SquareOAuth Stripe TelegramBotToken TwilioKey"""
"""Those whose keys have a form of their own. The others are known by the name that they get."""
_MORE_NAMES = (
    r"pass_?phrase|(?<![a-z])pass|(?:secret|signing|encryption|hmac|access|license|master)_?key"
    r"|(?:api|auth|access|refresh|bearer|bot)_?token"
)
_VAGUE_NAMES = "key|token|salt|credentials?|authorization|auth|pw"
"""These name much else, such as a key to sort by, so the value has to look the part too."""

LITERAL = re.compile(
    r"""(?P<prefix>\b[bBrRuUfF]{1,2})?(?P<quote>(?P<long>"{3}|'{3})|"|')"""
    r"""(?P<body>(?:\\.|(?!(?P=quote))(?(long)[^\\]|[^\\\n]))*+)(?P=quote)"""
)
_GIVEN = re.compile(
    r"""["']?\]?\s*(?::[ \w.|\[\]]{1,40}?)?[:=!]?=\s*(?:[\w.]*(?:Secret\w*|bytes|str))?\(?\s*"""
    r"""|["']\s*:\s*\(?\s*"""
    r"""|["'](?:,\s*(?:default\s*=\s*)?|\)\s*or\s*)(?P<is_default>)"""
)
_LOOK_UP = re.compile(r"""(?:get|getenv|setdefault|env|config|str)\(\s*["'][\w.-]*\Z""")
_IN_A_SETTING = re.compile(r"(?i)(?:(?:password|pwd|secret|token|api_?key)=|bearer )([^\s;&,'\"]+)")
_TEMPLATE = re.compile(r"\{[\w.]*\}|%(?:\(\w+\))?s(?![^\s\"'@;&/:])|^\$[A-Z_]+$|^<|^(.)\1*$")
_LONG_RUN = re.compile(r"[A-Za-z0-9+/_-]{24,}+=*")
_KEY_LINE = re.compile(r"(?<!\\)[A-Za-z0-9+/]{8,}=*")
_REST_OF_TOKEN = re.compile(r"[\w+/=-]*")
_WORD = re.compile(r"[\w-]+")
_SHORTEST = 4


@dataclass(frozen=True)
class _Patterns:
    names: re.Pattern[str]
    tokens: list[re.Pattern[str]]
    addresses: list[re.Pattern[str]]
    key_headers: list[re.Pattern[str]]
    is_random: Callable[[str], bool]


@lru_cache(maxsize=4096)
def credentials_in(text: str) -> tuple[str, ...]:
    """As the text spells them. One that spans lines comes line by line."""
    found = (*_by_name(text), *_by_form(text))
    lines = (line.strip() for each in found for line in each.splitlines())
    return tuple(dict.fromkeys(each for each in lines if len(each) >= _SHORTEST))


def _by_name(text: str) -> Iterator[str]:
    for name in _names_in(text):
        if not (given := _GIVEN.match(text, name.end())):
            continue
        before = text[max(0, name.start() - 60) : name.end()]
        if given["is_default"] is not None and not _LOOK_UP.search(before):
            continue
        bodies = list(_literals_at(text, given.end(), may_go_on="(" in given[0]))
        if bodies and _suits("".join(bodies), name):
            yield from bodies


def _names_in(text: str) -> Iterator[re.Match[str]]:
    """A name lies within one word. The pattern is slow, so each word meets it only once."""
    names = _patterns().names
    suspects = {*filter(names.search, {*_WORD.findall(text)})}
    for word in _WORD.finditer(text) if suspects else ():
        if word[0] in suspects:
            yield from names.finditer(text, *word.span())


def _literals_at(text: str, start: int, *, may_go_on: bool) -> Iterator[str]:
    while literal := LITERAL.match(text, start):
        if "f" in (literal["prefix"] or "").lower() and "{" in literal["body"]:
            return
        yield literal["body"]
        if not may_go_on:
            return
        rest = text[literal.end() : literal.end() + 80]
        start = literal.end() + len(rest) - len(rest.lstrip())


def _suits(value: str, name: re.Match[str]) -> bool:
    if _TEMPLATE.search(value):
        return False
    if name["vague"]:
        return _is_unwordly(value) and not re.search(r"\s|\\[wdsb]|://", value.strip())
    is_sentence = " " in value and (value[-1] in ".:!? " or name[0].lower() in value.lower())
    # As in `FIELD_PASSWORD = "user_password"`.
    is_a_name = re.fullmatch(r"[A-Za-z_]+", value) and value.lower().endswith(name[0].lower())
    return not (is_sentence or is_a_name)


def _is_unwordly(value: str) -> bool:
    """Not a name that a programmer would give to a field, a header or an entry in a cache."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", value)
    has_digits = re.search(r"\d", value) and re.search("[A-Za-z]", value)
    if len(value) >= 12 and (has_digits or len(words) > len(value) / 3):
        return True
    return bool(has_digits) and len(value) >= 8 and len(words) > 2


def _by_form(text: str) -> Iterator[str]:
    patterns = _patterns()
    for match in (each for pattern in patterns.tokens for each in pattern.finditer(text)):
        rest = _REST_OF_TOKEN.match(text, match.end())
        is_in_quotes = match[0][-1] in "'\""
        yield match[1] if is_in_quotes else match[0] + (rest[0] if rest else "")
    for match in (each for pattern in patterns.addresses for each in pattern.finditer(text)):
        if not _TEMPLATE.search(match[1]) and not patterns.names.fullmatch(match[1]):
            yield match[1]
    for match in (each for pattern in patterns.key_headers for each in pattern.finditer(text)):
        body, end, _ = text[match.end() : match.end() + 8000].partition("-----END")
        yield from filter(_is_unwordly, _KEY_LINE.findall(body.replace("\\n", " ") if end else ""))
    for run in _LONG_RUN.finditer(text):
        # A link to a commit is none, though a part of an address may be one.
        is_in_address = "/" in run[0] and text[run.start() - 1 : run.start()] in (".", "#", "!")
        parts = re.findall(r"[\w-]*[A-Z][\w-]*", run[0]) if is_in_address else [run[0]]
        yield from (each for each in parts if len(each) >= 24 and patterns.is_random(each))
    for line in filter(_IN_A_SETTING.search, text.splitlines()):
        for literal in LITERAL.finditer(line):
            values = _IN_A_SETTING.findall(literal["body"])
            yield from (e for e in values if re.search(r"\d", e) and not re.search(r"[{(%<]", e))


@cache
def _patterns() -> _Patterns:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
    from detect_secrets.filters.heuristic import is_sequential_string
    from detect_secrets.plugins import high_entropy_strings, keyword

    classes: dict[str, Any] = get_mapping_from_secret_type_to_class()
    detectors = {each.__name__: each for each in classes.values()}
    measures = (
        high_entropy_strings.HexHighEntropyString(),
        high_entropy_strings.Base64HighEntropyString(),
    )

    def of(*names: str) -> list[re.Pattern[str]]:
        return [each for name in names for each in detectors[f"{name}Detector"].denylist]

    def is_random(text: str) -> bool:
        measure = next(each for each in measures if set(text) <= set(each.charset))
        is_mixed = len(re.findall(r"\d+", text)) > 2 and not is_sequential_string(text)
        return is_mixed and measure.calculate_shannon_entropy(text) > measure.entropy_limit

    sure = "|".join([*keyword.DENYLIST, _MORE_NAMES]).replace("_?", "[_-]?")
    names = re.compile(rf"(?i)(?:{sure}|(?P<vague>{_VAGUE_NAMES}))(?:_?\d)?\b")
    return _Patterns(names, of(*_SERVICES.split()), of("BasicAuth"), of("PrivateKey"), is_random)
