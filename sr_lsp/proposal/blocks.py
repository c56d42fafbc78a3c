"""A file as nested runs of lines, in which every line has exactly one place."""

import ast
import re
from dataclasses import dataclass, field
from functools import cached_property

from sr_lsp.base.text import margin
from sr_lsp.syntax.module import Definition, Function, Module, docstring_of, first_line

_GOES_ON = re.compile(r"\s*(else|elif|except|finally)\b")


@dataclass(frozen=True)
class Clause:
    lead: range
    """The comments and blank lines above it."""
    head: range
    """A simple statement, or the header of a block with its decorators."""
    body: list["Statement"] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Statement:
    module: Module
    node: ast.AST | None
    clauses: list[Clause]

    @property
    def lines(self) -> range:
        last = self.clauses[-1]
        stop = last.body[-1].lines.stop if last.body else last.head.stop
        return range(self.clauses[0].lead.start, stop)

    @property
    def margin(self) -> str:
        return margin(self.module.lines[self.clauses[0].head.start])

    @property
    def is_docstring(self) -> bool:
        owner = self.module.parents.get(self.node) if self.node else None
        return isinstance(owner, Definition | ast.Module) and docstring_of(owner) is self.node

    @cached_property
    def frame(self) -> tuple[str, ...]:
        """Two statements with the same frame can have their blocks changed one by one."""
        if self.is_docstring:
            return self.margin, "docstring"
        if isinstance(self.node, Definition) and self.clauses[0].body:
            return self.margin, "definition", self.node.name
        return self.margin, *(code_on(self.module, each.head) for each in self.clauses)

    @property
    def defines(self) -> set[str]:
        """The names of a function, an import or a constant."""
        match self.node:
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                return {name}
            case ast.Import(aliases) | ast.ImportFrom(names=aliases):
                return {each.asname or each.name.partition(".")[0] for each in aliases}
            case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
                is_local = any(isinstance(e, Function) for e in self.module.ancestors(self.node))
                return set() if is_local else {name}
        return set()


def statements_of(module: Module) -> list[Statement]:
    nodes: dict[int, ast.AST] = {}
    for node in (each for each in ast.walk(module.tree) if isinstance(each, ast.stmt)):
        nodes.setdefault(first_line(node), node)
    top: list[Statement] = []
    open_blocks, start = [(-1, top)], 0
    while head := _next_head(module, start):
        line, clause = module.lines[head.start], Clause(range(start, head.start), head)
        while open_blocks[-1][0] >= len(margin(line)):
            open_blocks.pop()
        block = open_blocks[-1][1]
        if _GOES_ON.match(line):
            block[-1].clauses.append(clause)
        else:
            block.append(Statement(module, nodes.get(head.start), [clause]))
        open_blocks.append((len(margin(line)), clause.body))
        start = head.stop
    return top


def code_on(module: Module, lines: range) -> str:
    """Without comments or spacing."""
    cut = {each.line: len(each.text) for each in module.comments_on(lines)}
    written = (module.lines[at].rstrip("\r\n") for at in lines)
    kept = (each[: len(each) - cut.get(at, 0)] for at, each in zip(lines, written, strict=True))
    return "".join("".join(kept).split())


def _next_head(module: Module, start: int) -> range | None:
    for at in range(start, len(module.lines)):
        if (opening := module.lines[at].lstrip()[:1]) not in ("", "#"):
            stop = module.logical_line(at).stop
            rest = _next_head(module, stop) if opening == "@" else None
            return range(at, rest.stop if rest else stop)
    return None
