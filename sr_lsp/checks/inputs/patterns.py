"""Text that a regular expression in the code is likely to match."""

import importlib
import re
from random import Random
from typing import Any

_PARSER: Any = importlib.import_module("re._parser")
_CATEGORIES = {"CATEGORY_DIGIT": "0159", "CATEGORY_SPACE": " ", "CATEGORY_NOT_WORD": "-"}


def matching(pattern: str, rng: Random) -> str:
    """Empty for text that only looks like a pattern."""
    flags = re.VERBOSE if "\n " in pattern else 0
    try:
        return _sample(_PARSER.parse(pattern, flags), rng)[:200]
    except (re.error, RecursionError, OverflowError):
        return ""


def _sample(parts: Any, rng: Random) -> str:
    return "".join(_part(str(operation), argument, rng) for operation, argument in parts)


def _part(operation: str, argument: Any, rng: Random) -> str:
    match operation:
        case "LITERAL":
            return chr(argument)
        case "RANGE":
            return chr(rng.randint(argument[0], min(argument[1], argument[0] + 25)))
        case "CATEGORY":
            return rng.choice(_CATEGORIES.get(str(argument), "abZ"))
        case "IN" if str(argument[0][0]) != "NEGATE":
            return _sample([rng.choice(argument)], rng)
        case "IN" | "ANY" | "NOT_LITERAL":
            return rng.choice("abZ1")
        case "BRANCH":
            return _sample(rng.choice(argument[1]), rng)
        case "SUBPATTERN":
            return _sample(argument[3], rng)
        case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
            least, most, body = argument
            times = min(rng.randint(least, min(most, least + 2)), 40)
            return "".join(_sample(body, rng) for _ in range(times))
    return ""
