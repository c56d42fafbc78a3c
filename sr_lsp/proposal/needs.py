"""Which changes need which others. Those that need one another are one hunk."""

import ast
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import permutations

from sr_lsp.proposal.align import Change, Side
from sr_lsp.proposal.blocks import code_on
from sr_lsp.proposal.hunk import Kind
from sr_lsp.proposal.weave import Atom, Weave
from sr_lsp.syntax.module import Definition, first_line, last_line

Group = frozenset[Atom]
_JUMPS = ("return", "continue", "break", "raise")


class Needs:
    def __init__(self, atoms: Iterable[Atom]) -> None:
        self._direct: dict[Atom, set[Atom]] = {each: set() for each in atoms}
        self.given: Group = frozenset()
        """Atoms that cancel out, such as a change and its undoing. They are always taken."""

    @property
    def everything(self) -> Group:
        return frozenset(self._direct)

    def add(self, atoms: Iterable[Atom], needed: Collection[Atom]) -> None:
        for atom in atoms:
            self._direct[atom].update(needed)

    def tie(self, atoms: Collection[Atom]) -> None:
        self.add(atoms, atoms)

    def closure(self, atoms: Iterable[Atom]) -> Group:
        """These, and all that they need."""
        found = {*atoms, *self.given}
        while more := {each for atom in found for each in self._direct[atom]} - found:
            found |= more
        return frozenset(found)

    def groups(self, *kinds: Kind) -> list[Group]:
        """Two atoms need each other exactly if they have the same closure."""
        by_closure = defaultdict(list)
        for atom in (each for each in self._direct if each not in self.given):
            by_closure[self.closure([atom])].append(atom)
        return [frozenset(e) for e in by_closure.values() if not kinds or kind_of(e) in kinds]

    def users(self, helper: Group) -> list[Group]:
        return [each for each in self.groups(Kind.REWRITE) if helper <= self.closure(each)]

    def direct(self, group: Group) -> list[Group]:
        needed = {each for atom in group for each in self._direct[atom]} - group
        return [each for each in self.groups() if each & needed]


def kind_of(group: Collection[Atom]) -> Kind:
    """That of its boldest atom."""
    kinds = (each.kind if isinstance(each, Change) else Kind.RENAME for each in group)
    return max(kinds, key=list(Kind).index)


def needs_in(weave: Weave, others: Iterable[Atom]) -> Needs:
    """As far as the text shows them. Running the hunks may show more."""
    needs = Needs([*weave.atoms, *others])
    changes = [change for step in weave.steps for change in step]
    effects = {each: _Effect.of(each) for each in changes if each.kind is not Kind.LAYOUT}
    for change in changes:
        needs.add([change], weave.lies_on[change])
    for one, other in permutations(effects, 2):
        order = weave.step_of(one) - weave.step_of(other)
        uses_helper = one.kind.is_code and other.defines & one.new.words
        if (order >= 0 and uses_helper) or (order > 0 and effects[one].builds_on(effects[other])):
            needs.add([one], [other])
        elif order == 0 and not other.defines and effects[one].goes_with(effects[other]):
            needs.tie([one, other])
    for step in weave.steps:
        needs.tie([each for each in step if each.kind is Kind.LAYOUT and not weave.lies_on[each]])
        _tie_lone_jumps(needs, [each for each in step if each.kind is Kind.REWRITE])
    _join_helpers(needs)
    return needs


def _tie_lone_jumps(needs: Needs, rewrites: list[Change]) -> None:
    """A guard that is only added, or only removed, makes way for the change next to it."""
    for at, change in enumerate(rewrites):
        is_lone = not (change.old.text.strip() and change.new.text.strip())
        lines = (change.old.text + change.new.text).splitlines()
        if is_lone and any(line.lstrip().startswith(_JUMPS) for line in lines):
            is_last = at == len(rewrites) - 1
            needs.tie([change, rewrites[max(at - 1, 0) if is_last else at + 1]])


def _join_helpers(needs: Needs) -> None:
    """An import or a constant goes with its only user, and so does that user's only function."""
    for takes_functions in (False, True):
        groups = needs.groups()
        direct = {group: needs.direct(group) for group in groups}
        for group in needs.groups(Kind.HELPER):
            users = [each for each in groups if group in direct[each] and kind_of(each).is_code]
            if len(users) == 1:
                is_only = [each for each in direct[users[0]] if functions_in(each)] == [group]
                if is_only if takes_functions else not functions_in(group):
                    needs.tie(group | users[0])


def functions_in(group: Collection[Atom]) -> list[str]:
    """The new functions and classes."""
    return sorted(
        use.name
        for each in group
        if isinstance(each, Change) and each.kind is Kind.HELPER
        for use in each.new.module.scopes.uses_on(each.new.lines)
        if isinstance(use.node, Definition) and use.name in each.defines
    )


@dataclass(frozen=True)
class _Effect:
    """What a change does to the names around it, and to the statements of the file."""

    starts_setting: set[str]
    stops_setting: set[str]
    starts_reading: set[str]
    stops_reading: set[str]
    adds: set[str]
    removes: set[str]

    @classmethod
    def of(cls, change: Change) -> "_Effect":
        (old_set, old_read), (new_set, new_read) = _names(change.old), _names(change.new)
        old, new = _statements(change.old), _statements(change.new)
        return cls(
            new_set - old_set,
            old_set - new_set,
            new_read - old_read,
            old_read - new_read,
            set(new - old),
            set(old - new),
        )

    def builds_on(self, other: "_Effect") -> bool:
        return bool(
            self.starts_reading & other.starts_setting or self.stops_setting & other.stops_reading
        )

    def goes_with(self, other: "_Effect") -> bool:
        """In one rewrite, a statement that leaves one place and comes to another was moved."""
        return self.builds_on(other) or bool(self.removes & other.adds)


def _names(side: Side) -> tuple[set[str], set[str]]:
    """Those of the code around it that these lines set, and those that they read before that."""
    module, stored, read = side.module, dict[str, int](), set()
    for use in module.scopes.uses_on(side.lines):
        scope = use.binding.scope
        if scope.parent and {first_line(scope.node), last_line(scope.node)} <= set(side.lines):
            continue
        statement = module.logical_line(use.line).start
        if use.binds and not isinstance(module.parents[use.node], ast.AugAssign):
            stored.setdefault(use.name, statement)
        elif stored.get(use.name, statement) == statement:
            read.add(use.name)
    return set(stored), read


def _statements(side: Side) -> Counter[str]:
    """Its comments and simple statements, but for jumps, which any guard clause repeats."""
    module = side.module
    lines = dict.fromkeys(module.logical_line(at) for at in side.lines)
    codes = (code_on(module, each) for each in lines)
    simple = (e for e in codes if e and not e.endswith(":") and not e.startswith((*_JUMPS, "pass")))
    return Counter([*simple, *side.comments])
