"""One run of some tests. A test that hangs or crashes costs no result but its own."""

import contextlib
import os
from collections import Counter
from collections.abc import AsyncGenerator, Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sr_lsp.checks.progress import doing
from sr_lsp.checks.site import Site
from sr_lsp.checks.suite import words
from sr_lsp.project.layout import layout_of
from sr_lsp.sandbox.process import CannotRunError, Sandbox, Worker
from sr_lsp.sandbox.worker.protocol import Recipes, SubjectOptions
from sr_lsp.sandbox.worker.suite.messages import Message, Request, file_of
from sr_lsp.sandbox.worker.witness import Call

_MOST_STARTS, _PATIENCE, _LAST_RESORT_SECONDS = 4, 30, 300
_SHARE_EACH = 1 / 3
"""Of a run's time, what one test may take."""


@dataclass
class SuiteRun:
    tests: dict[str, Message] = field(default_factory=dict)
    """The result of each, by name."""
    calls: list[tuple[str, Recipes]] = field(default_factory=list)
    samples: list[Message] = field(default_factory=list)
    not_run: dict[str, str] = field(default_factory=dict)
    """Files and classes, each with the cause."""
    planned: Counter[str] = field(default_factory=Counter)
    """By file, how many tests there were to run."""
    runner: str = ""
    remarks: list[str] = field(default_factory=list)
    stopped: str = ""
    """Why the runner did not get to the end, unless that was for lack of time."""
    out_of_time: bool = False
    is_a_part: bool = False
    """Whether it has only the likeliest tests, and others may reach more."""
    wants_pytest: bool = False
    again: "SuiteRun | None" = None
    """The same once more, if a candidate has needed to know what varies from run to run."""
    trouble: str = ""
    """What the user is told of it."""

    @property
    def passing(self) -> list[str]:
        return [name for name, test in self.tests.items() if not test["why"]]

    @property
    def seconds(self) -> float:
        return sum(each.get("seconds", 0) for each in self.tests.values())

    def calls_in(self, name: str) -> list[Call]:
        test = self.tests.get(name)
        return test.get("calls", []) if test and not test["why"] else []

    def why_not(self, name: str) -> str:
        """Why a test did not pass. Empty if it did, or if its turn never came."""
        if name in self.tests:
            return self.tests[name]["why"]
        around = (why for each, why in self.not_run.items() if f"{name}::".startswith(f"{each}::"))
        return next(around, "" if self.out_of_time else self.stopped or "it is no longer collected")


def request_for(site: Site, files: Sequence[str], wants_pytest: bool) -> Request:
    """For a survey of these files, which are named from the project's root."""
    paths = [Path(os.path.normpath(site.root / each)) for each in files if each]
    layout, seconds = layout_of(site.snapshot), site.sandbox.test_seconds
    return Request(
        do="tests",
        targets=list(map(str, paths)),
        modules={str(each): layout.module_name(each) for each in paths},
        only=None,
        skip=[],
        command=site.sandbox.test_command,
        wants_pytest=wants_pytest,
        seconds=seconds,
        seconds_each=seconds * _SHARE_EACH,
        samples=False,
    )


async def run_named(
    site: Site,
    subject: SubjectOptions,
    names: Sequence[str],
    wants_pytest: bool,
    limit: float = 0,
    *,
    samples: bool = False,
) -> SuiteRun:
    """`limit` replaces the usual times, for one test and for all."""
    files = [e for e in dict.fromkeys(map(file_of, names)) if site.snapshot.has(site.root / e)]
    request = request_for(site, files, wants_pytest)
    request["only"], request["samples"] = list(names), samples
    if limit:
        request["seconds"] = request["seconds_each"] = limit
    run = SuiteRun(wants_pytest=wants_pytest)
    if files or request["command"]:
        with doing(f"running {words.tests(len(names))} of the project's"):
            await fill(run, site.sandbox, subject, request)
    return run


async def fill(
    run: SuiteRun,
    sandbox: Sandbox,
    subject: SubjectOptions,
    request: Request,
    listen: Callable[[Message | None], None] = lambda _: None,
) -> None:
    """It keeps what came before a cancel. `listen` gets each message, and None for a new worker."""
    given_up, failures = list[str](), 0
    while failures < _MOST_STARTS:
        rest = request.copy()
        rest["skip"] = [*request["skip"], *run.tests, *given_up]
        rest["seconds"] = request["seconds"] - run.seconds
        if rest["seconds"] <= 0:
            run.out_of_time = True
            return
        listen(None)
        run.planned = Counter(map(file_of, run.tests))
        running, hopeless, ending = "", "", Message(why="it ends the interpreter")
        async with contextlib.aclosing(_messages(sandbox, subject, rest)) as messages:
            async for message in messages:
                listen(message)
                _note(run, message)
                if message["kind"] == "finished":
                    return
                if message["kind"] == "stuck":
                    ending = message
                elif message["kind"] in ("start", "result", "plan"):
                    running = message["name"] if message["kind"] == "start" else ""
                if request["only"] is None and (hopeless := _hopeless_file(run, message)):
                    break
        if hopeless:
            given_up.append(hopeless)
            run.not_run[hopeless] = f"its first {_PATIENCE} tests were all stopped or skipped"
            continue
        failures += 1
        if not running:
            run.stopped = run.stopped or f"the runner stopped ({ending['why']})"
            return
        run.tests[running] = ending
    run.stopped = f"{_MOST_STARTS} other tests hung or crashed"


def _hopeless_file(run: SuiteRun, message: Message) -> str:
    """A large file of tests that all need the network would take the time of every other."""
    file = file_of(message["name"]) if message["kind"] == "result" else ""
    if not (file and message["why"]) or run.planned[file] < 5 * _PATIENCE:
        return ""
    causes = [each["why"] for name, each in run.tests.items() if file_of(name) == file]
    is_futile = all("it tries to" in each or "it is skipped" in each for each in causes)
    return file if is_futile and len(causes) == _PATIENCE else ""


def _note(run: SuiteRun, message: Message) -> None:
    match message["kind"]:
        case "plan":
            run.runner = message["runner"]
            run.planned.update(message["counts"])
        case "result":
            run.tests[message["name"]] = message
            run.calls += message["arguments"]
        case "sample":
            run.samples.append(message)
        case "not run":
            run.not_run[message["name"]] = message["why"]
        case "remark" if message["why"] not in run.remarks:
            run.remarks.append(message["why"])
        case "stopped":
            run.stopped = message["why"]
        case "finished":
            run.out_of_time = message["out_of_time"]


async def _messages(
    sandbox: Sandbox, subject: SubjectOptions, request: Request
) -> AsyncGenerator[Message, None]:
    worker = Worker(sandbox, subject)
    patience = _LAST_RESORT_SECONDS + request["seconds"]
    try:
        async with worker:
            async for answer in worker.stream(request, patience):
                if "error" in answer:
                    raise CannotRunError(str(answer["error"]))
                if "kind" in answer:
                    yield answer
    except TimeoutError:
        yield Message(kind="stuck", why="it waits for something that does not come")
    except CannotRunError as error:
        yield Message(kind="stuck", why=str(error))
