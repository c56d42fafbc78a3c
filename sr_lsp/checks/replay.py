"""Find a script that shows a difference, by running the very text on both versions."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sr_lsp.checks.pair import Pair, Shown
from sr_lsp.checks.parting import part_of
from sr_lsp.checks.render import is_plain, stdin_of
from sr_lsp.checks.script import RAISES, Options, script_of
from sr_lsp.checks.spelling import UnspellableError
from sr_lsp.checks.traces import events_of
from sr_lsp.sandbox.process import CannotRunError, Worker, side_by_side
from sr_lsp.sandbox.worker.protocol import Case, Evaluate, Report, scene_of
from sr_lsp.syntax.module import walk

_SECONDS, _HANG_SECONDS, _PATIENCE = 10, 1, 60
_MOST_CALLS, _LONGEST = 6, 20_000
_PASTE = "__import__('importlib').import_module('_sr_worker.paste')"
_NOT_SHOWN = "the one that was tried did not show it outside the checker"


@dataclass(frozen=True)
class Replay:
    script: str = ""
    obstacle: str = ""
    """Why there is none."""
    refutes: bool = False
    """Whether the input is plain, and running it as printed shows no difference."""


async def replayed(pair: Pair, cases: Sequence[Case], shown: Shown) -> Replay:
    case, module = cases[-1], pair.new.ready["module"]
    if obstacle := _obstacle(cases):
        return Replay(obstacle=obstacle)
    if "function" not in case:
        return _of_a_program(module, cases, shown)
    try:
        if any(map(scene_of, cases)):
            return await _of_a_scene(pair, module, case)
        return await _of_a_call(pair, module, cases, shown)
    except UnspellableError:
        return Replay(obstacle="one of its values has no spelling in Python")
    except CannotRunError:
        return Replay(obstacle="the one that was tried did not run to its end")


def _obstacle(cases: Sequence[Case]) -> str:
    if any("file" in scene_of(each) for each in cases):
        return "it would hold recorded values"
    if "apart" in cases[-1]:
        return "it needs stand-ins for all that the function uses"
    if "rows" in cases[-1]:
        return "it needs rows in a database"
    if "platform" in cases[-1]:
        return f"it needs the platform {cases[-1]['platform']}"
    return "it needs a long series of calls" if len(cases) > _MOST_CALLS else ""


def _of_a_program(module: str, cases: Sequence[Case], shown: Shown) -> Replay:
    """The runs that confirmed it were of this very input."""
    is_alone = len(cases) == 1 and not (shown.old["stand_ins"] or shown.new.get("stand_ins"))
    if not is_alone or shown.difference.aspect not in ("result", "output", "error output"):
        return Replay(obstacle="the program's output does not show it")
    text = stdin_of(cases[0])
    data = text.encode(errors="replace") if isinstance(text, str) else text
    command = ", ".join(map(repr, ["-m", module, *cases[0].get("argv", ())]))
    run = f"run = subprocess.run([sys.executable, {command}], input={data!r})"
    return Replay(f'import subprocess, sys\n\n{run}\nprint("exit status", run.returncode)\n')


async def _of_a_scene(pair: Pair, module: str, case: Case) -> Replay:
    """The code itself, with the value of each expression printed."""
    body = ast.parse(scene_of(case)["code"]).body
    attributes = (e.value for e in walk(body) if isinstance(e, ast.Attribute))
    roots = sorted({each.id for each in attributes if isinstance(each, ast.Name)})
    lines = [f"import {e}" for e in (await _asked(pair.old, f"modules_among({roots})")).split()]
    lines.append(f"subject = __import__('importlib').import_module({module!r})")
    lines.append("globals().update({k: v for k, v in vars(subject).items() if k[:2] != '__'})")
    lines += [
        f"print(repr({ast.unparse(each)}))" if isinstance(each, ast.Expr) else ast.unparse(each)
        for each in body
    ]
    script = "\n".join(lines) + "\n"
    request = f"run({script!r}, {_SECONDS})"
    old, again, new = await side_by_side(
        *(_asked(e, request) for e in (pair.old, pair.twin, pair.new))
    )
    if old == again != new and old.startswith("ended"):
        return Replay(script)
    return Replay(obstacle="the code as it was given does not print the difference")


async def _of_a_call(pair: Pair, module: str, cases: Sequence[Case], shown: Shown) -> Replay:
    manner = await _asked(pair.old, f"manner_of(globals(), {cases[-1]['function']!r})")
    sides = (pair.old, pair.new) if shown.old["outside"] else ()
    absent = [name for each in sides for name in (await _asked(each, "absent_modules()")).split()]
    whole, obstacle = part_of(shown), _NOT_SHOWN
    inner = whole.narrowed() if whole else None
    first, other = (inner, whole) if whole and whole.is_large else (whole, inner)
    attempts = [Options(manner, first, each) for each in ("", "zone", "clock", "chance")]
    if other != first:
        attempts.insert(1, Options(manner, other))
    seconds, forced, alike = _HANG_SECONDS if shown.difference.hangs else _SECONDS, False, []
    while attempts:
        script = script_of(module, cases, shown, replace(attempts[0], forced=forced, absent=absent))
        if len(script) > _LONGEST:
            return Replay(obstacle="its input is too large to print")
        request = f"run({script!r}, {seconds})"
        old, new = await side_by_side(_asked(pair.old, request), _asked(pair.new, request))
        if old.startswith("framework"):
            return Replay(obstacle="it needs the project's framework to be set up")
        if old.startswith("broken") and not forced and ".__setattr__(" not in script:
            forced = True
            continue
        attempts.pop(0)
        is_faithful = _ends_as(shown.old, old) and _ends_as(shown.new, new)
        if old != new and is_faithful:
            if await _asked(pair.twin, request) == old:
                return Replay(script)
            obstacle = "what the original gives varies from run to run"
        alike.append(old == new and _ends_as(shown.old, old))
        if not old.startswith("ended") or shown.difference.hangs:
            break
    if any(each[0] == "act" for report in (shown.old, shown.new) for each in events_of(report)):
        return Replay(obstacle="it lies in how a lock or a file is held")
    return Replay(obstacle=obstacle, refutes=all(alike) and _is_all_in_print(cases, shown))


def _ends_as(report: Report, printed: str) -> bool:
    """So that a script which fails for a reason of its own is not taken to show the difference."""
    if report["status"] not in ("returned", "raised"):
        return report["status"] == "slow" and printed.startswith("slow")
    endings = [e for e in report["seen"].values() if isinstance(e, list) and len(e) == 2]
    expected = {e[1] for e in endings if e[0] == "raises"} | {"SystemExit", "Exception"}
    raised = set(re.findall(rf"(?m)^{RAISES} (\w+)\(", printed))
    is_as_expected = raised <= expected and (
        f"{RAISES} " in printed or report["status"] != "raised"
    )
    return printed.startswith("ended") and is_as_expected


def _is_all_in_print(cases: Sequence[Case], shown: Shown) -> bool:
    """Whether plain values go in, and results whose text says all about them come out."""
    reports = shown.old, shown.new
    has_text = all(e["status"] == "raised" or e.get("shown") for e in reports)
    is_alone = len(cases) == 1 and all(is_plain(cases[0], each) for each in reports)
    shares = "same as" in repr([each.get("seen", {}).get("result") for each in reports])
    return shown.difference.aspect == "result" and has_text and is_alone and not shares


async def _asked(worker: Worker, call: str) -> str:
    request = Evaluate(do="evaluate", expressions={"it": f"{_PASTE}.{call}"})
    return str((await worker.ask(request, _PATIENCE))["arguments"]["it"])
