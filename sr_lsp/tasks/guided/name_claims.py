"""What a variable's name claims that the code contradicts or does not show."""

import ast
import re
from collections.abc import Iterator

from sr_lsp.metrics.names import singular, split_name
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.scopes import Binding
from sr_lsp.tasks.guided.roles import is_indexed, places_of, role_of, sizes_something, sources_of
from sr_lsp.tasks.guided.value_types import COLLECTIONS, Shape
from sr_lsp.tasks.guided.vocabulary import PATTERNS, SHAPES, WORDS, unfounded

_INDEX = re.compile(r"(?<=[\w\]])\[[^\[\]:]*\]")
_ORDINALS = ("first", "second", "third")


def false_claims(module: Module, binding: Binding, words: list[str]) -> Iterator[str]:
    statements = " ".join(map(ast.unparse, sources_of(module, binding)))
    yield from _of_origin(module, binding, set(map(singular, words)), statements)
    yield from _of_use(module, binding, words, statements)
    yield from _of_number(module, binding, words, _INDEX.sub("[]", statements))
    if (shape := role_of(module, binding).shape) != "unknown":
        yield from _of_shape(words, shape)


def _of_origin(module: Module, binding: Binding, stems: set[str], statements: str) -> Iterator[str]:
    """How the value was computed, and what it is about."""
    if "parameter" in binding.kinds:
        for word in unfounded("parameter", stems, module.text.lower()):
            yield f"it is an input, and nothing shows it to be a {word}"
    else:
        claimed = unfounded("value", stems, _INDEX.sub("[]", statements))
        if "target" not in stems:
            claimed += unfounded("statements", stems, statements)
        yield from (f"the code does not compute a {word} for it" for word in claimed)
    for word in unfounded("file", stems, module.text.lower()):
        yield f"nothing in the code is about a {word}"
    if {"test", "case"} & stems and not _answers_each_case(module, binding):
        yield "the code does not run test cases"
    if stems & WORDS["ranks"] and not _is_ranked(module, binding):
        yield "nothing compares it with another value"
    work = " ".join(role_of(module, binding).work)
    for word, opposite in (("max", "min"), ("min", "max")):
        if {word, f"{word}imum"} & stems and f"{opposite}imum" in work and word not in work:
            yield f"it holds a {opposite}imum"


def _of_use(module: Module, binding: Binding, words: list[str], statements: str) -> Iterator[str]:
    if words[0] in ("empty", "initial", "first") and _changes(module, binding):
        yield "it says only how the value starts"
    places = places_of(module, binding)
    if "and" in words and places and not is_indexed(module, binding):
        yield "it holds only one of the values that are unpacked"
    if words[0] in _ORDINALS and places - {_ORDINALS.index(words[0])}:
        yield f"it is not the {words[0]} of the values that are unpacked"
    stems = set(map(singular, words))
    is_count = words[0] == "num" or stems & {"length", "count"} or "elements" in words[1:]
    is_input = re.search(r"input\(|stdin|read\w*\(", statements)
    is_only_read = is_input and not re.search(r"len\(|[+-]=", statements)
    is_used = not all(use.binds for use in binding.uses)
    if is_count and is_only_read and is_used and not sizes_something(module, binding):
        yield "the code does not use it as a count"


def _of_number(module: Module, binding: Binding, words: list[str], value: str) -> Iterator[str]:
    """One value named as many, many named as one, or a position named as what stands there."""
    shape = role_of(module, binding).shape
    names_one = words[-1] in ("digit", "char", "character") or (
        shape == "unknown" and words[-1] in WORDS["numbers"]
    )
    if names_one and is_indexed(module, binding):
        yield "it holds several values"
    for source in sources_of(module, binding):
        items = source.elts if isinstance(source, ast.List | ast.Tuple | ast.Set) else []
        said = [split_name(str(each.value)) for each in items if isinstance(each, ast.Constant)]
        if words in said and len(items) > 1:
            yield "that is only one of the values that it takes"
    if shape in COLLECTIONS:
        if "count" in map(singular, words) and not re.search(r"\+|-=|[Cc]ount|len\(", value):
            yield "nothing is counted in it"
        return
    is_scalar = shape == "number" or (
        re.search(rf"\b{binding.name} ?(-|%|//) ?\d", module.text)
        and not re.search("numpy|pandas|torch", module.text)
    )
    if is_scalar and words[-1] in WORDS["plurals"] and not WORDS["amounts"] & set(words):
        yield "it holds one number"
    if value.startswith("range(") and words[-1] in ("element", "item", "prime"):
        yield "it only counts through a range"


def _of_shape(words: list[str], shape: Shape) -> Iterator[str]:
    counts = words[0] in ("num", "n") or words[:2] == ["number", "of"]
    joints = [at for at, word in enumerate(words) if at and word in WORDS["joints"]]
    head = words[joints[0] - 1] if joints else words[-1]
    is_plural = singular(head) != head and not head.endswith(("us", "is"))
    if counts and (is_plural or joints):
        if shape != "number":
            yield f"it holds a {shape}, not a count"
    elif head in SHAPES and shape not in SHAPES[head] and not (joints and shape in COLLECTIONS):
        yield f"it holds a {shape}, not a {head}"
    elif words[0] in ("is", "has") and shape == "text":
        yield "it holds text, not a flag"


def _changes(module: Module, binding: Binding) -> bool:
    is_filled = re.search(rf"\b{binding.name}(\.(append|add|extend)|\[.*\] ?\S?=[^=])", module.text)
    return bool(is_filled) or len([use for use in binding.uses if use.binds]) > 1


def _is_ranked(module: Module, binding: Binding) -> bool:
    """Whether it is compared, sorted or used as a bound. A constant may be a limit."""
    is_constant = any(
        isinstance(each, ast.Assign)
        and not any(isinstance(node, ast.Name) for node in ast.walk(each.value))
        for each in sources_of(module, binding)
    )
    lines = " ".join(module.lines[use.line] for use in binding.uses)
    code = re.sub(rf"\b{binding.name}\b|->", "", lines)
    return is_constant or bool(PATTERNS["ordering"].search(code))


def _answers_each_case(module: Module, binding: Binding) -> bool:
    """Whether the file is about tests, or reads and prints on every turn of a loop."""
    loops = (each for each in ast.walk(binding.scope.node) if isinstance(each, ast.For | ast.While))
    return bool(re.search(r"test|case", module.text, re.IGNORECASE)) or any(
        "print(" in loop and "input(" in loop and not re.search(r"exit|break", loop)
        for loop in map(ast.unparse, loops)
    )
