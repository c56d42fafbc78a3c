"""Ask a model for code that reaches what no input has. `verify` and the loop both do so here."""

import textwrap
from collections.abc import Awaitable, Callable
from pathlib import Path

from sr_lsp.checks import set_up
from sr_lsp.checks.evidence import Evidence, Verdict
from sr_lsp.checks.given import syntax_trouble
from sr_lsp.checks.verdicts import lines_of
from sr_lsp.loop.replies import BadReplyError, code_blocks, fenced
from sr_lsp.loop.task import AskForInputs
from sr_lsp.syntax.module import Module

_MOST_LINES = 30
_REQUEST = """\
Write a little set-up code, in one Python block, that calls {functions} so that {wanted}. \
It will also serve for later versions, so let every condition go both ways and every loop turn \
twice. Build the real objects, database rows and files that the calls need, and fakes or \
`unittest.mock.patch` for the network and for processes. You may go through a caller.
It runs at the top level of a sandbox, in an empty folder, on the old version and on the new. \
The file's own top-level names are defined, and `subject` is its module. Use only what both \
versions have. Assert nothing: each call is compared for you, up to 24 different ones."""


def could_help(evidence: Evidence | None) -> bool:
    """Whether functions were run, and the inputs fell short."""
    return bool(evidence and evidence.a_run_may_clear and evidence.runs and evidence.runs.functions)


async def with_set_up(
    ask: AskForInputs,
    check: Callable[[str], Awaitable[Evidence]],
    evidence: Evidence,
    versions: tuple[Module, Module],
    path: Path,
    attempts: int = 2,
) -> tuple[Evidence, str]:
    """The best evidence, and the code that gave it. Code that helps is kept for the next check.

    The model's word is no evidence: only what its code reaches counts.
    """
    best, feedback = "", ""
    for _ in range(attempts):
        if not (could_help(evidence) and evidence.runs):
            break
        try:
            code = await ask(evidence.cause, feedback + _request(evidence, versions), _code_in)
        except BadReplyError:
            break
        found = await check(code)
        if has_helped := _is_better(found, evidence):
            set_up.keep(path, list(evidence.runs.functions), code)
            evidence, best = found, code
        outcome = "helped, and is kept" if has_helped else "reached nothing new"
        troubles = (each for each in found.notes if "set-up code" in each or code in each)
        feedback = " ".join([f"Your last code {outcome}.", *troubles]) + "\n"
    return evidence, best


def _request(evidence: Evidence, versions: tuple[Module, Module]) -> str:
    assert evidence.runs
    parts = []
    for side, module, probes in zip(("old", "new"), versions, evidence.runs.missed, strict=True):
        numbers = sorted(lines_of(probes))[:_MOST_LINES]
        spans = (module.lines.span(each - 1, each - 1) for each in numbers)
        texts = (module.text[each.start : each.end].rstrip() for each in spans)
        if listing := "\n".join(f"{at}: {text}" for at, text in zip(numbers, texts, strict=True)):
            parts.append(f"No real input ran these lines of the {side} file:\n{fenced(listing)}")
    wanted = "those lines run" if parts else "the change runs on real objects"
    functions = " or ".join(f"`{each}`" for each in dict.fromkeys(evidence.runs.functions))
    return "\n".join([*parts, _REQUEST.format(functions=functions, wanted=wanted)])


async def _code_in(answer: str) -> str:
    readings = [textwrap.dedent(each).strip() for each in code_blocks(answer)]
    if code := next((each for each in readings if not syntax_trouble(each)), None):
        return code
    raise BadReplyError(f"is not Python ({syntax_trouble(readings[-1])})")


def _is_better(found: Evidence, before: Evidence) -> bool:
    if found.verdict is not Verdict.UNVERIFIED or (found.runs and not found.a_run_may_clear):
        return True
    now, was = (sum(map(len, e.runs.missed)) if e.runs else None for e in (found, before))
    return now is not None and was is not None and now < was
