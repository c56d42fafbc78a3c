"""What stands in for a value. Equal values get one number, so a difference still shows."""

import re
import string

PLACEHOLDER = re.compile(r"<(?:secret|hidden)-\d+: \d+ (?:characters|digits|letters)>")
_CLASSES = {"a-z": string.ascii_lowercase, "A-Z": string.ascii_uppercase, "0-9": string.digits}


class Placeholders:
    """The number is one of order. A digest in its place would let a weak secret be guessed."""

    def __init__(self, label: str) -> None:
        self._label = label
        self._numbers: dict[str, int] = {}
        self._values: dict[int, str] = {}
        # A model may shorten one that it copies.
        self.pattern = re.compile(rf"<{label}-(\d{{1,6}})(?::[^<>\n]{{0,30}})?>")

    def of(self, value: str) -> str:
        number = self._numbers.setdefault(value, len(self._numbers) + 1)
        self._values[number] = value
        kind = "digits" if value.isdigit() else "letters" if value.isalpha() else "characters"
        return f"<{self._label}-{number}: {len(value)} {kind}>"

    def value_of(self, placeholder: str) -> str | None:
        match = self.pattern.fullmatch(placeholder)
        return self._values.get(int(match[1])) if match else None


def shape_pattern(value: str) -> str:
    """A regular expression for text of this length, with these kinds of character."""
    kinds = "".join(name for name, members in _CLASSES.items() if set(value) & set(members))
    if not (value.isascii() and value.isalnum()):
        kinds += r"\W_" if value.isascii() else r"\W\w"
    return f"[{kinds}]{{{len(value)}}}"
