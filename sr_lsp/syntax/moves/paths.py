"""The paths through one body, to tell which values of its variables are still needed."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from sr_lsp.syntax.module import Definition, Function, Module, last_name, walk
from sr_lsp.syntax.scopes import Binding, Scope

Loop = ast.For | ast.AsyncFor | ast.While
_SWALLOWERS = ("suppress", "raises", "assertRaises")


@dataclass(eq=False)
class Step:
    line: int
    reads: set[Binding] = field(default_factory=set)
    sets: set[Binding] = field(default_factory=set)
    then: list["Step"] = field(default_factory=list)
    on_error: list["Step"] = field(default_factory=list)


@dataclass(frozen=True)
class _Exits:
    on_error: list[Step]
    on_return: list[Step]
    on_break: list[Step]
    on_continue: list[Step]


class Paths:
    def __init__(self, module: Module, owner: Function | ast.Module) -> None:
        self._module = module
        self.scope = next(each for each in module.scopes.all if each.node is owner)
        self.steps: list[Step] = []
        self.before: dict[ast.stmt, list[Step]] = {}
        self.after: dict[ast.stmt, list[Step]] = {}
        self._start = self._block(owner.body, [], _Exits([], [], [], []))

    def is_read(
        self, variable: Binding, start: Iterable[Step], within: range | None = None
    ) -> bool:
        """Whether the value that it has there may be read."""
        return any(variable in each.reads for each in self.keeping(variable, start, within))

    def is_bound(self, variable: Binding, statement: ast.stmt) -> bool:
        """Whether it is set on every way to the statement."""
        unset = self.keeping(variable, self._start)
        return "parameter" in variable.kinds or set(self.before[statement]).isdisjoint(unset)

    def is_read_on_error(self, variable: Binding, lines: range) -> bool:
        """Whether code outside the lines may read it after they have raised."""
        handlers = (to for step in self.steps if step.line in lines for to in step.on_error)
        return self.is_read(variable, (each for each in handlers if each.line not in lines))

    def keeping(
        self, variable: Binding, start: Iterable[Step], within: range | None = None
    ) -> Iterator[Step]:
        """The steps that can be reached before it is set again."""
        pending, seen = list(start), set()
        while pending:
            if (step := pending.pop()) not in seen and (not within or step.line in within):
                seen.add(step)
                yield step
                pending += step.on_error + ([] if variable in step.sets else step.then)

    def _block(self, block: Sequence[ast.stmt], after: list[Step], exits: _Exits) -> list[Step]:
        for statement in reversed(block):
            self.after[statement] = after
            self.before[statement] = after = self._statement(statement, after, exits)
        return after

    def _statement(self, node: ast.stmt, after: list[Step], exits: _Exits) -> list[Step]:
        def step(parts: Sequence[ast.AST], then: list[Step]) -> list[Step]:
            return self._step(node.lineno - 1, parts, then, exits)

        match node:
            case ast.If():
                ways = (self._block(each, after, exits) for each in (node.body, node.orelse))
                return step([node.test], [each for way in ways for each in way])
            case ast.For() | ast.AsyncFor() | ast.While():
                turn = step([node.test] if isinstance(node, ast.While) else [], [])
                inner = replace(exits, on_break=after, on_continue=turn)
                body = self._block(node.body, turn, inner)
                done = self._block(node.orelse, after, exits)
                if isinstance(node, ast.While):
                    is_endless = isinstance(node.test, ast.Constant) and node.test.value
                    turn[0].then = body + ([] if is_endless else done)
                    return turn
                turn[0].then = step([node.target], body) + done
                return step([node.iter], turn)
            case ast.With() | ast.AsyncWith():
                swallows = any(last_name(e.context_expr) in _SWALLOWERS for e in node.items)
                swallowed = step([], after) if swallows else []
                inner = replace(exits, on_error=exits.on_error + swallowed)
                start = self._block(node.body, after, inner)
                for item in reversed(node.items):
                    start = step([item], start)
                return start
            case ast.Try() | ast.TryStar():
                return step([], self._try(node, after, exits))
            case ast.Match():
                for case in reversed(node.cases):
                    body = self._block(case.body, self.after[node], exits)
                    guard = step([case.guard], body + after) if case.guard else body
                    after = step([case.pattern], guard) + after
                return step([node.subject], after)
        jumps = {
            ast.Return: exits.on_return,
            ast.Break: exits.on_break,
            ast.Continue: exits.on_continue,
            ast.Raise: [],
        }
        return step([node], jumps.get(type(node), after))

    def _try(self, node: ast.Try | ast.TryStar, after: list[Step], exits: _Exits) -> list[Step]:
        if node.finalbody:
            # One copy serves for all the ways out but the usual one.
            others = [step for way in vars(exits).values() for step in way]
            leaving = self._block(node.finalbody, others, exits)
            after = self._block(node.finalbody, after, exits)
            exits = _Exits(leaving, leaving, leaving, leaving)
        handlers = []
        for each in node.handlers:
            body = self._block(each.body, after, exits)
            handlers += self._step(each.lineno - 1, [each.type] if each.type else [], body, exits)
            handlers[-1].sets |= set(filter(None, [self._module.scopes.binding_of(each)]))
        inner = replace(exits, on_error=handlers + exits.on_error)
        return self._block(node.body, self._block(node.orelse, after, exits), inner)

    def _step(
        self, line: int, parts: Sequence[ast.AST], then: list[Step], exits: _Exits
    ) -> list[Step]:
        module, step = self._module, Step(line, then=then, on_error=exits.on_error)
        for node in walk(parts):
            if (variable := module.scopes.binding_of(node)) and variable.scope is self.scope:
                parent = module.parents[node]
                is_stored = not isinstance(node, ast.Name) or isinstance(node.ctx, ast.Store)
                if not is_stored or isinstance(parent, ast.AugAssign):
                    step.reads.add(variable)
                if is_stored and not (isinstance(parent, ast.AnnAssign) and not parent.value):
                    step.sets.add(variable)
        self.steps.append(step)
        return [step]


@lru_cache(maxsize=2)  # Each of a function's statements asks in turn.
def paths_of(module: Module, owner: Function | ast.Module) -> Paths:
    return Paths(module, owner)


def closure_lines(variable: Binding) -> list[int]:
    """Where code that may run at some later time uses it."""

    def is_late(scope: Scope) -> bool:
        return isinstance(scope.node, Definition | ast.Lambda | ast.GeneratorExp)

    def between(scope: Scope) -> Iterator[Scope]:
        while scope is not variable.scope and scope.parent:
            yield scope
            scope = scope.parent

    return [use.line for use in variable.uses if any(map(is_late, between(use.scope)))]


def leaves(block: Sequence[ast.stmt]) -> bool:
    """Whether the code after the block is never reached from it."""
    match block[-1:]:
        case [ast.If(body=body, orelse=otherwise)]:
            return leaves(body) and leaves(otherwise)
        case [ast.Try() as node]:
            ways = [node.orelse or node.body, *(each.body for each in node.handlers)]
            return all(map(leaves, ways))
        case [ast.Return() | ast.Raise() | ast.Break() | ast.Continue()]:
            return True
    return False


def ended_by(module: Module, node: ast.AST) -> Function | Loop | None:
    """The function, or the loop whose turn, has nothing left to do after the statement."""
    while isinstance(parent := module.parents[node], ast.stmt | ast.ExceptHandler):
        if isinstance(parent, Function | Loop):
            return parent if parent.body[-1] is node else None
        if isinstance(parent, ast.Try):
            ends = [(parent.orelse or parent.body)[-1], *parent.handlers]
        elif isinstance(parent, ast.If | ast.With | ast.AsyncWith | ast.ExceptHandler):
            ends = [parent.body[-1], *getattr(parent, "orelse", [])[-1:]]
        else:
            break
        if node not in ends:
            break
        node = parent
    return None
