"""Whether to take a small model's word for a name.

It is mostly right where it puts the code's own words together. Where it brings a word of its own,
it is right only if it is sure.
"""

import math
from collections.abc import Sequence

from sr_lsp.metrics.names import GENERIC_WORDS, singular, split_name
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.scopes import Binding
from sr_lsp.tasks.guided.vocabulary import WORDS

_IF_GROUNDED, _OTHERWISE, _FOR_A_STEP = 0.05, 0.35, 0.1
"""The least probability of a whole name. A step has many, so it needs only a part of that."""
_STEM = 4


def is_trusted(name: str, odds: Sequence[float], grounds: str, is_a_step: bool) -> bool:
    """With no odds from the server, only the code can speak for it."""
    words = split_name(name)[is_a_step:]  # A step's verb is the model's to choose.
    if not odds:
        return _are_in(words, grounds)
    least = _IF_GROUNDED if _are_in(words, grounds) else _OTHERWISE
    return math.prod(odds) >= least * (_FOR_A_STEP if is_a_step else 1)


def code_about(module: Module, variable: Binding) -> str:
    """The statements' lines that use it, and the names of the functions around it."""
    lines = {at for use in variable.uses for at in module.logical_line(use.line)}
    return " ".join([*variable.scope.path, *(module.lines[at] for at in lines)])


def _are_in(words: list[str], code: str) -> bool:
    """By their stems, and also where the code runs its words together."""
    known, plain = {*map(singular, split_name(code))}, GENERIC_WORDS | WORDS["joints"]
    long = [each for each in known if len(each) > _STEM]
    return all(
        word in known
        or word in plain
        or (len(word) >= _STEM and any(word[:_STEM] in e for e in long))
        or word[:_STEM] in known
        for word in map(singular, words)
    )
