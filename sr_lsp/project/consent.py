"""Ask once for each project before its code is run, and keep the answer outside the repository."""

import contextlib
import json
import os
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

import platformdirs

from sr_lsp.config.tables import checked, read_json, require_format

_FORMAT_VERSION = 1
YES, NO = "Allow", "Never for this project"


async def may_run(root: Path, ask: Callable[[str, Sequence[str]], Awaitable[str | None]]) -> bool:
    if (known := answer_for(root)) is not None:
        return known
    if answer := await ask(question_about(root), [YES, NO]):
        with contextlib.suppress(OSError):  # The answer then holds for this run only.
            keep_answer(root, answer == YES)
    return answer == YES


def question_about(root: Path) -> str:
    return (
        f"Self-Refine checks a rewrite by running it. May it start the interpreter of {root}, "
        "and import its code and run its tests in a sandbox?"
    )


def answer_for(root: Path) -> bool | None:
    return _stored().get(str(root.resolve()))


def keep_answer(root: Path, is_allowed: bool) -> None:
    record = {"version": _FORMAT_VERSION, "may_run": _stored() | {str(root.resolve()): is_allowed}}
    answers_path().parent.mkdir(parents=True, exist_ok=True)
    answers_path().write_text(json.dumps(record, indent=2), "utf-8")


def answers_path() -> Path:
    return platformdirs.user_config_path("sr-lsp", appauthor=False) / "projects.json"


def _stored() -> dict[str, bool]:
    """A damaged file is left for the user to mend, as writing over it would lose every answer."""
    path = answers_path()
    if (stored := read_json(path) if os.path.isfile(path) else None) is None:  # noqa: PTH113
        return {}
    table = stored if isinstance(stored, dict) else {}
    require_format(table.get("version", _FORMAT_VERSION), _FORMAT_VERSION, path, "answers")
    return dict(checked(dict[str, bool], table.get("may_run"), f"{path}: may_run"))
