"""A run, saved as JSON Lines while it goes on. docs/api.md has the format."""

import json
import logging
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

from sr_lsp import __version__
from sr_lsp.base.errors import InputError
from sr_lsp.config.settings import Settings
from sr_lsp.config.tables import json_lines, require_format
from sr_lsp.engine.schema import Looped, Ran, Refined
from sr_lsp.model.chat import Model, Reply, Request
from sr_lsp.project.gate.gate import Gate

_FORMAT_VERSION = 1


class RunLog:
    """It does nothing unless the save-runs setting names a folder."""

    def __init__(self, settings: Settings, task: str, gate: Gate) -> None:
        self._gate = gate
        self._is_decided = False
        self.path: Path | None = None
        if settings.save_runs:
            self.path = _new_file(Path(settings.save_runs).expanduser(), task)
            self._add("run", {"version": _FORMAT_VERSION, "sr_lsp": __version__, "task": task})

    def recording(self, model: Model) -> Model:
        return _Recording(model, self._add) if self.path else model

    def finished(self, result: Looped) -> None:
        self._add("result", result)

    def decided(self, *, accepted: bool) -> None:
        """Whether any of the proposal was applied. Only the first decision counts."""
        if not self._is_decided:
            self._is_decided = True
            self._add("decision", {"accepted": accepted})

    def _add(self, kind: str, record: Mapping[str, object]) -> None:
        if not self.path:
            return
        line = json.dumps({"type": kind, **self._gate.data(record)})
        try:
            with self.path.open("a", encoding="utf-8") as file:
                file.write(f"{line}\n")
        except OSError as error:
            # A record is worth less than the run.
            logging.warning("%s is incomplete: %s.", self.path, error.strerror)
            self.path = None


class _Recording:
    def __init__(self, model: Model, add: Callable[[str, dict[str, Any]], None]) -> None:
        self.name, self.context_tokens = model.name, model.context_tokens
        self._model, self._add = model, add

    async def complete(self, request: Request, on_text: Callable[[str], None]) -> Reply:
        reply = await self._model.complete(request, on_text)
        self._add("call", {"request": asdict(request), "reply": asdict(reply)})
        return reply


def _new_file(folder: Path, task: str) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{task}-"
        with tempfile.NamedTemporaryFile(
            suffix=".jsonl", prefix=name, dir=folder, delete=False
        ) as file:
            return Path(file.name)
    except OSError as error:
        raise InputError(
            f"Cannot save runs in {folder}: {error.strerror}. Name another folder in save-runs."
        ) from error


def for_a_report(results: Sequence[Refined | Ran]) -> Sequence[Refined | Ran]:
    """A text's output has not passed the gate, nor has a run that version 0.1.0 saved."""
    return [Gate().data(each) for each in results]


def read_run(path: Path) -> Refined | Ran:
    """Its last result, with `accepted`: true, false, or null if nobody decided."""
    records = [record for _, record in json_lines(path, may_be_cut="at the end")]
    if not records or records[0].get("type") != "run":
        raise InputError(f"{path} is not a saved run. Name a file that --save-runs wrote.")
    require_format(records[0].get("version"), _FORMAT_VERSION, path, "run")
    if not (results := [each for each in records if each.get("type") == "result"]):
        raise InputError(f"{path} holds no result: its run did not finish. Name another.")
    decisions = [each.get("accepted") for each in records if each.get("type") == "decision"]
    return cast(Refined | Ran, results[-1] | {"accepted": any(decisions) if decisions else None})
