"""The commands, whose names and arguments are public. Each takes one object."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from sr_lsp.base.errors import InputError
from sr_lsp.lsp.background import in_background
from sr_lsp.lsp.mending import apply_mend
from sr_lsp.lsp.session import Session

if TYPE_CHECKING:
    from sr_lsp.engine.status import Purpose
    from sr_lsp.lsp.runs import Run


@dataclass(frozen=True)
class Call:
    session: Session
    argument: dict[str, Any]

    def get(self, key: str, kind: type, default: Any = None) -> Any:
        value = self.argument.get(key)
        if value is not None and type(value) is not kind:
            raise JsonRpcInvalidParams(f"{key} must be a JSON {kind.__name__}.")
        return default if value is None else value

    @property
    def run(self) -> Run:
        if not (run := self.session.runs.get(self.get("run", str, ""))):
            raise InputError("that proposal has been settled.")
        return run

    @property
    def hunks(self) -> list[int] | None:
        hunks: list[int] | None = self.get("hunks", list)
        if hunks is not None and not all(type(each) is int for each in hunks):
            raise JsonRpcInvalidParams("hunks must be a list of their numbers.")
        return hunks


async def _begin(purpose: Purpose, call: Call) -> dict[str, str]:
    try:
        document = call.session.documents[call.argument["uri"]]
        ends = (types.Position(**call.argument["range"][end]) for end in ("start", "end"))
        selection = document.current.span_of(types.Range(*ends))
    except (KeyError, TypeError, ValueError) as error:
        raise JsonRpcInvalidParams("Give the uri of an open document, and a range.") from error
    instruction = call.get("finding" if purpose == "fix" else "instruction", str, "").strip()
    run = call.session.new_run(document, purpose, call.get("task", str, "readability"))
    session = call.session
    run.begin(selection, instruction, session.buffers(document), session.cell_of(document.current))
    return {"run": run.id}


async def _again(call: Call) -> dict[str, str]:
    call.run.again(call.get("instruction", str, "").strip())
    return {"run": call.run.id}


async def _pick(call: Call) -> None:
    await call.run.pick(call.get("iteration", int, 0))


async def _show(call: Call) -> None:
    call.run.show()


async def _accept(call: Call) -> None:
    if call.get("run", str) in call.session.accepted:
        return
    await _editing(call, call.run.accept(call.hunks, checked=call.get("checked", bool, False)))


async def _reject(call: Call) -> None:
    await call.run.reject(call.hunks)


async def _restore(call: Call) -> None:
    await call.run.restore(call.hunks)


async def _cancel(call: Call) -> None:
    for run in call.session.runs_in(call.get("uri", str)):
        if call.get("run", str) in (None, run.id):
            run.cancel()


async def _mend(call: Call) -> None:
    await _editing(call, apply_mend(call.session, call.argument))


async def _editing(call: Call, edit: Awaitable[None]) -> None:
    async def work() -> None:
        with call.session.client.telling_errors():
            await edit

    working = in_background(work())
    # Emacs stands still until it has the answer, and Eglot asks its user before it takes an edit.
    if call.session.client.draws_reviews:
        await working


async def _answer(call: Call) -> None:
    call.session.client.questions.answer(call.get("question", str, ""), call.get("choice", str, ""))


COMMANDS: dict[str, Callable[[Call], Awaitable[Any]]] = {
    "sr-lsp.refine": partial(_begin, "refine"),
    "sr-lsp.critique": partial(_begin, "critique"),
    "sr-lsp.fix": partial(_begin, "fix"),
    "sr-lsp.mend": _mend,
    "sr-lsp.again": _again,
    "sr-lsp.pick": _pick,
    "sr-lsp.show": _show,
    "sr-lsp.accept": _accept,
    "sr-lsp.reject": _reject,
    "sr-lsp.restore": _restore,
    "sr-lsp.cancel": _cancel,
    "sr-lsp.answer": _answer,
}
