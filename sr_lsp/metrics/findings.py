"""Findings that need no model: each names a place in the code and what to do there."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from sr_lsp.base.finding import Finding
from sr_lsp.metrics import structure
from sr_lsp.metrics.contract import contracts
from sr_lsp.metrics.cost import costly_patterns
from sr_lsp.metrics.readability import unclear_variables
from sr_lsp.metrics.shape_findings import (
    deep_flow,
    excerpt,
    hard_flow,
    long_functions,
    opening,
    poor_comments,
)
from sr_lsp.metrics.silence import is_silenced
from sr_lsp.syntax.locate import name_span
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.scopes import Use
from sr_lsp.syntax.units import Unit

READABILITY = ("meaningful-names", "comments-per-line", "function-units", "cognitive-complexity")
NESTING_LIMIT = 4
COMPLEXITY_LIMIT = 20


def measured_findings(
    unit: Unit, measures: tuple[str, ...] = READABILITY, original: Unit | None = None
) -> list[Finding]:
    finders = {
        "meaningful-names": _unclear_names(unit, original),
        "comments-per-line": poor_comments(unit),
        "function-units": long_functions(unit),
        "cognitive-complexity": chain(
            hard_flow(unit), () if "nesting" in measures else deep_flow(unit)
        ),
        "nesting": _deep_nesting(unit),
        "complexity": _high_complexity(unit),
        "costly-patterns": _costly_patterns(unit),
        "docstring": _untrue_docstrings(unit),
    }
    module = unit.module
    found = (
        replace(finding, quote=finding.span.of(module.text))
        for name in measures
        for finding in finders.get(name, ())
        if not is_silenced(module, module.lines.line_of(finding.span.start), name)
    )
    return sorted(found, key=lambda finding: finding.span)


def _unclear_names(unit: Unit, original: Unit | None) -> Iterator[Finding]:
    for variable in unclear_variables(unit, original):
        use = next(use for use in variable.uses if use.binds and use.line in unit.lines)
        yield Finding(
            "meaningful-names",
            name_span(unit.module, use) or opening(unit.module, use.node),
            f"`{variable.name}` does not say what it holds.",
            _how_to_name(unit.module, use),
            variable=variable.address,
        )


def _how_to_name(module: Module, use: Use) -> str:
    if use.kind == "parameter":
        return "Name it after what callers pass."
    match module.parents.get(use.node):
        case ast.For(iter=source) | ast.AsyncFor(iter=source):
            return f"Name it after one item of {excerpt(module, source)}."
        case ast.Assign(value=ast.Constant() | ast.List(elts=[]) | ast.Dict(keys=[])):
            return "Name it after what it comes to hold."
        case ast.Assign(value=value) | ast.withitem(context_expr=value):
            return f"Name it after its value, {excerpt(module, value)}."
    return "Name it after its value."


def _deep_nesting(unit: Unit) -> Iterator[Finding]:
    for _, body in structure.bodies(unit):
        too_deep = [node for node, depth in structure.nested_blocks(body) if depth > NESTING_LIMIT]
        if too_deep:
            yield Finding(
                "nesting",
                opening(unit.module, too_deep[0]),
                f"Blocks nest {structure.nesting(body)} deep here.",
                "Leave early, or move the inner blocks into a function.",
            )


def _high_complexity(unit: Unit) -> Iterator[Finding]:
    for function, body in structure.bodies(unit):
        if (paths := structure.complexity(body)) > COMPLEXITY_LIMIT:
            yield Finding(
                "complexity",
                opening(unit.module, function or next(structure.nested_blocks(body), body)[0]),
                f"{f'`{function.name}`' if function else 'This code'} has a complexity of {paths}.",
                "Split it into functions that each do one thing.",
            )


def _costly_patterns(unit: Unit) -> Iterator[Finding]:
    for each in costly_patterns(unit):
        yield Finding("costly-patterns", opening(unit.module, each.node), each.problem, each.fix)


def _untrue_docstrings(unit: Unit) -> Iterator[Finding]:
    for each in contracts(unit):
        if each.complaint:
            fix = "Put it right." if each.docstring else "Write one."
            yield Finding("docstring", opening(unit.module, each.function), each.complaint, fix)
