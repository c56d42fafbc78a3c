"""Score many files, on every core, and rank what is in them."""

import contextlib
import os
import re
from collections.abc import Generator, Iterator, Mapping
from dataclasses import asdict, dataclass
from itertools import repeat
from pathlib import Path
from typing import TypedDict, cast

from sr_lsp.analysis.cache import ReportCache
from sr_lsp.analysis.reports import Report, UnitScore
from sr_lsp.base.cells import as_python, cell_name, cell_named, is_a_notebook
from sr_lsp.base.errors import InputError
from sr_lsp.base.signals import leave_ending_to_parent
from sr_lsp.config.rubric import Rubric
from sr_lsp.config.rubrics.load import RubricNear, rubric_by_path
from sr_lsp.config.settings import SettingsNear
from sr_lsp.project.files import read_bytes
from sr_lsp.project.notebook import Notebook
from sr_lsp.project.walk import is_skipped, named_files

_BYTES_PER_PROCESS = 200_000
"""Less is scored sooner than a process starts."""
_LEAST_GAIN = 0.25
_POOR = 0.7
"""Under this, a function is ranked even with no finding, which some measures never make."""


class FileScore(Report):
    path: str


class RankedUnit(TypedDict):
    path: str
    name: str
    line: int
    end_line: int
    score: float
    gain: float
    reasons: list[str]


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
    gain: float
    reasons: list[str]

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
    worst = [cast(RankedUnit, asdict(each)) for each in ranked(reports)[:top]]
    return {"files": reports, "score": _overall(reports), "worst": worst}


def reports_on(files: Mapping[str, Path], rubric_near: RubricNear) -> list[FileScore]:
    """In the order of the files, each under its name, and by its own project's rubric."""
    groups: dict[int, tuple[Rubric, dict[str, Path]]] = {}
    for name, path in files.items():
        rubric = rubric_near(path)
        groups.setdefault(id(rubric), (rubric, {}))[1][name] = path
    reports = {name: e for each in groups.values() for name, e in _reports_by(*each).items()}
    places = {name: at for at, name in enumerate(files)}

    def place_of(name: str) -> tuple[int, int]:
        file, cell = (name, None) if name in files else cell_named(name)
        return places[file], cell or 0

    return [{"path": name, **reports[name]} for name in sorted(reports, key=place_of)]


def _contents(name: str, path: Path) -> dict[str, bytes]:
    """Each of a notebook's cells counts as a file."""
    if not is_a_notebook(path):
        return {name: read_bytes(path)}
    cells = {at: as_python(each) for at, each in Notebook.read(path).sources.items()}
    has_code = re.compile(r"(?m)^\s*[^\s#]").search
    return {
        cell_name(name, at): e.encode(errors="replace") for at, e in cells.items() if has_code(e)
    }


def _reports_by(rubric: Rubric, files: Mapping[str, Path]) -> dict[str, Report]:
    rubric.require("python")
    if not rubric.measures:
        raise InputError(f"{rubric.name} has no measures to rank by. Give an aspect one.")
    contents, reports = dict[str, bytes](), dict[str, Report]()
    for name, path in files.items():
        try:
            contents |= _contents(name, path)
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
    """What has something to gain, the most first: its statements times its distance from 1."""
    found = []
    for report, unit, score in _scored_units(reports):
        first, last, gain = unit["line"], unit["end_line"], (1 - score) * unit["statements"]
        is_faulty = score < _POOR or any(first <= e["line"] <= last for e in report["findings"])
        if is_faulty and gain >= _LEAST_GAIN and not report["only_declares"]:
            marks = sorted(unit["marks"], key=lambda mark: mark["score"])
            reasons = [each for mark in marks for each in mark["lowered"]]
            place = report["path"], unit["name"], first, last
            found.append(Ranked(*place, score, round(gain, 2), reasons))
    return sorted(found, key=lambda each: -each.gain)


def _scored_units(reports: list[FileScore]) -> Iterator[tuple[FileScore, UnitScore, float]]:
    """Every function, or file without one."""
    for report in (each for each in reports if each.get("lines")):
        whole = {**report, "name": "<module>", "line": 1, "end_line": report["lines"]}
        for unit in report["units"] or [cast(UnitScore, whole)]:
            if unit["score"] is not None:
                yield report, unit, unit["score"]


def _overall(reports: list[FileScore]) -> float | None:
    """By statements, so that neither comments nor long literals give a function more weight."""
    units = [(score, max(unit["statements"], 1)) for _, unit, score in _scored_units(reports)]
    total = sum(weight for _, weight in units)
    return round(sum(score * weight for score, weight in units) / total, 3) if total else None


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
