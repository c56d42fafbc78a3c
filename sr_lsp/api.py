"""The Python API. Settings are keyword arguments, laid over the user's own."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar, cast

from sr_lsp.analysis.scores import survey
from sr_lsp.base.errors import InputError, ModelError
from sr_lsp.config.rubrics.load import load_rubric
from sr_lsp.config.settings import Settings, load_settings
from sr_lsp.engine import refinement as engine
from sr_lsp.engine.schema import Ran, Refined, Scored, Verified
from sr_lsp.engine.text import TextRefinement, job_for
from sr_lsp.engine.verify import Comparison, compare
from sr_lsp.model.chat import Model
from sr_lsp.model.host import Preparation, only_model
from sr_lsp.project.files import read_source
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.project.paths import shown_name
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.units import is_script, named, whole_file

__all__ = ["InputError", "ModelError", "refine", "run", "score", "verify"]

T = TypeVar("T")
_Path = str | PathLike[str]


def refine(
    path: _Path, name: str | None = None, *, rubric: str = "readability", **settings: Any
) -> Refined:
    """Refine the function or class with that name, or else the whole file. Nothing is written."""
    path = Path(path)
    module = Module(read_source(path).text, shown_name(path))
    unit = named(module, name) if name else whole_file(module)
    script = is_script(module, Neighbours(Snapshot.around(path), path))
    if not unit.statements:
        raise InputError(f"{module.name} holds no code. Name a file that does.")
    job = engine.Job(unit, path, load_rubric(rubric, path), _settings(settings, path), script)
    result = _with_model(job.settings, engine.Refinement(job, _ignore).run)
    source = result.proposal.draft.text if result.proposal else module.text
    return cast(Refined, result.as_json() | {"source": source})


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

    job = job_for(load_rubric(rubric, Path.cwd()), _settings(settings, Path.cwd()), input, draft)
    job = replace(job, validator=validate if validator else None)
    return cast(
        Ran, _with_model(job.settings, lambda model: TextRefinement(job, model, _ignore).run())
    )


def score(path: _Path, *more: _Path, top: int = 10, **settings: Any) -> Scored:
    """Measure files and folders, with no model."""
    paths = [Path(each) for each in (path, *more)]
    return cast(
        Scored,
        survey(paths, _settings(settings, paths[0]), load_rubric("readability", paths[0]), top),
    )


def verify(
    old: _Path, new: _Path, *, function: str | None = None, time: bool = False, **settings: Any
) -> Verified:
    """Check that two files behave alike, with no model."""
    wanted = Comparison(Path(old), Path(new), function, time)
    return cast(
        Verified, _awaited(compare(wanted, lambda near: _settings(settings, near))).as_json()
    )


def _settings(given: dict[str, Any], near: Path) -> Settings:
    plain = {
        name: str(each) if isinstance(each, PathLike) else each for name, each in given.items()
    }
    return load_settings(plain, "the arguments", near)


def _with_model(settings: Settings, work: Callable[[Model], Awaitable[T]]) -> T:
    async def announce(cost: str) -> bool:
        print(cost, file=sys.stderr)
        return True

    async def hosted() -> T:
        async with only_model(settings, Preparation(announce)) as model:
            return await work(model)

    return _awaited(hosted())


def _awaited(work: Coroutine[Any, Any, T]) -> T:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:  # As in a notebook.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, work).result()
    return asyncio.run(work)


def _ignore(*_: object) -> None:
    pass
