"""Ask once for each project before its code is run, and keep the answer outside the repository."""

import contextlib
import json
import os
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

import platformdirs

from sr_lsp.config.tables import checked, read_json, require_format

_FORMAT_VERSION = 1
_YES, _NO = "Allow", "Never for this project"


async def may_run(root: Path, ask: Callable[[str, Sequence[str]], Awaitable[str | None]]) -> bool:
    answers, key = _stored(), str(root.resolve())
    if key not in answers:
        question = (
            f"Self-Refine checks a rewrite by running it. May it start the interpreter of {root}, "
            "and import its code and run its tests in a sandbox?"
        )
        if not (answer := await ask(question, [_YES, _NO])):
            return False
        answers = _stored() | {key: answer == _YES}
        with contextlib.suppress(OSError):  # The answer then holds for this run only.
            answers_path().parent.mkdir(parents=True, exist_ok=True)
            answers_path().write_text(
                json.dumps({"version": _FORMAT_VERSION, "may_run": answers}, indent=2), "utf-8"
            )
    return answers[key] is True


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
