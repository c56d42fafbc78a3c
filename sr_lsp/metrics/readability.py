"""The scores of the paper's three measures and of cognitive complexity, each with its reasons."""

from collections.abc import Sequence

from sr_lsp.base.figures import counted
from sr_lsp.base.text import split_lines
from sr_lsp.metrics.conventions import is_conventional
from sr_lsp.metrics.names import is_meaningful
from sr_lsp.metrics.pieces import FEW_SHREDS, Piece, heaviest, pieces, unused_functions
from sr_lsp.metrics.reading import Reading, listed, on_lines
from sr_lsp.metrics.remarks import remarks_in
from sr_lsp.syntax.scopes import Binding
from sr_lsp.syntax.units import Unit

_EVIDENT_COMPLEXITY = 5
_EVIDENT_STATEMENTS = 15
"""Up to both of these, code with clear names needs no comment."""
_DOCSTRING = 3
"""The number of comments that one stands for."""
_CLUTTER = 0.1
"""The cost of a comment or a function that is only in the way."""
_MOST_PIECES = 3


def meaningful_ratio(unit: Unit) -> float | None:
    names = {variable.name for variable in unit.variables}
    return sum(map(is_meaningful, names)) / len(names) if names else None


def comment_ratio(unit: Unit) -> float:
    return len(unit.comments) / max(sum(bool(each.strip()) for each in split_lines(unit.text)), 1)


def unclear_variables(unit: Unit, original: Unit | None = None) -> list[Binding]:
    """The variables whose names would stop a reader.

    One that was unclear in the original stays so, however good its neighbours have become.
    """
    known = (
        {each.address for each in unclear_variables(original)}
        if original and original is not unit
        else set()
    )
    return [
        variable
        for variable in unit.variables
        if not is_meaningful(variable.name)
        and (variable.address in known or not is_conventional(unit.module, variable))
    ]


def meaningful_names(unit: Unit, original: Unit, target: float) -> Reading:
    # Counted against the original's variables, so that adding well-named ones gains nothing.
    unclear = [each.name for each in unclear_variables(unit, original)]
    names = dict.fromkeys(each.name for each in unit.variables)
    short = [each for each in names if not is_meaningful(each) and each not in unclear]
    penalty = (len(unclear) + 0.1 * len(short)) / max(len(original.variables), 1)
    ratio, clear = meaningful_ratio(unit), sum(map(is_meaningful, names))
    return Reading(
        max(0.0, min(1.0, (1 - penalty) / target)),
        f"meaningful variables {'-' if ratio is None else f'{ratio:.2f}'}",
        [f"Clear names: {clear} of {len(names)}."] if clear else [],
        [
            f"{kind}: {listed(f'`{each}`' for each in found)}."
            for kind, found in (("Unclear names", unclear), ("Short, but easy to follow", short))
            if found
        ],
    )


def comments_per_line(unit: Unit, original: Unit, target: float) -> Reading:
    """Useful comments for each statement of involved code, up to the target."""
    wanted = given = 0.0
    telling, echoes, dead, documented, wanting = list[int](), [], [], [], []
    for piece in pieces(unit, original):
        remarks = remarks_in(unit, piece)
        echoes += [each.line for each in remarks.echoes]
        dead += [each.line for each in remarks.dead]
        if piece.complexity <= _EVIDENT_COMPLEXITY and piece.size <= _EVIDENT_STATEMENTS:
            continue
        need, has = target * piece.size, len(remarks.telling)
        if remarks.has_docstring:
            has += _DOCSTRING
            documented.append(piece.name)
        wanted, given = wanted + need, given + min(has, need)
        telling += [each.line for each in remarks.telling]
        if has < need:
            has_words = counted(len(remarks.telling), "useful comment")
            docstring = f"{'a' if remarks.has_docstring else 'no'} useful docstring"
            size = counted(piece.size, "statement")
            wanting.append(f"{piece.name} has {has_words} and {docstring} for {size}.")
    raised = [f"Useful comments: {on_lines(telling)}."] if telling else []
    raised += [f"Explained by a docstring: {listed(documented)}."] if documented else []
    clutter = (("Commented-out code", dead), ("Comments that only repeat the code", echoes))
    return Reading(
        (1 + given) / (1 + wanted) / (1 + _CLUTTER * (len(dead) + len(echoes))),
        f"comments per line {comment_ratio(unit):.2f}",
        raised if wanted else ["It is simple enough to need no comment."],
        wanting[:_MOST_PIECES] + [f"{kind}: {on_lines(at)}." for kind, at in clutter if at],
    )


def function_units(unit: Unit, original: Unit, target: float) -> Reading:
    """Only what is over the target in each function counts, so a wrapper earns nothing."""
    found = pieces(unit, original)
    long = sorted((each for each in found if each.size > target), key=lambda each: -each.size)
    lowered = [
        f"{_named(each)} has {each.size} statements, over {target:g}."
        for each in long[:_MOST_PIECES]
    ]
    shredded = [each for each in found if len(each.shreds) > FEW_SHREDS]
    unused = unused_functions(unit, original)
    for kind, functions in (
        ("Tiny helpers, each called once", [e for p in shredded for e in p.shreds.values()]),
        ("Never called", unused),
    ):
        lowered += [f"{kind}: {listed(f'`{e.name}`' for e in functions)}."] if functions else []
    clutter = len(unused) + sum(len(each.shreds) - FEW_SHREDS for each in shredded)
    fitting = [e.name for e in found if e.function and e not in long and e.function not in unused]
    return Reading(
        _within([each.size for each in found], target) / (1 + _CLUTTER * clutter),
        f"function units {len(unit.functions)}",
        [f"Short enough to read at once: {listed(fitting)}."] if fitting else [],
        lowered,
    )


def cognitive_complexity(unit: Unit, original: Unit, target: float) -> Reading:
    found = sorted(pieces(unit, original), key=lambda each: -each.complexity)
    hard = [each for each in found if each.complexity > target]
    return Reading(
        _within([each.complexity for each in found], target),
        f"cognitive complexity {found[0].complexity}",
        [] if hard else ["The flow is easy to follow."],
        [_why_hard(each, target) for each in hard[:_MOST_PIECES]],
    )


def _why_hard(piece: Piece, target: float) -> str:
    words = f"{_named(piece)} has a cognitive complexity of {piece.complexity}, over {target:g}."
    if part := heaviest(piece.body, ((each.line, each.points) for each in piece.breaks)):
        words += f" The block on line {part[0].lineno} adds {part[1]}."
    return words


def _named(piece: Piece) -> str:
    helpers = counted(len(piece.shreds), "tiny helper")
    return f"{piece.name}, with its {helpers}," if piece.shreds else piece.name


def _within(figures: Sequence[int], target: float) -> float:
    """A half at three times the target. It never reaches 0, so every step down shows."""
    return 1 / (1 + sum(max(0.0, each - target) for each in figures) / (2 * target))
