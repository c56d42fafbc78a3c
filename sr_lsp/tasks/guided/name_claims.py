"""What a variable's name claims that the code contradicts."""

import ast
import re
from collections.abc import Iterator

from sr_lsp.metrics.names import singular, split_name
from sr_lsp.syntax.module import Function, Module, last_name, walk_own
from sr_lsp.syntax.scopes import Binding
from sr_lsp.tasks.guided.roles import role_of, sources_of
from sr_lsp.tasks.guided.value_types import COLLECTIONS, Shape
from sr_lsp.tasks.guided.vocabulary import SHAPES, WORDS


def false_claims(module: Module, binding: Binding, words: list[str]) -> Iterator[str]:
    role = role_of(module, binding)
    work = " ".join(role.work)
    for word, opposite in (("max", "min"), ("min", "max")):
        if {word, f"{word}imum"} & {*words} and f"{opposite}imum" in work and word not in work:
            yield f"it holds a {opposite}imum"
    if words[0] in ("empty", "initial", "first") and _changes(module, binding):
        yield "it says only how the value starts"
    yield from _of_number(module, binding, words)
    if words in _parts_of(module, binding):
        yield "that is only a part of it"
    if _is_the_result(module, binding, words):
        yield "that is what its function returns, and it is not returned"
    if role.shape != "unknown":
        yield from _of_shape(words, role.shape)


def _parts_of(module: Module, binding: Binding) -> Iterator[list[str]]:
    """The words of each of its members and keys, and of what a list of it starts with."""
    for use in binding.uses:
        match module.parents[use.node]:
            case ast.Attribute(attr=part) | ast.Subscript(slice=ast.Constant(str(part))):
                yield split_name(part)
            case ast.Assign(value=ast.List([item, *_])) if use.binds:
                words = split_name(last_name(item))
                yield from (words[at:] for at in range(len(words)) if not _is_plural(words[-1]))


def _is_the_result(module: Module, binding: Binding, words: list[str]) -> bool:
    """Whether it is called `user` in `get_user`, and no `return` has it."""
    function = binding.scope.node
    if not isinstance(function, Function) or "parameter" in binding.kinds:
        return False
    returns = [e for e in walk_own(function.body) if isinstance(e, ast.Return) and e.value]
    is_returned = any(module.statement_of(use.node) in returns for use in binding.uses)
    return words == split_name(function.name)[1:] and bool(returns) and not is_returned


def _of_number(module: Module, binding: Binding, words: list[str]) -> Iterator[str]:
    """One value that is named as many, or as just one of those that it takes."""
    for source in sources_of(module, binding):
        items = source.elts if isinstance(source, ast.List | ast.Tuple | ast.Set) else []
        said = [split_name(str(each.value)) for each in items if isinstance(each, ast.Constant)]
        if words in said and len(items) > 1:
            yield "that is only one of the values that it takes"
    parents = [module.parents[use.node] for use in binding.uses if use.binds]
    if all(isinstance(e, ast.For | ast.comprehension) for e in parents) and _is_plural(
        _head(words)
    ):
        yield "it holds one item at a time"


def _head(words: list[str]) -> str:
    joints = [at for at, word in enumerate(words) if at and word in WORDS["joints"]]
    return words[joints[0] - 1] if joints else words[-1]


def _is_plural(word: str) -> bool:
    return singular(word) != word and not word.endswith(("us", "is"))


def _of_shape(words: list[str], shape: Shape) -> Iterator[str]:
    counts = words[0] in ("num", "n") or words[:2] == ["number", "of"]
    head, joints = _head(words), WORDS["joints"] & {*words[1:]}
    if counts and (_is_plural(head) or joints):
        if shape != "number":
            yield f"it holds a {shape}, not a count"
    elif head in SHAPES and shape not in SHAPES[head] and not (joints and shape in COLLECTIONS):
        yield f"it holds a {shape}, not a {head}"
    elif words[0] in ("is", "has") and shape == "text":
        yield "it holds text, not a flag"


def _changes(module: Module, binding: Binding) -> bool:
    is_filled = re.search(rf"\b{binding.name}(\.(append|add|extend)|\[.*\] ?\S?=[^=])", module.text)
    return bool(is_filled) or len([use for use in binding.uses if use.binds]) > 1
