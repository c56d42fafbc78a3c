"""A few lines of Python that make a case's call, and print what differs."""

import re
import sys
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sr_lsp.checks.fakes import OPERATORS, fake_class
from sr_lsp.checks.pair import Shown
from sr_lsp.checks.parting import Part
from sr_lsp.checks.spelling import Speller, libraries_in
from sr_lsp.checks.traces import events_of
from sr_lsp.sandbox.worker.determinism import NOW
from sr_lsp.sandbox.worker.protocol import Case, Observation, kind_of, zone_of

RAISES = "raises"
"""The word that a script prints before an exception."""
_CLOCK = f"""\
time.time = lambda: {NOW}
class Frozen(datetime.datetime):
    now = classmethod(lambda cls, tz=None: cls.fromtimestamp(time.time(), tz))
    utcnow = classmethod(lambda cls: cls.utcfromtimestamp(time.time()))
datetime.datetime = Frozen"""
_SLEEP = """\
time.sleep = lambda seconds: print("sleeps", seconds)"""
_ASYNC_SLEEP = """\
async def sleep(seconds, result=None): print("sleeps", seconds)
asyncio.sleep = sleep"""
_LOG = """\
logging.basicConfig(level="DEBUG", force=True)
warnings.simplefilter("always")"""
_FOLDER = 'os.chdir(tempfile.mkdtemp())\nos.environ["HOME"] = os.getcwd()'
_BLOCK = "with {call} as result:\n    print('runs the block'){throw}"
_ASYNC = "async def main():\n{}\n    return result\nresult = asyncio.run(main())"


@dataclass(frozen=True)
class Options:
    manner: str
    """How a caller uses the function."""
    part: Part | None
    pinned: str = ""
    """What is fixed as it was in the run: the "zone", the "clock" with it, or "chance"."""
    forced: bool = False
    absent: Sequence[str] = ()
    """The modules that are imported and not installed."""


def script_of(module: str, cases: Sequence[Case], shown: Shown, options: Options) -> str:
    """The last case shows the difference. Raises UnspellableError."""
    case, reports = cases[-1], [e for e in (shown.old, shown.new) if "questions" in e]
    speller = Speller(module, case, reports, forced=options.forced)
    around = {name: each["v"] for name, each in case.get("around", {}).items()}
    speller.lines += [
        f"os.environ[{k!r}] = {v!r}" for k, v in around.get("<variables>", {}).items()
    ]
    for name, recipe in around.get("<files>", {}).items():
        speller.lay(name, recipe)
    for each in cases[:-1]:
        call = _used(_call(speller, each, _arguments(speller, each, ""), options), each, options)
        speller.lines.append(f"with contextlib.suppress(Exception):\n{_indented(call)}")
    steps = _steps(speller, case, shown, options)
    speller.answers()
    body = "\n".join([*speller.lines, *steps])
    has_files = re.search(r"\.write_text\(|os\.symlink\(", body) or any(
        "files" in e["seen"] or any(use[0] == "<files>" for use in e["uses"]) for e in reports
    )
    before = [*_patches(shown, options.absent), *_pins(case, shown, options)]
    if any(each["stand_ins"] for each in reports) or re.search("answer|Fake", f"{before}{body}"):
        before.insert(0, f"{fake_class(_ways(shown))}\n")
    is_importable = all(map(str.isidentifier, module.split(".")))
    loads = [
        f"import {module} as subject"
        if is_importable
        else f"subject = importlib.import_module({module!r})",
        *(f"import {each}" for each in sorted(speller.imports)),
    ]
    after = [_FOLDER] if has_files else []
    after += [_LOG] if shown.difference.aspect == "log" else []
    after += [f"random.seed({case.get('seed', 0)})"] if options.pinned == "chance" else []
    text = "\n".join([*before, *loads, "", *after, body])
    head = [f"import {', '.join(sorted(used))}"] if (used := libraries_in(text)) else []
    head += ["from unittest import mock"] if "mock.patch(" in text else []
    return "\n".join([*head, *([""] if before and head else []), text]) + "\n"


def _steps(speller: Speller, case: Case, shown: Shown, options: Options) -> list[str]:
    part = options.part
    table = part.table if part else "result"
    shares = [e[1] for e in (part.old, part.new) if _is(e, "same as")] if part else []
    kept = f"{part.name if part and table == 'arguments' else ''} {shares}"
    names = _arguments(speller, case, kept)
    steps = [_used(_call(speller, case, names, options), case, options, shown)]
    if table in ("second result", "later calls") and "later" not in case:
        again = _arguments(speller, case, "", names)
        steps.append(_used(_call(speller, case, again, options), case, options, shown))
    for at, (name, recipes) in enumerate(case.get("later", ()), 1):
        given = ", ".join(speller.value(each, "argument") for each in recipes)
        member = f"{names[case['keep']]}.{name}"
        if given:
            steps.append(f"result = {member}({given})")
        else:
            steps += [f"result = {member}", "result = result() if callable(result) else result"]
        if table == f"then {at}: {name}":
            break
    if table in ("result", "second result") or table.startswith("then "):
        steps[-1] += f"\nprint({_shown('result', part, names)})"
    seen = [each.get("seen", {}) for each in (shown.old, shown.new)]
    endings = [v for each in seen for v in each.values() if _is(v, "raises", "exit status")]
    if endings:
        is_exit = any(e[0] != "raises" or e[1] == "KeyboardInterrupt" for e in endings)
        detail = f", {_shown('error', part, names)}" if table == "exception" else ""
        handler = f"except {'BaseException' if is_exit else 'Exception'} as error:"
        handler += f'\n    print("{RAISES}", repr(error){detail})'
        steps = [f"try:\n{_indented(each)}\n{handler}" for each in steps]
    if part and (left := _left(part, names)):
        steps.append(f"print({_shown(left, part, names)})")
    return steps


def _arguments(
    speller: Speller, case: Case, kept: str, earlier: dict[str, str] | None = None
) -> dict[str, str]:
    """Those that `kept` names get a variable, so that they can be looked at afterwards."""
    texts: dict[str, str] = {}
    recipes = case["arguments"]
    shared = [each["as"] for each in recipes.values() if kind_of(each) == "same"]
    for name, recipe in recipes.items():
        if kind_of(recipe) == "same":
            texts[name] = texts[recipe["as"]]
        elif earlier and name == case.get("keep"):
            texts[name] = earlier[name]
        else:
            text = speller.value(recipe, name)
            is_kept = name in (case.get("keep"), *shared, *re.findall(r"\w+", kept))
            needs_a_name = (is_kept or len(text) > 60) and not text.isidentifier()
            texts[name] = speller.bind(name, text) if needs_a_name else text
    return texts


def _call(speller: Speller, case: Case, texts: dict[str, str], options: Options) -> str:
    owner, _, name = f"subject.{case['function']}".rpartition(".")
    if owner != "subject" and name.startswith("__") and not name.endswith("__"):
        name = f"_{owner.rpartition('.')[2].lstrip('_')}{name}"
    given = []
    for parameter, text in texts.items():
        how, recipe = case["layout"][parameter], case["arguments"][parameter]
        if parameter == case.get("keep") and kind_of(recipe) == "object":
            owner = text
        elif not (parameter == "cls" and owner != "subject") and how + text not in ("*[]", "**{}"):
            given.append((f"{how}=" if how.isidentifier() else how) + text)
    if options.manner == "property":
        return f"setattr({owner}, {name!r}, {given[0]})" if given else f"{owner}.{name}"
    lists = [
        given,
        *([speller.value(e, "argument") for e in then] for then in case.get("then", ())),
    ]
    return f"{owner}.{name}" + "".join(f"({', '.join(each)})" for each in lists)


def _used(call: str, case: Case, options: Options, shown: Shown | None = None) -> str:
    """Statements that leave what the caller gets in `result`."""
    throw = "\n    raise Exception('the block fails')" if "throw" in case else ""
    most = case.get("stop", 200)
    results = [e.get("seen", {}).get("result") for e in (shown.old, shown.new)] if shown else []
    is_lazy = bool(results) and all(_is(each, "iterator", "raises") for each in results)
    match options.manner:
        case "await":
            return f"result = asyncio.run({call})"
        case "with":
            return "result = None\n" + _BLOCK.format(call=call, throw=throw)
        case "async with":
            block = "result = None\nasync " + _BLOCK.format(call=call, throw=throw)
            return _ASYNC.format(_indented(block))
        case "async for":
            loop = f"items, result = {call}, []\nasync for each in items:\n    result.append(each)"
            loop += f"\n    if len(result) == {most}: break\nawait items.aclose()"
            return _ASYNC.format(_indented(loop))
        case "for" if "stop" in case:
            taken = f"result = list(itertools.islice(generator, {most}))"
            return f"generator = {call}\n{taken}\ngenerator.close()"
    if options.manner == "for" or (is_lazy and any(_is(each, "iterator") for each in results)):
        return f"result = list(itertools.islice({call}, {most}))"
    return f"result = {call}"


def _left(part: Part, names: dict[str, str]) -> str | None:
    """An expression for state that the call leaves."""
    return {
        "arguments": names.get(part.name),
        "globals": f"subject.{part.name}",
        "variables": f"os.environ.get({part.name!r})",
        "answers": f"answers[{part.name!r}]",
        "files": f"pathlib.Path({part.name!r}).read_bytes() if os.path.isfile({part.name!r}) "
        f"else os.path.exists({part.name!r})",
    }.get(part.table)


def _shown(whole: str, part: Part | None, names: dict[str, str]) -> str:
    if not part:
        return f"repr({whole})"
    text, sides = whole + part.path, (part.old, part.new)
    for each in sides:
        if _is(each, "same as") and (root := re.match(r"\w+", each[1])):
            return f"{text} is {names.get(root[0], whole)}{each[1][root.end() :]}"
    if all(_is(each, "function") for each in sides):
        return f"{text}(*[3] * {text}.__code__.co_argcount)"
    if all(_is(each, "DataFrame", "Series") for each in sides):
        return f"{text}.to_string(), {text}.dtypes, sep='\\n'"
    states = [e[1] for e in sides if isinstance(e, list) and isinstance(e[-1], dict)]
    if len(states) == 2 and not any(each.keys() & {"repr", "values"} for each in states):
        return f"repr({text}), getattr({text}, '__dict__', '')"
    return f"repr({text})"


def _patches(shown: Shown, absent: Sequence[str]) -> Iterator[str]:
    """Before the import, so that `from subprocess import run` gets the fake too."""
    for reference in dict.fromkeys(
        [*absent, *shown.old.get("outside", ()), *shown.new.get("outside", ())]
    ):
        module, _, name = reference.partition(":")
        label = f"{(top := module.partition('.')[0])}.{name}"
        if not name:
            yield f"sys.modules[{module!r}] = answer({module!r})"
            continue
        yield f"mock.patch('{module}.{name}', answer({label!r})).start()"
        if top != module and top not in sys.stdlib_module_names and "." not in name:
            yield f"mock.patch({label!r}, answer({label!r}), create=True).start()"


def _pins(case: Case, shown: Shown, options: Options) -> Iterator[str]:
    if any(e[1] == "sleep" for each in (shown.old, shown.new) for e in events_of(each)):
        yield _SLEEP
        if options.manner.startswith(("await", "async")):
            yield _ASYNC_SLEEP
    if options.pinned in ("zone", "clock"):
        yield f"os.environ['TZ'] = {zone_of(case)!r}\ntime.tzset()"
    if options.pinned == "clock":
        yield _CLOCK


def _ways(shown: Shown) -> set[str]:
    """In which either version used a stand-in."""
    reports = shown.old, shown.new
    asked = [question for each in reports for question in each.get("questions", ())]
    events = [event for each in reports for event in events_of(each)]
    ways = {how for _, how in asked} | {event[0] for event in events}
    ways |= {"del" for event in events if event[1].startswith("del ")}
    return ways | {sign for sign in OPERATORS for label, _ in asked if f" {sign} " in label}


def _is(seen: Observation, *kinds: str) -> bool:
    return isinstance(seen, list) and len(seen) == 2 and seen[0] in kinds


def _indented(text: str) -> str:
    return textwrap.indent(text, "    ")
