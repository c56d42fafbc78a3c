"""The code actions. An editor asks on every move of the cursor, so nothing is checked here."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from lsprotocol import types

from sr_lsp.base.finding import BUG, HOT
from sr_lsp.base.text import printable
from sr_lsp.lsp.documents import Document, Revision, as_json
from sr_lsp.lsp.questions import Questions
from sr_lsp.lsp.session import Session

if TYPE_CHECKING:
    from sr_lsp.analysis.mends import Mend
    from sr_lsp.lsp.runs import Run

Action = dict[str, Any]
"""A CodeAction as JSON: converting lsprotocol's classes would take most of the request's time."""

REFINE_KIND = f"{types.CodeActionKind.RefactorRewrite.value}.selfRefine"
FIX_KIND = f"{types.CodeActionKind.QuickFix.value}.selfRefine"
MEND_KIND = f"{FIX_KIND}.mend"
_MOST_FIXES = 5


def code_actions(session: Session, params: types.CodeActionParams) -> list[Action]:
    uri = params.text_document.uri
    if not (document := session.documents.get(uri)):
        return []
    session.live[uri].look_for_a_profile()
    where = {"uri": uri, "range": as_json(params.range)}
    waiting = [*_answers(session.client.questions), *_fixes(session, document, params.range)]
    starting = [
        _action(f"Self-Refine selection: {task}", "refine", where | {"task": task}, task)
        for task in session.offers[uri].names()
    ]
    if document.current.is_python:
        starting.append(_action("Self-Refine selection: critique only", "critique", where))
    runs = session.runs_in(uri)
    if session.client.draws_reviews:
        actions = [*waiting, *starting, *(each for run in runs for each in _about(run))]
    else:  # The menu is the review.
        review = (each for run in runs for each in (*_about(run), *_about_hunks(run)))
        actions = [*waiting, *review, *starting]
    only = [getattr(kind, "value", kind) for kind in params.context.only or ()]
    if only and "" not in only:
        prefixes = tuple(f"{kind}." for kind in only)
        actions = [action for action in actions if f"{action['kind']}.".startswith(prefixes)]
    if session.client.can("text_document.code_action.code_action_literal_support"):
        return actions
    return [action["command"] for action in actions]


def _answers(questions: Questions) -> Iterator[Action]:
    for text, key in {each.text: key for key, each in questions.open.items()}.items():
        for choice in questions.open[key].choices:
            title = f"Self-Refine: answer “{choice}” to: {printable(text)}"
            yield _action(title, "answer", {"question": key, "choice": choice})


def _fixes(session: Session, document: Document, where: types.Range) -> Iterator[Action]:
    if not (shown := document.diagnostics()):
        return
    revision = document.current
    span = revision.span_of(where)
    start, end = span.start, span.end
    touched = [each for each in shown if each.span.start <= end and start <= each.span.end]
    offered = set()
    # To fix a bug is to change behaviour, which every check would refuse.
    for each in [e for e in touched if e.finding.aspect != BUG][:_MOST_FIXES]:
        diagnostic = revision.diagnostic_json(each)
        argument = {"uri": revision.uri, "range": diagnostic["range"], "task": each.task}
        if each.finding.aspect == HOT:  # A selection of one line is widened to its function.
            action = _action("Self-Refine: optimize this function", "refine", argument)
            yield action | {"kind": FIX_KIND, "diagnostics": [diagnostic]}
            continue
        for mend in session.live[revision.uri].mends(each.finding):
            if mend.move not in offered:
                offered.add(mend.move)
                yield _mend(session, revision, mend) | {"diagnostics": [diagnostic]}
        quote = " ".join(each.span.of(revision.text).split())
        title = f"Self-Refine: fix this finding ({quote[:30]})"
        action = _action(title, "fix", argument | {"finding": each.finding.message})
        yield action | {"kind": FIX_KIND, "diagnostics": [diagnostic]}


def _mend(session: Session, revision: Revision, mend: Mend) -> Action:
    """Its edit is made and proved only once it is chosen."""
    title = f"Self-Refine: {printable(mend.title)}"
    argument = {"uri": revision.uri, "version": revision.version, "move": vars(mend.move)}
    if session.client.resolves_edits:
        return {"title": title, "kind": MEND_KIND, "data": argument}
    return _action(title, "mend", argument) | {"kind": MEND_KIND}


def _about(run: Run) -> Iterator[Action]:
    which, view = {"run": run.id}, run.view
    if run.working:
        yield _action(f"Self-Refine: cancel {view.name if view else run.task}", "cancel", which)
    if not view or (run.working and not view.proposal):
        return
    if view.proposal:
        yield _action(f"Self-Refine: review the proposal for {view.name}", "show", which)
        yield _action(f"Self-Refine: accept the proposal for {view.name}", "accept", which)
    if not (view.stale or run.working):
        yield _action(f"Self-Refine: refine {view.name} again, with an instruction", "again", which)
    what = "reject the proposal for" if view.has_proposal else "clear the critique of"
    yield _action(f"Self-Refine: {what} {view.name}", "reject", which)


def _about_hunks(run: Run) -> Iterator[Action]:
    if run.working or not (proposal := run.view and run.view.proposal):
        return
    if {hunk.checked for hunk in proposal.hunks} == {True, False}:
        title = f"Self-Refine: accept the checked hunks of {run.name}"
        yield _action(title, "accept", {"run": run.id, "checked": True}, "checked")
    several = proposal.hunks if len(proposal.hunks) > 1 else []
    for verb, hunks in (("accept", several), ("reject", several), ("restore", proposal.rejected)):
        for hunk in hunks:
            title = f"Self-Refine: {verb} line {hunk.line}, {hunk.title} ({hunk.verdict})"
            yield _action(title, verb, {"run": run.id, "hunks": [hunk.number]}, "hunk")


def _action(title: str, command: str, argument: dict[str, Any], kind: str = "") -> Action:
    return {
        "title": title,
        "kind": f"{REFINE_KIND}.{kind or command}",
        "command": {"title": title, "command": f"sr-lsp.{command}", "arguments": [argument]},
    }
