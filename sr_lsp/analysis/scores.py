"""Score many files, on every core, and rank what is in them."""

import contextlib
import os
from collections.abc import Generator, Mapping
from dataclasses import asdict, dataclass
from itertools import repeat
from pathlib import Path
from typing import TypedDict, cast

from sr_lsp.analysis.cache import ReportCache
from sr_lsp.analysis.reports import Report, UnitScore
from sr_lsp.base.errors import InputError
from sr_lsp.base.signals import leave_ending_to_parent
from sr_lsp.config.rubric import Rubric
from sr_lsp.config.rubrics.load import RubricNear, rubric_by_path
from sr_lsp.config.settings import SettingsNear
from sr_lsp.project.files import read_bytes
from sr_lsp.project.walk import is_skipped, named_files

_BYTES_PER_PROCESS = 200_000
"""Less is scored sooner than a process starts."""


class FileScore(Report):
    path: str


class RankedUnit(TypedDict):
    path: str
    name: str
    line: int
    end_line: int
    score: float


class Scored(TypedDict):
    files: list[FileScore]
    score: float | None
    worst: list[RankedUnit]


@dataclass(frozen=True)
class Ranked:
    path: str
    name: str
    line: int
    end_line: int
    score: float

    @property
    def length(self) -> int:
        return self.end_line - self.line + 1


def survey(
    paths: list[Path], settings_near: SettingsNear, top: int, *, skip_ignored: bool = False
) -> Scored:
    """What `score --format json` prints."""
    files = named_files(paths, ignore := settings_near(paths[0]).ignore)
    if skip_ignored:
        files = {name: path for name, path in files.items() if not is_skipped(path, ignore)}
    for path in files.values():
        settings_near(path)  # A misspelt `ignore` must not pass in silence.
    reports = reports_on(files, rubric_by_path("readability"))
    units = ranked(reports)
    worst = [cast(RankedUnit, asdict(each)) for each in units[:top] if each.score < 1]
    return {"files": reports, "score": _overall(units), "worst": worst}


def reports_on(files: Mapping[str, Path], rubric_near: RubricNear) -> list[FileScore]:
    """In the order of the files, each under its name, and by its own project's rubric."""
    groups: dict[int, tuple[Rubric, dict[str, Path]]] = {}
    for name, path in files.items():
        rubric = rubric_near(path)
        groups.setdefault(id(rubric), (rubric, {}))[1][name] = path
    reports = {name: e for each in groups.values() for name, e in _reports_by(*each).items()}
    return [{"path": name, **reports[name]} for name in files]


def _reports_by(rubric: Rubric, files: Mapping[str, Path]) -> dict[str, Report]:
    rubric.require("python")
    if not rubric.measures:
        raise InputError(f"{rubric.name} has no measures to rank by. Give an aspect one.")
    contents, reports = dict[str, bytes](), dict[str, Report]()
    for name, path in files.items():
        try:
            contents[name] = read_bytes(path)
        except InputError as error:
            reports[name] = {"error": str(error)}
    cache, fresh = ReportCache(repr(rubric.aspects)), {}
    reports |= cache.get(contents)
    pending = {name: data for name, data in contents.items() if name not in reports}
    try:
        with contextlib.closing(_computed(pending, rubric)) as computed:
            for name, report in computed:
                reports[name] = report
                if "error" not in report:
                    fresh[pending[name]] = report
    finally:
        cache.put(fresh)
    return reports


def ranked(reports: list[FileScore]) -> list[Ranked]:
    """Every function, or file without one, by the lines that it costs: length times shortfall."""
    found = [
        Ranked(report["path"], unit["name"], unit["line"], unit["end_line"], unit["score"])
        for report in reports
        if report.get("lines")
        for unit in report["units"]
        or [UnitScore(name="<module>", line=1, end_line=report["lines"], score=report["score"])]
        if unit["score"] is not None
    ]
    return sorted(found, key=lambda each: (each.score - 1) * each.length)


def _overall(units: list[Ranked]) -> float | None:
    lines = sum(each.length for each in units)
    return round(sum(each.score * each.length for each in units) / lines, 3) if lines else None


def _computed(files: dict[str, bytes], rubric: Rubric) -> Generator[tuple[str, Report], None, None]:
    if not files:
        return
    from concurrent.futures import ProcessPoolExecutor

    from sr_lsp.analysis.file_score import report_on
    from sr_lsp.metrics.dictionary import is_english

    # The largest go first, so that no core is left alone with one at the end.
    names = sorted(files, key=lambda name: -len(files[name]))
    jobs = names, map(files.__getitem__, names), repeat(rubric)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    workers = min(cores or 1, 61, len(files), sum(map(len, files.values())) // _BYTES_PER_PROCESS)
    if workers < 2:
        yield from zip(names, map(report_on, *jobs), strict=True)
        return
    is_english("once")  # So that the word index is not built by every worker.
    pool = ProcessPoolExecutor(workers, initializer=leave_ending_to_parent)
    try:
        yield from zip(names, pool.map(report_on, *jobs), strict=True)
    finally:
        pool.shutdown(cancel_futures=True)
