"""Why changed code was not reached, in the code's own terms."""

import ast
from collections.abc import Iterable, Iterator
from itertools import pairwise

from sr_lsp.base.figures import lines_text
from sr_lsp.checks.changes import Version
from sr_lsp.sandbox.worker.probes import LOOPS, line_of, probe_id, probed_nodes
from sr_lsp.syntax.module import Function, walk

_LONGEST_QUOTE = 70


def ranges(probes: Iterable[int]) -> str:
    return lines_text(map(line_of, probes))


def obstacles(version: Version, missed: set[int], reached: set[int]) -> dict[str, str]:
    """What stood in the way, each with what an input would have to do, if that is known."""
    roots = [version.module.tree, *version.beyond]
    parents = {child: node for node in walk(roots) for child in ast.iter_child_nodes(node)}
    probed: dict[int, ast.AST] = {probe_id(e): e for root in roots for e in probed_nodes(root)}
    found: dict[str, str] = {}
    for probe in sorted(missed, key=abs):
        if not (node := probed.get(abs(probe))):
            continue
        if probe < 0 and -probe in reached and isinstance(node, ast.If):
            found.update([_never(node.test, "false")])
            continue
        if probe < 0 and isinstance(node, LOOPS):
            if probe_id(node.body[0]) in reached:
                head = node.test if isinstance(node, ast.While) else node.iter
                found[f"the loop over {_at(head)} never turned twice"] = "that loop turns twice"
            continue
        chain = [node]
        while chain[-1] in parents:
            chain.append(parents[chain[-1]])
        for inner, outer in pairwise(chain):
            if obstacle := next(_between(inner, outer, reached, parents), None):
                found.update([obstacle])
                break
    return found


def _between(
    inner: ast.AST, outer: ast.AST, reached: set[int], parents: dict[ast.AST, ast.AST]
) -> Iterator[tuple[str, str]]:
    """Nothing, if `outer` was not reached either."""
    blocks = (getattr(outer, each, None) for each in ("body", "orelse", "finalbody"))
    block = next((each for each in blocks if isinstance(each, list) and inner in each), [inner])
    if isinstance(inner, ast.stmt) and probe_id(inner) in reached:
        yield f"no run got through the statement on line {line_of(probe_id(inner))}", ""
    for earlier in reversed(block[: block.index(inner)]):
        if isinstance(earlier, ast.stmt) and probe_id(earlier) in reached:
            if (
                isinstance(earlier, ast.If)
                and not earlier.orelse
                and -probe_id(earlier) not in reached
            ):
                yield _never(earlier.test, "false")
            yield f"no run worked beyond line {line_of(probe_id(earlier))}", ""
    if isinstance(outer, Function):
        yield f"no run worked beyond the start of `{outer.name}`", ""
    statement = outer
    while not isinstance(statement, ast.stmt) and statement in parents:
        statement = parents[statement]
    if isinstance(statement, ast.stmt) and probe_id(statement) in reached:
        yield from _gate(inner, block, outer, reached)


def _gate(
    inner: ast.AST, block: list[ast.AST], outer: ast.AST, reached: set[int]
) -> Iterator[tuple[str, str]]:
    match outer:
        case ast.If(test=test) | ast.IfExp(test=test) | ast.While(test=test) if inner is not test:
            is_first = inner is outer.body or block is outer.body
            if not any(probe_id(each) in reached for each in probed_nodes(block[0])):
                yield _never(test, "true" if is_first else "false")
        case ast.BoolOp(op=op, values=values) if inner in values[1:]:
            before = next(one for one, other in pairwise(values) if other is inner)
            yield _never(before, "true" if isinstance(op, ast.And) else "false")
        case ast.For(iter=items) | ast.AsyncFor(iter=items) if block is outer.body:
            yield f"{_at(items)} never gave an item", f"{_quoted(items)} is not empty"
        case ast.comprehension(iter=items):
            yield f"{_at(items)} never gave an item", f"{_quoted(items)} is not empty"
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            yield f"{_at(outer)} never made an item", "it makes one"
        case ast.ExceptHandler(type=kind):
            error = _quoted(kind) if kind else "an error"
            yield (
                f"{error} was never caught on line {line_of(probe_id(outer))}",
                f"{error} is raised",
            )
        case ast.match_case(pattern=pattern):
            yield f"{_at(pattern)} never matched", f"{_quoted(pattern)} matches"
        case ast.Lambda():
            yield f"{_at(outer)} was never called", "it is called"


def _never(test: ast.AST, how: str) -> tuple[str, str]:
    return f"{_at(test)} was never {how}", f"{_quoted(test)} is {how}"


def _at(node: ast.AST) -> str:
    return f"{_quoted(node)} on line {line_of(probe_id(node))}"


def _quoted(node: ast.AST) -> str:
    text = ast.unparse(node)
    return f"`{text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + '...'}`"
