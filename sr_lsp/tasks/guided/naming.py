"""Names taken one at a time, so that each is chosen with the earlier ones in place."""

import ast
from collections.abc import Iterator, Sequence

from sr_lsp.loop.task import Unclear
from sr_lsp.metrics.names import is_meaningful
from sr_lsp.metrics.silence import is_silenced
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.module import last_name
from sr_lsp.syntax.scopes import Binding
from sr_lsp.syntax.units import Unit
from sr_lsp.tasks.edits.typed import TypedEdits, variable_keys
from sr_lsp.tasks.guided.roles import in_words, says_only_its_role, telling_lines


class DraftNaming:
    def __init__(
        self, draft: Draft, edits: TypedEdits, faulty: Sequence[Binding], others: Sequence[Binding]
    ) -> None:
        self._draft, self._edits = draft, edits
        keys = variable_keys(draft.unit)
        self._in_base = {keys[each]: draft.in_base(each) for each in (*faulty, *others)}
        self._faulty = {keys[each] for each in faulty}
        self.taken: dict[str, str] = {}

    def __iter__(self) -> Iterator[Unclear]:
        for key in self._in_base:
            module, variable = self._draft.unit.module, self._variable(key)
            lines, role = telling_lines(module, variable), in_words(module, variable)
            yield Unclear(key, variable.name, lines, role, key in self._faulty)

    def takes(self, unclear: Unclear, name: str) -> bool:
        try:
            draft = self._edits.rename(self._draft, self._in_base[unclear.key], name)
        except RefusedError:
            return False
        name = draft.in_unit(self._in_base[unclear.key]).name
        if not unclear.is_fault and says_only_its_role(name):
            return False
        self._draft, self.taken[unclear.key] = draft, name
        return True

    def _variable(self, key: str) -> Binding:
        return self._draft.in_unit(self._in_base[key])


def loop_variables(unit: Unit) -> list[Binding]:
    """Short ones that earn no finding, but go along when the names around them are put right.

    One that is never read, or that several loops use for different things, has no good name.
    """
    found = []
    for variable in unit.variables:
        loops = [unit.module.parents[use.node] for use in variable.uses if use.binds]
        sources = [each.iter for each in loops if isinstance(each, ast.For | ast.comprehension)]
        is_one_thing = len(sources) == len(loops) and len(set(map(ast.dump, sources))) == 1
        if is_meaningful(variable.name) or not is_one_thing or len(variable.uses) == len(loops):
            continue
        is_inline_index = (
            variable.scope.kind == "comprehension" and last_name(sources[0]) == "range"
        )
        if not (
            is_inline_index
            or is_silenced(unit.module, variable.definition.line, "meaningful-names")
        ):
            found.append(variable)
    return found
