"""Recipes and observations as the Python that a person would write for them."""

import contextlib
import math
from collections.abc import Iterable, Iterator
from typing import Any

from sr_lsp.sandbox.worker.protocol import Case, Observation, Recipe, Recipes, Report

_LONGEST = 400
_INDEXES = {"shuffled": " with a shuffled index", "dates": " indexed by date"}
_WRAPPERS = {
    "iter": "iter({})",
    "deque": "deque({})",
    "set": "set({})",
    "frozenset": "frozenset({})",
    "array": "np.array({})",
    "frame": "pd.DataFrame({})",
    "series": "pd.DataFrame({}).iloc[:, 0]",
    "list": "{}",
}


def stdin_of(case: Case) -> str | bytes:
    """Bytes, if they are not UTF-8."""
    text = case.get("stdin", "")
    with contextlib.suppress(UnicodeError):
        if (data := text.encode(errors="surrogateescape")).decode(errors="replace") != text:
            return data
    return text


def call_text(case: Case, report: Report | None = None) -> str:
    if "function" not in case:
        arguments = f" with the arguments {case['argv']}" if case.get("argv") else ""
        return f"standard input {stdin_of(case)!r}{arguments}"
    parts, name = [], case["function"]
    for parameter, recipe in case["arguments"].items():
        how = case["layout"][parameter]
        if parameter == case.get("keep"):
            name = f"{value_text(recipe)}.{name.rpartition('.')[2]}"
        elif parameter != "cls" and not (how in ("*", "**") and not recipe["v"]):
            parts.append((f"{how}=" if how.isidentifier() else how) + value_text(recipe))
    then = "".join(f"({', '.join(map(value_text, each))})" for each in case.get("then", ()))
    rows = " on generated rows" if "rows" in case else ""
    later = "".join(
        f", then .{k}({', '.join(map(value_text, v))})" for k, v in case.get("later", ())
    )
    where = "; ".join(_conditions(case, report or {}))
    return f"{name}({', '.join(parts)}){then}{later}{rows}{f', where {where}' if where else ''}"


def _conditions(case: Case, report: Report) -> Iterator[str]:
    around = {name: each["v"] for name, each in case.get("around", {}).items()}
    for place, first, count, kind in case.get("faults", ()):
        when = "always" if count > 1 else f"on attempt {first + 1}"
        yield f"{place} raises {kind.rpartition(':')[2]} {when}"
    yield from (f"${k} is {v!r}" for k, v in around.get("<variables>", {}).items())
    yield from (f"the file {k!r} is {value_text(v)}" for k, v in around.get("<files>", {}).items())
    yield from (f"{k} is {value_text(v)}" for k, v in [*report.get("given", {}).items()][:8])
    yield from (f"{each} is {case[each]}" for each in ("stop", "throw", "platform") if each in case)


def value_text(recipe: Recipe) -> str:
    if isinstance(recipe, float) and not math.isfinite(recipe):
        return f"float('{recipe}')"
    if not isinstance(recipe, dict):
        return repr(recipe)
    kind, content = recipe["t"], recipe.get("v", ())
    if kind in _WRAPPERS:
        listed = f"[{', '.join(map(value_text, content))}]"
        return _WRAPPERS[kind].format(listed) + _INDEXES.get(recipe.get("index", ""), "")
    if kind in ("tuple", "fixed"):
        return _tuple(map(value_text, content))
    if kind in ("dict", "row"):
        pairs = content.items() if kind == "row" else content
        return f"{{{', '.join(f'{value_text(key)}: {value_text(value)}' for key, value in pairs)}}}"
    return _other_text(recipe)


def _other_text(recipe: Recipe) -> str:
    def keywords(named: Recipes) -> str:
        texts = {name: value_text(each) for name, each in named.items()}
        return ", ".join(f"{k}={text}" if k.isidentifier() else text for k, text in texts.items())

    name = str(recipe.get("of") or recipe.get("to")).rpartition(":")[2]
    match recipe["t"]:
        case "choice":
            return value_text(recipe["of"][recipe["pick"]])
        case "ref":
            return name
        case "same":
            return f"<the same object as {recipe['as']}>"
        case "bytes":
            return repr(recipe["v"].encode("latin-1", "replace"))
        case "object":
            made = f"{name}({keywords(recipe['init'] or {})})"
            steps = [f"with {keywords(recipe['v'])}"] if recipe["v"] else []
            steps += [
                f"after .{method}({', '.join(map(value_text, given))})"
                for method, given in recipe.get("history", ())
            ]
            return f"<{made} {' '.join(steps)}>" if steps else made
        case "standin":
            return "<stand-in>"
        case "mapping":
            return f"<a dict with {recipe['keys']}>"
        case "framework":
            return _described(name, recipe["as"], keywords(recipe["v"]))
    return f"{recipe['t']}({recipe.get('as', recipe.get('v'))!r})"


def _described(*words: str) -> str:
    return f"<{' '.join(filter(None, words))}>"


def observed(seen: Observation) -> str:
    text = _observed(seen)
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}..."


def _observed(seen: Observation) -> str:
    match seen:
        case ["value" | "int", str(text)]:
            return text
        case ["act" | "await" as what, str(text)]:
            return text if what == "act" else f"await {text}"
        case ["write", str(label), value]:
            return f"{label} = {_observed(value)}"
        case ["same as", str(place)]:
            return f"the same object as {place}"
        case ["raises" | "exit status" as what, detail]:
            return f"{what} {detail}"
        case ["call", str(label), list(given), dict(named)]:
            return f"{label}({', '.join([*map(_observed, given), *_fields(named)])})"
        case [str(kind), dict(fields)]:
            return f"{kind}({', '.join(_fields(fields))})"
        case ["tuple", list(items)]:
            return _tuple(map(_observed, items))
        case [str(kind), list(items)] if kind.lower().endswith(("dict", "counter")):
            pairs = ", ".join(f"{_observed(key)}: {_observed(value)}" for key, value in items)
            return f"{{{pairs}}}" if kind == "dict" else f"{kind}({{{pairs}}})"
        case [str(kind), list(items)]:
            listed = f"[{', '.join(map(_observed, items))}]"
            return listed if kind == "list" else f"{kind}({listed})"
        case [str(kind), content]:
            names_its_kind = str(content).partition("(")[0].endswith(kind)
            return str(content) if names_its_kind else f"{kind}({content})"
    return repr(seen)


def _fields(named: dict[str, Any]) -> list[str]:
    return [f"{name}={_observed(each)}" for name, each in named.items()]


def _tuple(items: Iterable[str]) -> str:
    listed = list(items)
    return f"({listed[0]},)" if len(listed) == 1 else f"({', '.join(listed)})"
