"""Tidy the name that a small model gives, or refuse it. A name that misleads is worse than `n`."""

import re
from collections.abc import Iterator

from sr_lsp.metrics.names import is_meaningful, singular, split_name
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.scopes import Binding
from sr_lsp.tasks.guided.name_claims import false_claims
from sr_lsp.tasks.guided.roles import role_of
from sr_lsp.tasks.guided.value_types import COLLECTIONS
from sr_lsp.tasks.guided.vocabulary import PATTERNS, WORDS

_LONGEST_NAME = 28
_TYPES = {each.__name__ for each in (list, dict, set, tuple, str, int, float, bool)}


def vetted_name(module: Module, binding: Binding, name: str) -> str:
    """The name, in the plural if it should be. Raises `RefusedError` with the first objection."""
    if binding.is_variable and role_of(module, binding).shape in COLLECTIONS:
        # A dict that is called `customer_total` holds `customer_totals`.
        name += "s" if split_name(name)[-1:] in (["total"], ["sum"], ["count"]) else ""
    for objection in _objections(module, binding, name):
        raise RefusedError(objection)
    return name


def tightened(name: str) -> str:
    """A small model often answers with a whole phrase. This is the name inside it."""
    name = re.sub(r"(?<![a-z])(?:the|individual|single|given)_|_(?:var|variable)$", "", name)
    name = re.sub(r"(?<![a-z])(?:number|num|count)_of_|^n_", "num_", name)
    name = re.sub(r"(?<![a-z])(?:list|array|sequence)_of_", "", name)
    name = re.sub(r"(?<![a-z])(max|min)imum_", r"\1_", name)
    if name.count("_") > 1:
        name = re.sub(r"_(?:from|in|for|between|with|after|at|used|plus|which)_.*", "", name)
    if len(name) > _LONGEST_NAME:
        name = re.sub(r"^(?:running|current)_|(?<=_)of_", "", name)
    return name.strip("_")


def _objections(module: Module, binding: Binding, name: str) -> Iterator[str]:
    if not is_meaningful(name):
        yield "the new name says no more than the old"
    if PATTERNS["evasive"].search(name):
        yield "the new name does not say what it holds"
    if len(name) > _LONGEST_NAME:
        yield "the new name is too long"
    if name.rpartition("_")[2] in _TYPES:
        yield "it says its type, and not what it means"
    if not binding.is_variable:
        return
    words = split_name(name)
    is_called = any(getattr(module.parents[u.node], "func", None) is u.node for u in binding.uses)
    if PATTERNS["spelled-out"].search(name) or (PATTERNS["action"].search(name) and not is_called):
        yield "it says what is done, and not what is held"
    if words[-1] in ("of", "and", "the"):
        yield "it breaks off"
    for other in sorted(binding.scope.bindings.keys() - {binding.name}):
        if _counted(name) and _counted(name) == _counted(other):
            yield f"it says the same as `{other}`"
    if echoed := _echoed_names(binding, name):
        yield f"it leans on the name `{min(echoed)}`"
    yield from false_claims(module, binding, words)


def _counted(name: str) -> set[str]:
    """What it is a count of. Beside `num_stars`, nothing tells what `star_count` is."""
    words = split_name(name)
    return set(map(singular, words)) - WORDS["counts"] if WORDS["counts"] & set(words) else set()


def _echoed_names(binding: Binding, name: str) -> set[str]:
    """`half_of_b` is as cryptic as `b`, and a parameter of `gcd` is not the gcd."""
    words, in_scope = split_name(name), set(binding.scope.bindings)
    function = getattr(binding.scope.node, "name", "")
    as_result = [function], [function, "of"], [function, "value"]
    if "parameter" in binding.kinds and words[:2] in as_result:
        return {function}
    cryptic = {each.lower() for each in in_scope if len(each) <= 2} | {"i", "j"}
    axes = set(words) & set("xyz") - set(binding.name.lower())
    numbered = set(re.findall(r"(?<![a-z])[a-z]\d", name))
    return (set(words) & cryptic - {"x", "y", "z", "to", "by"}) | ((axes | numbered) & in_scope)
