"""From a selection to the unit that is refined: whole statements that stand side by side."""

import ast
import difflib
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from sr_lsp.base import limits
from sr_lsp.base.errors import InputError
from sr_lsp.base.text import Span, margin
from sr_lsp.syntax.module import (
    Comment,
    Definition,
    Function,
    Module,
    first_line,
    last_line,
    last_name,
    walk_own,
)
from sr_lsp.syntax.scopes import Binding, Use

if TYPE_CHECKING:
    from sr_lsp.project.neighbours import Neighbours  # An idle server has no need of it.

LONG_FUNCTION = 40
_SPLIT_IT = "Split its longest chain of `elif` or operators by hand."
TOO_DEEP = f"nests more than the limit of {limits.NESTING} levels deep. {_SPLIT_IT}"
_INPUT_NAMES = {"input", "stdin", "argv", "parse_args", "parse_known_args"}


@dataclass(frozen=True)
class Unit:
    module: Module
    span: Span
    """Whole lines of the module."""

    @property
    def first(self) -> int:
        return self.module.lines.line_of(self.span.start)

    @property
    def last(self) -> int:
        return self.module.lines.line_of(self.span.end - 1)

    @property
    def lines(self) -> range:
        return range(self.first, self.last + 1)

    @property
    def comments(self) -> list[Comment]:
        return self.module.comments_on(self.lines)

    @property
    def text(self) -> str:
        return self.span.of(self.module.text)

    @property
    def is_whole_file(self) -> bool:
        return self.span == Span(0, len(self.module.text))

    @cached_property
    def statements(self) -> list[ast.stmt]:
        return list(self._outermost(self.module.tree))

    def _outermost(self, node: ast.AST) -> Iterator[ast.stmt]:
        first, last = self.first, self.last
        for block in blocks_in(node):
            for child in _overlapping(block, first, last):
                if first <= first_line(child) and last_line(child) <= last:
                    yield child
                else:
                    yield from self._outermost(child)

    @property
    def margin(self) -> str:
        return margin(self.module.lines[first_line(self.statements[0])]) if self.statements else ""

    @cached_property
    def functions(self) -> list[Function]:
        found, pending = [], list(self.statements)
        while pending:
            node = pending.pop()
            found += [node] if isinstance(node, Function) else []
            pending += (child for block in blocks_in(node) for child in block)
        return sorted(found, key=first_line)

    @property
    def uses(self) -> list[Use]:
        return self.module.scopes.uses_on(self.lines)

    @cached_property
    def bindings(self) -> list[Binding]:
        """What the unit defines, in source order."""
        return list(dict.fromkeys(use.binding for use in self.uses if use.binds))

    @property
    def variables(self) -> list[Binding]:
        return [each for each in self.bindings if each.is_variable and each.name.strip("_")]

    @property
    def name(self) -> str:
        match self.statements:
            case [definition] if isinstance(definition, Definition):
                return qualified_name(self.module, definition)
        return "<module>" if self.is_whole_file else f"lines {self.first + 1}-{self.last + 1}"


def depth_of(statements: Iterable[ast.stmt]) -> int:
    level: list[ast.AST] = list(statements)
    depth = 0
    while level:
        level, depth = [child for node in level for child in ast.iter_child_nodes(node)], depth + 1
    return depth


def require_shallow(unit: Unit) -> None:
    if (depth := depth_of(unit.statements)) > limits.NESTING:
        raise InputError(
            f"{unit.module.name}::{unit.name} nests {depth} levels deep, and the limit is "
            f"{limits.NESTING}. {_SPLIT_IT}"
        )


def blocks_in(node: ast.AST) -> list[list[ast.stmt]]:
    """The lists of statements that a node holds, in source order."""
    clauses = (*getattr(node, "handlers", ()), *getattr(node, "cases", ()))
    own = [getattr(node, name, []) for name in ("body", "orelse", "finalbody")]
    return [block for block in (own[0], *(each.body for each in clauses), *own[1:]) if block]


def qualified_name(module: Module, node: Definition) -> str:
    """It is found from the top by its line, which costs little in a large file."""
    chain: list[ast.AST] = [module.tree]
    line = node.lineno - 1
    while inside := [e for block in blocks_in(chain[-1]) for e in _overlapping(block, line, line)]:
        chain.append(inside[0])
        if node in inside:
            break
    return ".".join(each.name for each in chain if isinstance(each, Definition))


def definitions(module: Module) -> list[Definition]:
    """The classes, functions and methods that are not inside a function."""
    return [node for node in walk_own(module.tree.body) if isinstance(node, Definition)]


def whole_file(module: Module) -> Unit:
    return Unit(module, Span(0, len(module.text)))


def unit_of(module: Module, statements: Sequence[ast.stmt]) -> Unit:
    return Unit(module, module.lines.span(first_line(statements[0]), last_line(statements[-1])))


def function_units(module: Module) -> list[Unit]:
    return [unit_of(module, [node]) for node in definitions(module) if isinstance(node, Function)]


def named(module: Module, name: str) -> Unit:
    # Of several definitions with one name, such as overloads, the last is the one that runs.
    for node in reversed(found := definitions(module)):
        if name.rpartition(".")[2] == node.name and qualified_name(module, node) == name:
            return unit_of(module, [node])
    known = dict.fromkeys(qualified_name(module, node) for node in found)
    close = [each for each in known if each.endswith(f".{name}")]
    close = close or difflib.get_close_matches(name, known, cutoff=0.4)
    cure = f"Did you mean {' or '.join(close)}?" if close else "Give a line range, as in FILE:1-9."
    raise InputError(f"{module.name} defines no {name}. {cure}")


def select(module: Module, first: int, last: int) -> Unit:
    """Widen lines to the function, methods, class or top-level statements that they touch."""
    body = module.tree.body
    touched = _touching(body, first, last)
    if not touched:
        # A cursor on the comment above a statement means that statement.
        below = [node for node in body if first_line(node) > last][:1]
        between = range(last, first_line(below[0])) if below else range(0)
        if not between or not all(module.lines[line].lstrip().startswith("#") for line in between):
            raise InputError(
                f"{module.name}:{first + 1} holds no code. Select a function, a class or some "
                "statements."
            )
        touched = below
    for node in reversed(definitions(module)):
        if isinstance(node, Function) and first_line(node) <= first and last <= last_line(node):
            return _block_in(module, node, first, last) or unit_of(module, [node])
    while len(touched) == 1 and isinstance(owner := touched[0], ast.ClassDef):
        members = _touching(owner.body, first, last)
        if first < owner.lineno or not any(isinstance(each, Definition) for each in members):
            break
        touched = members
    if first == last and touched[0] in body and not isinstance(touched[0], Definition):
        touched = _run_of_statements(body, touched[0])
    return whole_file(module) if touched == body else unit_of(module, touched)


def _overlapping(body: list[ast.stmt], first: int, last: int) -> list[ast.stmt]:
    return body[bisect_left(body, first, key=last_line) : bisect_right(body, last, key=first_line)]


def _block_in(module: Module, function: Function, first: int, last: int) -> Unit | None:
    """In a long function, the statements that stand side by side on exactly those lines."""
    if first == last or last_line(function) - first_line(function) < LONG_FUNCTION:
        return None
    unit = Unit(module, module.lines.span(first, last))
    found = unit.statements
    is_exact = found and unit_of(module, found).span == unit.span and module.starts_line(found[0])
    siblings = is_exact and blocks_in(module.parents[found[0]])
    is_block = siblings and any(_touching(each, first, last) == found for each in siblings)
    return unit if is_block and not unit.text.lstrip().startswith("elif") else None


def _touching(body: list[ast.stmt], first: int, last: int) -> list[ast.stmt]:
    if not (found := _overlapping(body, first, last)):
        return []
    # Statements joined by `;` share lines, and a unit takes its lines whole.
    wider = min(first, first_line(found[0])), max(last, last_line(found[-1]))
    return found if wider == (first, last) else _touching(body, *wider)


def _run_of_statements(body: list[ast.stmt], statement: ast.stmt) -> list[ast.stmt]:
    start = end = body.index(statement)
    while start > 0 and not isinstance(body[start - 1], Definition):
        start -= 1
    while end + 1 < len(body) and not isinstance(body[end + 1], Definition):
        end += 1
    return body[start : end + 1]


def is_script(module: Module, neighbours: "Neighbours") -> bool:
    """Whether the file is a program that nothing imports, whose top-level names are its own."""
    return reads_its_input(module) and not neighbours.importer()


def reads_its_input(module: Module) -> bool:
    """Whether running the file reads standard input or its arguments, as a script does."""
    defined = {node.name: node for node in module.tree.body if isinstance(node, Definition)}
    pending = list(walk_own(module.tree.body))
    while pending:
        node = pending.pop()
        match node:
            case ast.Call(func=ast.Name(id="open"), args=[ast.Constant(value=0), *_]):
                return True
            case ast.Name() | ast.Attribute() if last_name(node) in _INPUT_NAMES:
                return True
            case ast.Name(id=name) if name in defined:
                pending += ast.walk(defined.pop(name))
            case ast.Lambda(body=result):
                pending += ast.walk(result)
    return False
