"""What a model is shown around the unit."""

import ast
import re
from itertools import islice
from pathlib import Path

from sr_lsp.base.text import unix_newlines
from sr_lsp.config.rubric import Profile
from sr_lsp.loop.replies import fenced
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.syntax.cells import depended_on
from sr_lsp.syntax.context import context_of
from sr_lsp.syntax.docstrings import style_of
from sr_lsp.syntax.module import Function
from sr_lsp.syntax.units import Unit
from sr_lsp.tasks.related import Related

_MOST_CALLS, _CALLS_READ = 5, 40


def briefing(unit: Unit, profile: Profile, snapshot: Snapshot, path: Path) -> str:
    context, parts = context_of(unit, profile.context_chars), []
    if snapshot.cell:
        earlier = depended_on(snapshot.cell, unit.module.text).splitlines(keepends=True)
        while sum(map(len, earlier)) > profile.context_chars:
            del earlier[0]
        context = f"{''.join(earlier)}{context}".strip()
    if profile.shows_callers:
        related = Related(unit, snapshot, path)
        room = min(profile.context_chars - len(context), profile.context_chars // 2)
        context = f"{context}\n{related.definitions(room)}".strip()
        calls = dict.fromkeys(call[:160] for call in islice(related.calls(), _CALLS_READ))
        if shown := "\n".join(islice(calls, _MOST_CALLS)):
            parts.append(f"How callers and tests use it:\n{fenced(shown)}")
        parts.append(_conventions(unit))
    return "\n".join([f"For reference only:\n{fenced(context)}", *parts] if context else parts)


def _conventions(unit: Unit) -> str:
    text = unit.module.text
    style = style_of(re.sub(r"(?m)^[ \t]+", "", unix_newlines(text)))
    nodes = [*ast.walk(unit.module.tree)]
    has_hints = any(
        (isinstance(e, Function) and e.returns) or (isinstance(e, ast.arg) and e.annotation)
        for e in nodes
    )
    habits = [
        "single quotes" if text.count("'") > text.count('"') else "double quotes",
        "type hints" if has_hints else "no type hints",
    ]
    if style != "prose":
        habits.append(f"{style}-style docstrings")
    if any(getattr(each, "name", "") == "unicode_literals" for each in nodes):
        habits.append("syntax that Python 2 can run")
    return f"The file uses {', '.join(habits)}."
