"""The summaries as a table, and as a page with plots."""

import html
from collections.abc import Callable, Iterator, Mapping

from sr_lsp.base.figures import figure
from sr_lsp.evaluate.summary import Estimate, Summary
from sr_lsp.report.html import page

_Cell = Estimate | str | int
_Line = tuple[str, str, Callable[[Summary], _Cell]]
"""A title, the format of its figures, and the figure."""

_RATIO = "meaningful_variable_ratio"
_OF_TASK: dict[str, list[_Line]] = {
    "readability": [
        ("meaningful variables, before", ".2f", lambda arm: f"{arm.before[_RATIO].value:.2f}"),
        ("meaningful variables", ".2f", lambda arm: arm.after[_RATIO]),
        ("  with broken results undone", ".2f", lambda arm: arm.working_ratio),
        ("comments per line", ".2f", lambda arm: arm.after["comments_per_line"]),
        ("function units", ".1f", lambda arm: arm.after["function_units"]),
    ],
    "optimization": [
        ("pass the tests and are faster", "", lambda arm: arm.optimized),
        ("verified speed-ups", ".0%", lambda arm: arm.verified_share),
        (
            "  median speed-up",
            "",
            lambda arm: figure(arm.median_speedup) if arm.median_speedup else "-",
        ),
        ("  in any iteration", "", lambda arm: arm.verified_at_any_iteration),
    ],
}
_SHARED: list[_Line] = [
    ("by iteration, from 0", "", lambda arm: " ".join(f"{each:.2f}" for each in arm.by_iteration)),
    ("fail the dataset's tests", ".0%", lambda arm: arm.broken_share),
    ("  though proved or tested", "", lambda arm: arm.broken_though_passed),
    ("calls each", ".1f", lambda arm: arm.usage["calls"]),
    ("tokens in", ",.0f", lambda arm: arm.usage["input_tokens"]),
    ("  of them cached", ",.0f", lambda arm: arm.usage["cached_tokens"]),
    ("tokens out", ",.0f", lambda arm: arm.usage["output_tokens"]),
    ("model seconds", ".0f", lambda arm: arm.usage["seconds"]),
    ("other seconds", ".1f", lambda arm: arm.usage["other_seconds"]),
]
_PLOTTED = (
    "  with broken results undone",
    "verified speed-ups",
    "fail the dataset's tests",
    "tokens out",
    "model seconds",
)
_LEFT, _SPAN, _ROW = 180, 380, 24


def table(task: str, arms: Mapping[str, Summary]) -> list[list[str]]:
    """The first row names the arms. A figure has its 95% interval in brackets."""
    counts: list[_Line] = [
        ("problems", "", lambda arm: arm.problems),
        ("changed", "", lambda arm: arm.changed),
    ]
    return [["", *arms]] + [
        [title, *(_shown(cell(arm), form) for arm in arms.values())]
        for title, form, cell in (*counts, *_OF_TASK[task], *_SHARED)
    ]


def html_page(title: str, task: str, arms: Mapping[str, Summary]) -> str:
    rows = ("".join(f"<td>{html.escape(cell)}</td>" for cell in row) for row in table(task, arms))
    parts = [f"<h1>{html.escape(title)}</h1><table><tr>{'</tr><tr>'.join(rows)}</tr></table>"]
    for name, form, cell in (*_OF_TASK[task], *_SHARED):
        if name in _PLOTTED:
            heading = f"meaningful variables, {name.strip()}" if name[0] == " " else name
            found = {arm: cell(each) for arm, each in arms.items()}
            parts += f"<h2>{heading}</h2>", _svg(_ROW * len(arms), _intervals(found, form))
    parts += "<h2>gain by iteration</h2>", _svg(240, _curves(arms))
    return page("".join(parts))


def _shown(cell: _Cell, form: str) -> str:
    if isinstance(cell, Estimate):
        return f"{cell.value:{form}} ({cell.low:{form}} to {cell.high:{form}})"
    return str(cell)


def _svg(height: int, parts: Iterator[str]) -> str:
    return f'<svg viewBox="0 0 640 {height}" role="img">{"".join(parts)}</svg>'


def _intervals(cells: Mapping[str, _Cell], form: str) -> Iterator[str]:
    found = {arm: each for arm, each in cells.items() if isinstance(each, Estimate)}
    scale = _SPAN / max(1, *(each.high for each in found.values()))
    yield f'<path class="grid" d="M{_LEFT} 0v{_ROW * len(found)}"/>'
    for place, (arm, each) in enumerate(found.items()):
        low, x, high = (round(_LEFT + scale * at, 1) for at in (each.low, each.value, each.high))
        y = _ROW * place + _ROW // 2
        yield (
            f'<g class="{"after" if arm == "ours" else "before"}"><text y="{y + 4}">{arm}</text>'
            f'<polyline points="{low},{y} {high},{y}"/><circle cx="{x}" cy="{y}" r="4"/>'
            f'<text x="{high + 8}" y="{y + 4}">{each.value:{form}}</text></g>'
        )


def _curves(arms: Mapping[str, Summary]) -> Iterator[str]:
    steps = len(next(iter(arms.values())).by_iteration)
    xs = [round(40 + 400 * at / max(steps - 1, 1)) for at in range(steps)]
    for level in (0, 0.5, 1):
        y = 210 - 200 * level
        yield f'<path class="grid" d="M40 {y}h400"/><text y="{y + 4}">{level}</text>'
    yield from (f'<text x="{x - 3}" y="232">{at}</text>' for at, x in enumerate(xs))
    label = 0.0
    for arm, each in sorted(arms.items(), key=lambda item: -item[1].by_iteration[-1]):
        ys = [round(210 - 200 * value, 1) for value in each.by_iteration]
        points, label = " ".join(map("{},{}".format, xs, ys)), max(ys[-1] + 4, label + 13)
        yield (
            f'<g class="{"after" if arm == "ours" else "before"}"><polyline points="{points}"/>'
            f'<text x="450" y="{label}">{arm}</text></g>'
        )
