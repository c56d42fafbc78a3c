"""Whether a proposed name claims something that the code contradicts or does not show.

A name that misleads is worse than `n`, and a small model's wrong names are of a few kinds.
"""

import ast
import re

from sr_lsp.metrics.names import is_meaningful, singular, split_name
from sr_lsp.metrics.roles import is_indexed, places_of, role_of, sizes_something, sources_of
from sr_lsp.metrics.value_types import COLLECTIONS, Shape
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.scopes import Binding

LONGEST_NAME = 28
_EVASIVE = re.compile(
    r"(?<![a-z])(dummy|unused|unknown|variable|temp|temporary|intermediate)(?![a-z])"
    r"|^(first|second|third|other)_(input|arg|param)[a-z]*$"
    r"|^(number|value)_used|(shift|multiplication|addition|subtraction|division|modulo)$"
)
_ORDINALS = ("first", "second", "third")
_NUMBERS = "count length size index total sum number offset"
_SHAPE_WORDS: list[tuple[str, tuple[Shape, ...]]] = [
    ("list array arr", ("list", "table")),
    ("sequence", ("list", "table", "text")),
    ("matrix grid", ("table", "list")),
    ("dict dictionary mapping", ("dict",)),
    ("string str text char character", ("text",)),
    ("flag", ("flag", "number")),
    (_NUMBERS, ("number",)),
]
_CLAIMS = [
    # Words that say how a value was computed, and what must then be seen where it gets its value.
    ("sum", r"sum|\+|accumulate|total"),
    ("average avg mean median variance deviation", r"/|mean|median|average|avg"),
    ("diff difference gap delta", r"-|diff"),
    ("counter", r"[+-]= 1|[+-] 1|Counter|count|range"),
    ("product", r"\*|prod"),
    ("remainder", r"%|mod"),
    ("quotient ratio", r"/|divmod"),
    ("adj adjacency", r"\[\]|\]\.(append|add)|\]\[.+\] = |list|set"),
]


def misfit(module: Module, binding: Binding, name: str) -> str | None:
    """Why the name will not do for this variable, or None if nothing speaks against it."""
    if not is_meaningful(name):
        return "the new name says no more than the old"
    if _EVASIVE.search(name):
        return "the new name does not say what it holds"
    if len(name) > LONGEST_NAME:
        return "the new name is too long"
    if not binding.is_variable:
        return None
    words = split_name(name)
    if echoed := _echoed_name(binding, words):
        return f"it leans on the name `{echoed}`"
    role = role_of(module, binding)
    if role.shape == "unknown" and words[-1] in _NUMBERS.split() and is_indexed(module, binding):
        return "it holds several values"
    return _wrong_shape(words, role.shape) or _unfounded(module, binding, words, role.work)


def _echoed_name(binding: Binding, words: list[str]) -> str | None:
    """`half_of_b` is as cryptic as `b`, and a parameter of `gcd` is not the gcd."""
    function = getattr(binding.scope.node, "name", "")
    if "parameter" in binding.kinds and words[:2] in (
        [function, "of"],
        [function, "value"],
        [function],
    ):
        return function
    cryptic = {name.lower() for name in binding.scope.bindings if len(name) <= 2}
    cryptic |= {"i", "j"}
    return next((word for word in words if word in cryptic - {"x", "y", "z", "to", "by"}), None)


def _wrong_shape(words: list[str], shape: Shape) -> str | None:
    if shape == "unknown":
        return None
    counts = words[0] in ("num", "n") or words[:2] == ["number", "of"]
    joints = [at for at, word in enumerate(words) if at and word in ("of", "by", "per", "in", "to")]
    head = words[joints[0] - 1] if joints else words[-1]
    is_plural = singular(head) != head and not head.endswith(("us", "is"))
    if counts and (is_plural or joints):
        return None if shape == "number" else f"it holds a {shape}, not a count"
    for group, shapes in _SHAPE_WORDS:
        if head in group.split() and shape not in shapes and not (joints and shape in COLLECTIONS):
            return f"it holds a {shape}, not a {head}"
    if words[0] in ("is", "has") and shape == "text":
        return "it holds text, not a flag"
    return None


def _unfounded(
    module: Module, binding: Binding, words: list[str], work: tuple[str, ...]
) -> str | None:
    sources = " ".join(map(ast.unparse, sources_of(module, binding)))
    stems = set(map(singular, words))
    if "parameter" not in binding.kinds:
        for group, evidence in _CLAIMS:
            claimed = stems & set(group.split())
            if claimed and "target" not in stems and not re.search(evidence, sources):
                return f"the code does not compute a {claimed.pop()} for it"
    if {"test", "case"} & stems and not _answers_each_case(module, binding):
        return "the code does not run test cases"
    is_count = words[0] == "num" or stems & {"length", "count"} or "elements" in words[1:]
    is_only_read = re.search(r"input\(|stdin|read\w*\(", sources) and not re.search(
        r"len\(|[+-]=", sources
    )
    is_used = not all(use.binds for use in binding.uses)
    if is_count and is_only_read and is_used and not sizes_something(module, binding):
        return "the code does not use it as a count"
    if words[0] in _ORDINALS and places_of(module, binding) - {_ORDINALS.index(words[0])}:
        return f"it is not the {words[0]} of the values that are unpacked"
    said = " ".join(work)
    for word, opposite in (("max", "min"), ("min", "max")):
        if {word, f"{word}imum"} & stems and f"{opposite}imum" in said and word not in said:
            return f"it holds a {opposite}imum"
    return None


def _answers_each_case(module: Module, binding: Binding) -> bool:
    """Whether the file is about tests, or reads and prints on every turn of a loop."""
    if re.search(r"test|case", module.text, re.IGNORECASE):
        return True
    for loop in ast.walk(binding.scope.node):
        if isinstance(loop, ast.For | ast.While):
            text = ast.unparse(loop)
            if "print(" in text and "input(" in text and not re.search(r"exit|break", text):
                return True
    return False
