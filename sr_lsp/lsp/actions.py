"""The code actions, and the commands that they name. Titles and command names are public."""

from lsprotocol import types

from sr_lsp.lsp.session import Session
from sr_lsp.rubric import rubric_names

REFINE, ACCEPT, REJECT, CANCEL = (
    f"sr-lsp.{each}" for each in ("refine", "accept", "reject", "cancel")
)
KIND = f"{types.CodeActionKind.RefactorRewrite.value}.selfRefine"


def code_actions(session: Session, params: types.CodeActionParams) -> list[types.CodeAction]:
    """Nothing is parsed here: an editor asks on every move of the cursor."""
    uri = params.text_document.uri
    if uri not in session.documents:
        return []
    where = {
        end: {"line": position.line, "character": position.character}
        for end, position in (("start", params.range.start), ("end", params.range.end))
    }
    actions = [
        _action(f"Self-Refine selection: {task}", task, REFINE, uri=uri, range=where, task=task)
        for task in sorted(rubric_names(), key=lambda name: name != "readability")
    ]
    for run, review in session.reviews.items():
        if review.uri == uri:
            actions += (
                _action(
                    f"Self-Refine: accept the proposal for {review.name}", "accept", ACCEPT, run=run
                ),
                _action(
                    f"Self-Refine: reject the proposal for {review.name}", "reject", REJECT, run=run
                ),
            )
    if uri in session.runs.values():
        actions.append(_action("Self-Refine: cancel", "cancel", CANCEL, uri=uri))
    only = [getattr(kind, "value", kind) for kind in params.context.only or ()]
    return [
        action
        for action in actions
        if not only or any(f"{action.kind}.".startswith(f"{kind}.") or not kind for kind in only)
    ]


def _action(title: str, kind: str, command: str, **argument: object) -> types.CodeAction:
    return types.CodeAction(
        title, kind=f"{KIND}.{kind}", command=types.Command(title, command, arguments=[argument])
    )
