"""The Python API. Settings are keyword arguments, laid over the user's own."""

import asyncio
import sys
from collections.abc import Callable, Coroutine, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from sr_lsp.analysis.scores import Scored, survey
from sr_lsp.base.errors import InputError, ModelError
from sr_lsp.config.rubrics.load import load_rubric
from sr_lsp.config.settings import SettingsNear, settings_by_path
from sr_lsp.engine.events import Event, Notice
from sr_lsp.engine.job import J, Job
from sr_lsp.engine.models import model_for
from sr_lsp.engine.plan import job_for_name
from sr_lsp.engine.refinement import Refinement, Result
from sr_lsp.engine.schema import Ran, RefinedSource, Verified
from sr_lsp.engine.text import text_job
from sr_lsp.engine.verify import Comparison, compare

__all__ = ["InputError", "ModelError", "refine", "run", "score", "verify"]

T = TypeVar("T")
_Path = str | PathLike[str]


def refine(
    path: _Path,
    name: str | None = None,
    *,
    rubric: str = "readability",
    instruction: str | None = None,
    **settings: Any,
) -> RefinedSource:
    """Refine the function or class with that name, or else the whole file. Nothing is written."""
    path = Path(path)
    job = job_for_name(path, name, load_rubric(rubric, path), _settings(settings)(path))
    result = _awaited(_refined(job, instruction))
    return {
        **result.told,
        "diff": job.gate.restored(result.told["diff"]),
        "source": result.document,
    }


def run(
    rubric: str,
    input: str | Mapping[str, Any],
    *,
    draft: str = "",
    validator: Callable[[str], str | None] | None = None,
    **settings: Any,
) -> Ran:
    """Run a text rubric. The validator returns what is wrong with a draft, or None."""

    async def validate(text: str) -> str:
        complaint = validator(text.removesuffix("\n")) if validator else None
        if not isinstance(complaint, str | None):
            raise InputError("The validator must return what is wrong as text, or else None.")
        return complaint or ""

    job = text_job(load_rubric(rubric, Path.cwd()), _settings(settings)(Path.cwd()), input, draft)
    return _awaited(_refined(replace(job, validator=validate if validator else None))).told


def score(path: _Path, *more: _Path, top: int = 10, **settings: Any) -> Scored:
    """Measure files and folders, with no model."""
    paths = [Path(each) for each in (path, *more)]
    return survey(paths, _settings(settings), top)


def verify(
    old: _Path,
    new: _Path,
    *,
    function: str | None = None,
    time: bool = False,
    examples: Sequence[str] = (),
    setup: _Path | None = None,
    ask_model: bool = False,
    **settings: Any,
) -> Verified:
    """Check that two files behave alike. A model is used only with `ask_model`."""
    if isinstance(examples, str):
        raise InputError("examples must be a list of texts. Put brackets around it.")
    wanted = Comparison(Path(old), Path(new), function, time, examples=examples)
    wanted = replace(wanted, set_up=str(setup) if setup else None, ask_model=ask_model)
    return _awaited(compare(wanted, _settings(settings), _announce))[0]


def _announce(event: Event) -> None:
    if isinstance(event, Notice):
        print(event.text, file=sys.stderr)


def _settings(given: dict[str, Any]) -> SettingsNear:
    plain = {
        name: str(each) if isinstance(each, PathLike) else each for name, each in given.items()
    }
    return settings_by_path(plain, "the arguments")


async def _refined(job: Job[Any, J], instruction: str | None = None) -> Result[J]:
    async with model_for(job.settings, _announce) as model:
        return await Refinement(job).run(model, instruction)


def _awaited(work: Coroutine[Any, Any, T]) -> T:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:  # As in a notebook.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, work).result()
    return asyncio.run(work)
