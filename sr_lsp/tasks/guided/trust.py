"""Whether to take a small model's word for a name.

It is mostly right where it puts together words from the lines that use the variable. A word of its
own is right if it is fairly sure. A word from elsewhere in the code is mostly another thing's name,
and one from the rubric's examples is copied, however sure it is.
"""

import ast
import math
from collections.abc import Sequence
from dataclasses import dataclass

from sr_lsp.metrics.names import GENERIC_WORDS, singular, split_name
from sr_lsp.syntax.scopes import Binding
from sr_lsp.syntax.units import Unit
from sr_lsp.tasks.guided.vocabulary import WORDS

_IF_NEAR, _IF_ITS_OWN, _IF_FROM_ELSEWHERE = 0.05, 0.35, 0.6
"""The least probability of the whole name."""
_FOR_A_STEP = 0.1
"""A step has many right names, so it needs only this part of the first two."""
_STEM = 4


@dataclass(frozen=True)
class Grounds:
    near: str
    whole: str
    is_a_step: bool = False
    is_a_result: bool = False
    """Of its function, whose name says what it is."""
    taught: str = ""
    """The answers in the rubric's examples."""

    @classmethod
    def of(cls, unit: Unit, variable: Binding) -> "Grounds":
        """The statements that use it, and the names of the functions around it."""
        module = unit.module
        lines = {at for use in variable.uses for at in module.logical_line(use.line)}
        near = " ".join([*variable.scope.path, *(module.lines[at] for at in lines)])
        is_returned = any(isinstance(module.parents[e.node], ast.Return) for e in variable.uses)
        return cls(near, unit.text, is_a_result=is_returned)

    def bear_out(self, name: str, odds: Sequence[float]) -> bool:
        """With no odds from the server, only the code can speak for it."""
        words = split_name(name)
        if words[1:] and (self.is_a_step or self.is_a_result):
            del words[0]  # A verb or an adjective, with synonyms that share its odds.
        unseen = _missing(words, self.near)
        if not odds:
            return not unseen
        foreign = _missing(unseen, self.whole)
        if _missing(foreign, self.taught) != foreign:
            return False
        if foreign != unseen:
            return math.prod(odds) >= _IF_FROM_ELSEWHERE
        least = _IF_ITS_OWN if unseen else _IF_NEAR
        return math.prod(odds) >= least * (_FOR_A_STEP if self.is_a_step else 1)


def _missing(words: list[str], code: str) -> list[str]:
    """By their stems, which also finds those that the code runs together."""
    known = {*map(singular, split_name(code))}

    def is_there(word: str) -> bool:
        is_plain = word in GENERIC_WORDS | WORDS["joints"] or word in known
        return is_plain or (len(word) >= _STEM and any(word[:_STEM] in each for each in known))

    return [each for each in words if not is_there(singular(each))]
