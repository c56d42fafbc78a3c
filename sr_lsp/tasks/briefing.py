"""What a model is shown around the unit."""

import re
from itertools import islice

from sr_lsp.base.text import unix_newlines
from sr_lsp.config.rubric import Profile
from sr_lsp.loop.replies import fenced
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.syntax.context import callers_of, context_of
from sr_lsp.syntax.docstrings import style_of
from sr_lsp.syntax.module import Definition
from sr_lsp.syntax.units import Unit

_MOST_CALLS = 8


def briefing(unit: Unit, profile: Profile, neighbours: Neighbours) -> str:
    parts = []
    if context := context_of(unit, profile.context_chars):
        parts.append(f"For reference only:\n{fenced(context)}")
    if profile.shows_callers:
        names = {each.name for each in unit.statements if isinstance(each, Definition)}
        calls = callers_of(unit.module, names, unit.lines)[:_MOST_CALLS]
        for name in sorted(names):
            calls += islice(neighbours.lines_calling(name), _MOST_CALLS)
        if shown := [call[:160] for call in dict.fromkeys(calls)][: _MOST_CALLS * 2]:
            parts.append("How callers and tests use it:\n" + fenced("\n".join(shown)))
        parts.append(_conventions(unit))
    return "\n".join(parts)


def _conventions(unit: Unit) -> str:
    text = unit.module.text
    style = style_of(re.sub(r"(?m)^[ \t]+", "", unix_newlines(text)))
    habits = [
        "single quotes" if text.count("'") > text.count('"') else "double quotes",
        "type hints" if ") -> " in text else "no type hints",
    ]
    if style != "prose":
        habits.append(f"{style}-style docstrings")
    return f"The file uses {', '.join(habits)}."
