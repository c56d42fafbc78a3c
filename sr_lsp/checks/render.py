"""Recipes and observations as the Python that a person would write for them."""

import contextlib
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

from sr_lsp.sandbox.worker.protocol import (
    HEARD,
    Case,
    Observation,
    Recipe,
    Recipes,
    Report,
    Scene,
    kind_of,
    scene_of,
)

_LONGEST, _MOST_ANSWERS, _MOST_ROWS = 400, 6, 12
_SPELLED = {
    "date": "date.fromisoformat({!r})",
    "datetime": "datetime.fromisoformat({!r})",
    "timedelta": "timedelta(seconds={!r})",
    "decimal": "Decimal({!r})",
    "fraction": "Fraction({!r})",
    "uuid": "UUID({!r})",
    "stream": "StringIO({!r})",
    "file": "<a file that holds {!r}>",
    "folder": "<a folder with {!r}>",
}
_WAYS = {
    "stop": "the generator is closed after item {}",
    "throw": "the body of the `with` block raises",
    "platform": "the platform is {}",
}
_LEVELS = (" DEBUG", " INFO", " WARNING", " ERROR", " CRITICAL")
_NOT_PLAIN = ("faults", "rows", "later", "then", "volatile", "apart", *_WAYS)
_LITERALS = ("list", "tuple", "fixed", "set", "frozenset", "dict", "row", "bytes", "iter")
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
    if scene := scene_of(case):
        return _of_a_scene(case, scene)
    for parameter, recipe in case["arguments"].items():
        how = case["layout"][parameter]
        if parameter == case.get("keep"):
            name = f"{value_text(recipe)}.{name.rpartition('.')[2]}"
        elif parameter != "cls" and not (how in ("*", "**") and not recipe["v"]):
            text = f"<{parameter}>" if kind_of(recipe) == "standin" else value_text(recipe)
            parts.append((f"{how}=" if how.isidentifier() else how) + text)
    then = "".join(f"({', '.join(map(value_text, each))})" for each in case.get("then", ()))
    rows = " on generated rows" if "rows" in case else ""
    later = _later_text(case)
    where = "; ".join(_conditions(case, report or {}))
    return f"{name}({', '.join(parts)}){then}{later}{rows}{f', where {where}' if where else ''}"


def _of_a_scene(case: Case, scene: Scene) -> str:
    """Of a recorded call it tells only the types."""
    now, name = case["arguments"] | case["around"], case["function"]
    changes = list(
        _changes("", scene["was"], {k: now[k] for k in now if k[0] != "<" or k == HEARD})
    )
    if "file" in scene:
        kinds = (f"{key}: {_type_text(each)}" for key, each in case["arguments"].items())
        text = f"a recorded call of {name}({', '.join(kinds)})"
        told = [f"{e} is varied" for e, _ in changes]
    else:
        code = scene["code"].strip()
        where = f"`{code}`" if "\n" not in code else "the set-up code"
        text = f"call {scene['call'] + 1} of {name} in {where}"
        told = [f"{place} is {value_text(each)}" for place, each in changes]
    told = [*told[:_MOST_ANSWERS], *_conditions(case, {})]
    return text + _later_text(case) + (f", where {'; '.join(told)}" if told else "")


def _changes(
    place: str, was: Recipes, now: Recipes, form: str = "{}"
) -> Iterator[tuple[str, Recipe]]:
    for name, each in now.items():
        before, inner = was.get(name, ()), place + form.format(name)
        is_opened = kind_of(each) == kind_of(before) in ("real", "row") and "v" in each
        if is_opened and each.get("n") == before.get("n"):
            is_attribute = each["t"] == "real" and "items" not in each
            step = "{}" if name == HEARD else ".{}" if is_attribute else "[{!r}]"
            yield from _changes("" if name == HEARD else inner, before["v"], each["v"], step)
        elif repr(each) != repr(before):
            yield inner, each


def _type_text(recipe: Recipe) -> str:
    kind = {"row": "dict", "fixed": "tuple", "choice": "enum"}.get(kind_of(recipe), kind_of(recipe))
    return str(recipe["of"].rpartition(":")[2]) if kind in ("real", "object") else kind


def _later_text(case: Case) -> str:
    calls = case.get("later", ())
    return "".join(f", then .{k}({', '.join(map(value_text, v))})" for k, v in calls)


def _conditions(case: Case, report: Report) -> Iterator[str]:
    around = {name: each["v"] for name, each in case.get("around", {}).items()}
    for place, first, count, kind in case.get("faults", ()):
        when = "always" if count > 1 else f"on attempt {first + 1}"
        error = kind.rpartition(":")[2]
        if place.endswith("[]"):
            yield f"{place[:-2]} raises {error} after item {first + 1}"
        else:
            yield f"{place} raises {error} {when}"
    yield from (f"${k} is {v!r}" for k, v in around.get("<variables>", {}).items())
    yield from (f"the file {k!r} {_file_text(v)}" for k, v in around.get("<files>", {}).items())
    given = report.get("given", {})
    # A container is told by what it holds.
    told = [k for k in given if not any(each.startswith(f"{k}[") for each in given)]
    yield from (f"{k} is {value_text(given[k])}" for k in told[:_MOST_ANSWERS])
    yield from (words.format(case.get(each)) for each, words in _WAYS.items() if each in case)


def _file_text(recipe: Recipe) -> str:
    if not isinstance(recipe, dict):
        return f"holds {recipe!r}"
    targets = {"text": "a file", "folder": "a folder"}
    is_link = recipe["t"] == "link"
    return f"is a link to {targets.get(recipe['as'], 'nothing')}" if is_link else "is a folder"


def place_of(label: str) -> str:
    """Without its counts, indexes and keys. A place gives the same as each of its labels."""
    return re.sub(r"\[[^]]*\]", "[]", re.sub(r"#\d+", "", label))


def is_plain(case: Case, report: Report) -> bool:
    """Whether the run took literals, and nothing from around it."""
    is_touched = report.get("stand_ins") or report.get("uses") or report.get("outside")
    is_set_up = any(map(case.get, _NOT_PLAIN)) or any(
        each["v"] for name, each in case.get("around", {}).items() if name != "<answers>"
    )
    return not (is_touched or is_set_up or scene_of(case)) and _is_literal(
        [*case.get("arguments", {}).values()]
    )


def _is_literal(recipe: Recipe) -> bool:
    if isinstance(recipe, list):
        return all(map(_is_literal, recipe))
    if kind_of(recipe) == "choice":
        return _is_literal(recipe["of"][recipe["pick"]])
    if kind_of(recipe) == "row":
        return _is_literal([*recipe["v"].values()])
    return not isinstance(recipe, dict) or (recipe["t"] in _LITERALS and _is_literal(recipe["v"]))


def table_text(seen: Observation) -> str:
    """A DataFrame in aligned columns, and nothing for any other value."""
    match seen:
        case [
            "DataFrame",
            {
                "columns": [_, {"values": [_, list(names)]}],
                "index": [_, {"values": [_, list(index)]}],
                "values": [_, list(values)],
            },
        ] if all(each[0] == "list" for each in values):
            cells = [index, *(each[1] for each in values)]
            columns = [
                [head, *map(_observed, each[:_MOST_ROWS])]
                for head, each in zip(["", *map(_observed, names)], cells, strict=False)
            ]
            padded = [[cell.rjust(max(map(len, each))) for cell in each] for each in columns]
            rest = [f"... ({len(index)} rows)"] if len(index) > _MOST_ROWS else []
            return "\n".join([*map("  ".join, zip(*padded, strict=False)), *rest])
    return ""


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
        return tuple_text(map(value_text, content))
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
        case "real":
            return _described(name, keywords(recipe.get("v", {})))
        case "standin":
            return "<stand-in>"
        case "mapping":
            return f"{{{', '.join(f'{key!r}: ...' for key in recipe['keys'])}}}"
        case "framework":
            return _described(name, recipe["as"], keywords(recipe["v"]))
    return _SPELLED.get(recipe["t"], recipe["t"] + "({!r})").format(
        recipe.get("as", recipe.get("v"))
    )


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
        case [str(kind), str(message)] if kind.endswith(_LEVELS):
            return f"{kind} {message!r}"
        case ["same as", str(place)]:
            return f"the same object as {place}"
        case ["raises" | "exit status" as what, detail]:
            return f"{what} {detail}"
        case ["call", str(label), list(given), dict(named)]:
            return f"{label}({', '.join([*map(_observed, given), *_fields(named)])})"
        case [str(kind), dict(fields)]:
            return f"{kind}({', '.join(_fields(fields))})"
        case ["tuple", list(items)]:
            return tuple_text(map(_observed, items))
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


def tuple_text(items: Iterable[str]) -> str:
    listed = list(items)
    return f"({listed[0]},)" if len(listed) == 1 else f"({', '.join(listed)})"
