"""The names that a small model reaches for when it cannot tell what a variable holds.

A strong model may be right to use these words, so only a guided profile is held to this.
"""

import ast
import re

from sr_lsp.base.text import word_set
from sr_lsp.metrics.names import singular, split_name
from sr_lsp.metrics.roles import is_indexed, places_of, role_of, sources_of
from sr_lsp.metrics.value_types import COLLECTIONS
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.scopes import Binding
from sr_lsp.tasks.guided.fit import LONGEST_NAME

_ACTIONS = re.compile(r"^(calculate|compute|choose|increment|decrement|update|find|get|check)(_|$)")
_SPELLED_OUT = re.compile(r"_(plus|minus|times)_")
_INDEX = re.compile(r"(?<=[\w\]])\[[^\[\]:]*\]")
_OF_ITS_VALUE = [
    # What must be seen in the statements that give the variable its value.
    ("count", r"[-+*/]|[Cc]ount|range|len|sum|input|read|stdin|values|items|\("),
    ("counter", r"[+-]= 1|[+-] 1|[Cc]ount|range|values|items"),
    ("frequency occurrence", r"[+-]= 1|[+-] 1|[Cc]ount|freq|values|items"),
    ("remaining", r" - |-=|%|//|pop|remove|:\]"),
    ("lcm", r"lcm|gcd|\*"),
    ("gcd", r"^[^*]*(gcd|%)[^*]*$"),
    ("distance", r"-|\+|abs|dist|hypot|sqrt|inf|min|max"),
    ("pair", r",|zip|items|combinations|split"),
    ("sorted", r"sort"),
]
_OF_A_PARAMETER = [
    # A parameter gets named after the result that it helps to compute.
    (word, word)
    for word in ("remainder", "product", "quotient")
]
_OF_THE_FILE = [
    # What must be seen somewhere in the file.
    ("point coordinate", r"point|coord|\b[xy]\d?\b|abs\(|sqrt|hypot|\*\* ?2"),
    (
        "node vertex edge graph",
        r"node|vert|edge|graph|tree|\]\.(append|add)|[bd]fs|par|root|adj|\]\[",
    ),
    (
        "binary bit",
        r"bin|bit|<<|>>|[(\[]0, ?1[)\]]|range\(2\)|['\"][01]['\"]|\^| & |% ?2\b(?! ?[=!])",
    ),
    ("sublist subarray substring subsequence", r"sub|\w\[[^\]]*:|combinations|\.find|index\("),
    ("cost price profit salary", r"cost|price|profit|salar|pay|money|yen|fee|invoice|order"),
    ("player student person", r"player|game|team|stud|grade|person|people|user|name"),
    ("year month day", r"year|month|day|date|week|time"),
]
_RANKS = word_set("min max smallest largest lowest highest shortest longest")
_ORDERING = re.compile(r"[<>]|min|max|sort|range|heap|bisect|len\(|:\]|\[:")
_COUNTS = word_set("n num number count total")
_AMOUNTS = _COUNTS | word_set("sum max min remaining")
_PLURALS = word_set("indices indexes values elements items numbers factors nodes digits pairs")


def guesswork(module: Module, binding: Binding, name: str) -> str | None:
    """Why the name looks like a guess, or None if it does not."""
    if not binding.is_variable:
        return None
    words = split_name(name)
    stems = set(map(singular, words))
    # The `- 1` of `row[i - 1]` is no part of the value.
    sources = _INDEX.sub("[]", " ".join(map(ast.unparse, sources_of(module, binding))))
    if _SPELLED_OUT.search(name) or (_ACTIONS.search(name) and not _is_called(module, binding)):
        return "it says what is done, and not what is held"
    if words[-1] in ("of", "and", "the"):
        return "it breaks off"
    if twin := _twin(binding, words):
        return f"it says the same as `{twin}`"
    if words[0] in ("empty", "initial", "first") and _changes(module, binding):
        return "it says only how the value starts"
    axes = stems & set("xyz") - set(binding.name.lower())
    numbered = set(re.findall(r"(?<![a-z])[a-z]\d", name))
    if others := (axes | numbered) & set(binding.scope.bindings):
        return f"it leans on the name `{min(others)}`"
    if words[-1] in ("digit", "char", "character") and is_indexed(module, binding):
        return "it holds several values"
    if "and" in words and places_of(module, binding) and not is_indexed(module, binding):
        return "it holds only one of the values that are unpacked"
    if "parameter" in binding.kinds:
        if word := _unseen(_OF_A_PARAMETER, stems, module.text.lower()):
            return f"it is an input, and nothing shows it to be a {word}"
    elif word := _unseen(_OF_ITS_VALUE, stems, sources):
        return f"the code does not compute a {word} for it"
    if word := _unseen(_OF_THE_FILE, stems, module.text.lower()):
        return f"nothing in the code is about a {word}"
    if stems & _RANKS and not _is_ranked(module, binding):
        return "nothing compares it with another value"
    return _wrong_number(module, binding, words, sources)


def _twin(binding: Binding, words: list[str]) -> str | None:
    """Beside `num_stars`, nothing tells what `star_count` is."""

    def counted(parts: list[str]) -> set[str]:
        return set(map(singular, parts)) - _COUNTS if _COUNTS & set(parts) else set()

    others = sorted(set(binding.scope.bindings) - {binding.name})
    return next((e for e in others if counted(words) == counted(split_name(e)) != set()), None)


def _changes(module: Module, binding: Binding) -> bool:
    is_filled = re.search(rf"\b{binding.name}(\.(append|add|extend)|\[.*\] ?\S?=[^=])", module.text)
    return bool(is_filled) or sum(use.binds for use in binding.uses) > 1


def _is_ranked(module: Module, binding: Binding) -> bool:
    """Whether it is compared, sorted or used as a bound. A constant may be a limit."""
    lines = [module.lines[use.line] for use in binding.uses]
    is_constant = any(
        isinstance(each, ast.Assign)
        and not any(isinstance(e, ast.Name) for e in ast.walk(each.value))
        for each in sources_of(module, binding)
    )
    code = re.sub(rf"\b{binding.name}\b|->", "", " ".join(lines))
    return is_constant or bool(_ORDERING.search(code))


def _wrong_number(module: Module, binding: Binding, words: list[str], sources: str) -> str | None:
    """One value named as many, many named as one, or a position named as what stands there."""
    shape = role_of(module, binding).shape
    if shape in COLLECTIONS:
        is_counted = re.search(r"\+|-=|[Cc]ount|len\(", sources)
        claims_counts = "count" in map(singular, words)
        return "nothing is counted in it" if claims_counts and not is_counted else None
    is_scalar = shape == "number" or (
        re.search(rf"\b{binding.name} ?(-|%|//) ?\d", module.text)
        and not re.search("numpy|pandas|torch", module.text)
    )
    if is_scalar and words[-1] in _PLURALS and not _AMOUNTS & set(words):
        return "it holds one number"
    if sources.startswith("range(") and words[-1] in ("element", "item", "prime"):
        return "it only counts through a range"
    return None


def _unseen(claims: list[tuple[str, str]], stems: set[str], text: str) -> str | None:
    unseen = (group.split() for group, evidence in claims if not re.search(evidence, text))
    return next((word for group in unseen for word in group if word in stems), None)


def _is_called(module: Module, binding: Binding) -> bool:
    return any(getattr(module.parents[use.node], "func", None) is use.node for use in binding.uses)


def tightened(name: str) -> str:
    """A small model often answers with a whole phrase. This is the name inside it."""
    name = re.sub(r"(?<![a-z])(?:the|individual|single|given)_|_(?:var|variable)$", "", name)
    name = re.sub(r"(?<![a-z])(?:number|num|count)_of_|^n_", "num_", name)
    name = re.sub(r"(?<![a-z])(?:list|array|sequence)_of_", "", name)
    name = re.sub(r"(?<![a-z])(max|min)imum_", r"\1_", name)
    name = (
        re.sub(r"_(?:from|in|for|between|with|after|at|used|plus|which)_.*", "", name)
        if name.count("_") > 1
        else name
    )
    if len(name) > LONGEST_NAME:
        name = re.sub(r"^(?:running|current)_|(?<=_)of_", "", name)
    return name.strip("_")


def pluralised(module: Module, binding: Binding, name: str) -> str:
    """A dict that is called `customer_total` holds `customer_totals`."""
    holds_many = binding.is_variable and role_of(module, binding).shape in COLLECTIONS
    return (
        name + "s"
        if holds_many and split_name(name)[-1:] in (["total"], ["sum"], ["count"])
        else name
    )
