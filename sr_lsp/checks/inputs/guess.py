"""Which types a value with no hint could have, and how strongly the code suggests each."""

import datetime
import io
import pathlib
import re
from collections import Counter, deque
from collections.abc import Iterator

from sr_lsp.base.text import word_set
from sr_lsp.checks import framework
from sr_lsp.checks.inputs.traits import Traits, merged
from sr_lsp.metrics.names import split_name
from sr_lsp.sandbox.worker.protocol import Description

_SCALARS = ("int", "str", "float", "bool", "bytes")
_CONTAINERS = ("list", "dict", "set", "tuple")
_BUILT_IN: dict[str, type] = {
    "str": str, "list": list, "dict": dict, "set": set, "deque": deque, "int": int, "float": float,
    "bytes": bytes, "datetime": datetime.datetime, "timedelta": datetime.timedelta,
    "path": pathlib.Path, "stream": io.StringIO,
}  # fmt: skip
_APIS = {kind: frozenset(dir(each)) for kind, each in _BUILT_IN.items()}
_USUAL_NAMES = {
    "str": """s str string text txt word name line sentence prefix suffix path url key msg message
        title label email code token pattern sep substring char letter status filename html slug""",
    "int": """n k i j m num number count size index idx length width height limit id offset depth
        age year month day quantity qty port start end""",
    "float": "price rate ratio threshold weight score factor alpha",
    "bool": "flag enabled active verbose strict reverse force debug",
    "list": "l lst list arr array xs nums numbers items values seq data",
    "dict": "dict mapping table config options kwargs params context settings headers cache",
    "datetime": "now datetime timestamp when",
    "date": "date today due",
    "frame": "df frame dataframe",
    "series": "series returns prices",
    "queryset": "queryset qs",
    "request": "request",
}
_NAMED = {word: kind for kind, words in _USUAL_NAMES.items() for word in words.split()}
_ABILITIES = ("iterated", "indexed", "sliced", "searched", "sized")


def type_scores(described: Description, traits: Traits) -> Counter[str]:
    """A score for each type that could do all that is done to the value."""
    votes, evidence = traits.votes, Counter[str]()
    for kind in (*_SCALARS, *_CONTAINERS, "array", "file"):
        evidence[kind] = (4 if votes[kind] else 0) + (3 if _kin_vote(traits, kind) else 0)
    for kind, weight, holds in _clues(traits):
        if holds:
            evidence[kind] += weight
    if evidence["float"]:
        evidence["float"] = evidence["int"] = max(evidence["int"], evidence["float"])
    evidence[kind_named(traits.name)] += 2
    base = 1 if traits.attributes else 0
    scores = Counter({kind: base + evidence[kind] for kind in able_types(described, traits)})
    if not any(scores.values()):
        scores.update(["int", "str"] if votes["an item"] or votes["added"] else ["int"])
    return scores


def _clues(traits: Traits) -> Iterator[tuple[str, int, object]]:
    """A type, a weight, and what must hold for the type to gain it."""
    votes = traits.votes
    each = merged(traits.parts.get("each"), traits.parts.get("item"), Traits())
    letters = [one for one in each.constants if isinstance(one, str) and len(one) == 1]
    by_position = any(_kin_vote(traits.parts.get("key", Traits()), e) for e in ("int", "number"))
    yield "int", 2, votes["number"] or votes["index"] or _kin_vote(traits, "number")
    yield "int", 1, votes["numeral"]
    yield "str", 3, each.votes["letter"] or letters
    yield "str", 1, votes["numeral"] or votes["shown"]
    if any(votes[ability] for ability in _ABILITIES):
        yield "list", 1, True
        yield "list", 3, each.votes["number"] or each.slots or each.fields or each.parts
        yield "str", 1, votes["an item"] or (each.votes and each.votes.keys() <= {"added", "str"})
    yield "dict", 5, votes["keyed"]
    yield "dict", 3, votes["indexed"] and votes["searched"] and not by_position
    yield "dict", 1, votes["indexed"] and not by_position
    yield "frame", 6, votes["pandas"] or votes["masked"]
    yield "frame", 5, traits.fields
    yield "frame", 1, any(e.attributes.keys() - set(dir(str)) for e in traits.fields.values())
    yield "array", 5, votes["gridded"] or votes["masked"]
    yield (
        "bool",
        2,
        set(+votes) - {"assigned", "optional", "inspected"} == {"tested"} and not traits.attributes,
    )


def _kin_vote(traits: Traits, kind: str) -> bool:
    return any(peer.votes[kind] for peer in traits.kin())


def able_types(described: Description, traits: Traits) -> list[str]:
    votes, used = traits.votes, traits.attributes.keys()
    if votes["called"]:
        return ["standin"]
    apis = dict(_APIS)
    apis |= {kind: frozenset(names) for kind, names in described["apis"].items()}
    if not used:
        apis |= {kind: frozenset() for kind in ("bool", "date", "file", "tuple")}
    if "frame" in apis and used & apis["frame"] - apis["dict"] - apis["list"] - apis["str"]:
        apis["frame"] |= set(used)  # The rest may be columns.
    able = [kind for kind, names in apis.items() if used <= names]
    if any(votes[ability] for ability in (*_ABILITIES, "keyed")):
        scalars = word_set("int float bool date datetime timedelta path file request")
        able = [kind for kind in able if kind not in scalars]
    if votes["added"]:
        able = [kind for kind in able if kind not in ("dict", "set")]
    if traits.fields and not votes["sliced"]:
        able = [kind for kind in able if kind in ("dict", "frame")]
    if model_for(described, traits, sure=True):
        able.insert(0, "model")
    return able or ["standin"]


def model_for(described: Description, traits: Traits, *, sure: bool = False) -> str:
    used, name = traits.attributes.keys(), traits.name.replace("_", "")
    fitting = [model for model, names in described["models"].items() if used <= set(names)]
    fitting.sort(key=lambda e: (not e.lower().endswith(f":{name}"), framework.is_built_in(e)))
    is_named = bool(fitting) and fitting[0].lower().endswith(f":{name}")
    has_own = set(used).difference(*_APIS.values())
    return fitting[0] if fitting and (is_named or has_own or not sure) else ""


def kind_named(name: str) -> str:
    words = [word for word in split_name(name) if not word.isdigit()] or [""]
    if words[0] in ("is", "has", "use", "allow", "include"):
        return "bool"
    return _NAMED.get(words[-1]) or ("list" if re.search(r"\w\w[^su]s$", words[-1]) else "")
