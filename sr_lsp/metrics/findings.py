"""Findings that need no model: each names a place in the code and what to do there."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from sr_lsp.base.finding import Finding
from sr_lsp.base.text import Span
from sr_lsp.metrics import structure
from sr_lsp.metrics.contract import contracts
from sr_lsp.metrics.cost import costly_patterns
from sr_lsp.metrics.measures import COMPLEXITY_LIMIT, NESTING_LIMIT, unclear_variables
from sr_lsp.metrics.silence import is_silenced
from sr_lsp.syntax.locate import name_span
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.units import Unit

READABILITY = ("meaningful-names", "nesting", "complexity")


def measured_findings(
    unit: Unit, measures: tuple[str, ...] = READABILITY, original: Unit | None = None
) -> list[Finding]:
    finders = {
        "meaningful-names": _unclear_names(unit, original),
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
            name_span(unit.module, use) or _opening(unit.module, use.node),
            f"`{variable.name}` does not say what it holds.",
            "Name it after its value.",
            variable=variable.address,
        )


def _deep_nesting(unit: Unit) -> Iterator[Finding]:
    for _, body in structure.bodies(unit):
        too_deep = [node for node, depth in structure.nested_blocks(body) if depth > NESTING_LIMIT]
        if too_deep:
            yield Finding(
                "nesting",
                _opening(unit.module, too_deep[0]),
                f"Blocks nest {structure.nesting(body)} deep here.",
                "Leave early, or move the inner blocks into a function.",
            )


def _high_complexity(unit: Unit) -> Iterator[Finding]:
    for function, body in structure.bodies(unit):
        if (paths := structure.complexity(body)) > COMPLEXITY_LIMIT:
            yield Finding(
                "complexity",
                _opening(unit.module, function or next(structure.nested_blocks(body), body)[0]),
                f"{f'`{function.name}`' if function else 'This code'} has a complexity of {paths}.",
                "Split it into functions that each do one thing.",
            )


def _costly_patterns(unit: Unit) -> Iterator[Finding]:
    for each in costly_patterns(unit):
        yield Finding("costly-patterns", _opening(unit.module, each.node), each.problem, each.fix)


def _untrue_docstrings(unit: Unit) -> Iterator[Finding]:
    for each in contracts(unit):
        if each.complaint:
            fix = "Put it right." if each.docstring else "Write one."
            yield Finding("docstring", _opening(unit.module, each.function), each.complaint, fix)


def _opening(module: Module, node: ast.AST) -> Span:
    """The part of a node that is on its first line."""
    span = module.span(node)
    line = module.lines.line_of(span.start)
    return Span(
        span.start, min(span.end, module.lines.start(line) + len(module.lines[line].rstrip()))
    )
