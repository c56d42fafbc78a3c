"""What calling a builtin, a library function or a method says about the arguments."""

import ast
import re
from collections.abc import Callable

from sr_lsp.base.text import word_set
from sr_lsp.checks.inputs.traits import Traits, known
from sr_lsp.syntax.module import last_name

_Apply = Callable[[ast.expr, Traits], Traits]
"""Gives what a function makes of an argument."""


def _table(**groups: str) -> dict[str, str]:
    return {name: kind for kind, names in groups.items() for name in names.split()}


_ARGUMENTS = _table(
    int="range chr bin hex oct divmod gcd factorial isqrt comb randint",
    number="abs pow timedelta",
    float="round floor ceil sqrt log exp sin cos isclose isnan trunc",
    str="ord basename dirname splitext urlparse urlsplit quote unquote escape loads dedent getattr",
    sized="len",
    numeral="int float Decimal",
    file="open",
    shown="str repr print",
)
_RESULTS = _table(
    int="len int ord count index find rfind",
    float="float",
    number="abs sum round",
    str="str repr chr bin hex join format replace strip lstrip rstrip lower upper title decode",
    bool="bool isinstance any all startswith endswith",
    dict="dict Counter defaultdict",
)
_SAME_ITEMS = word_set("list tuple sorted reversed set frozenset iter deque copy deepcopy")
_CONSUMERS = word_set("any all Counter groupby chain accumulate combinations permutations")
_ARRAY_MAKERS = {"zeros", "ones", "arange", "empty"}
_PICKERS = {"min", "max", "next", "choice", "mean", "median", "sum", "prod"}
_TEXT_METHODS = word_set("startswith endswith split rsplit strip replace find partition")
_LETTER_TESTS = {"isupper", "islower", "isdigit", "isalpha", "isalnum", "isspace", "swapcase"}
_FRAME_TO_FRAME = {
    *("copy", "dropna", "fillna", "sort_values", "groupby", "reset_index", "set_index", "head"),
    *("tail", "drop_duplicates", "query", "assign", "drop", "nlargest", "pivot_table", "merge"),
}
_NAME_COLUMNS = word_set("by subset on columns index values")
_PATTERN_METHODS = word_set("match search fullmatch sub findall")
_ISINSTANCE = _table(
    dict="dict Mapping", list="list Sequence Iterable", tuple="tuple", set="set", bytes="bytes",
    str="str", int="int Number", float="float", bool="bool", frame="DataFrame", series="Series",
    array="ndarray", datetime="datetime", date="date", decimal="Decimal",
)  # fmt: skip


def function(apply: _Apply, call: ast.Call, given: list[Traits]) -> Traits:
    name = last_name(call)
    first = given[0] if given else Traits()
    if result := _over_items(apply, call, given or [first]):
        return result
    first.vote_if("inspected", name in ("isinstance", "type", "hasattr", "callable"))
    if name == "isinstance" and len(call.args) == 2:
        for node in ast.walk(call.args[1]):
            if kind := _ISINSTANCE.get(last_name(node)):
                first.vote(f"is {kind}")
    elif name in ("getattr", "hasattr") and len(given) > 1 and given[1].constants:
        return first.attribute(str(given[1].constants[0]))
    elif re.match(r"(np|numpy|pd)\.", ast.unparse(call.func)) and name not in _ARRAY_MAKERS:
        return first.vote("array")
    elif ast.unparse(call.func).startswith(("re.", "os.path.")):
        for each in given[:3]:
            each.vote("str")
    elif name in _ARGUMENTS:
        for each in given if _ARGUMENTS[name] == "int" else given[:1]:
            each.vote(_ARGUMENTS[name]).vote_if("letter", name == "ord")
    if name == "range":
        return known("list", known("int"))
    return known(_RESULTS[name]) if name in _RESULTS else Traits()


def _over_items(apply: _Apply, call: ast.Call, given: list[Traits]) -> Traits | None:
    name, first = last_name(call), given[0]
    if name in ("min", "max") and len(given) > 1:
        first.resembles(given[1])
        return first
    if name in ("copy", "deepcopy"):
        return first
    if name in _SAME_ITEMS | _PICKERS | _CONSUMERS:
        each = first.iterated().vote_if("number", name in ("sum", "prod", "mean"))
        _apply_key(apply, call, each)
        return (
            each if name in _PICKERS else known("list", each) if name in _SAME_ITEMS else Traits()
        )
    if name in ("enumerate", "zip"):
        iterated = [each.iterated() for each in (given if name == "zip" else [first])]
        slots = iterated if name == "zip" else [known("int"), *iterated]
        return known("list", Traits(slots=slots))
    if name in ("map", "filter") and len(given) > 1:
        result = apply(call.args[0], each := given[1].iterated())
        return known("list", result if name == "map" else each)
    return None


def method(apply: _Apply, call: ast.Call, owner: Traits, given: list[Traits]) -> Traits:
    name = last_name(call)
    first = given[0] if given else Traits()
    owner.attribute(name).vote("called")
    if on_frame := _frame_method(apply, call, owner):
        return on_frame
    key = call.args[0].value if call.args and isinstance(call.args[0], ast.Constant) else None
    if name in ("get", "pop", "setdefault", "getlist") and isinstance(key, str):
        value = owner.vote("keyed").field_named(key).vote("optional")
    elif name in ("get", "setdefault") and given:
        owner.part("key").resembles(first)
        value = owner.part("item")
    else:
        known_result = _container_method(apply, call, owner, given)
        return known_result or _text_method(name, owner, given) or Traits()
    for default in given[1:]:
        value.resembles(default)
    return value


def _container_method(
    apply: _Apply, call: ast.Call, owner: Traits, given: list[Traits]
) -> Traits | None:
    name = last_name(call)
    if name in ("append", "add", "remove", "discard", "index", "count", "insert") and given:
        owner.part("each").resembles(given[-1])
    elif name == "extend" and given:
        owner.part("each").resembles(given[0].iterated())
    elif name == "sort":
        _apply_key(apply, call, owner.part("each"))
    elif name in ("pop", "popleft"):
        return owner.part("item")
    elif name in ("keys", "values"):
        return known("list", owner.part("key" if name == "keys" else "item"))
    elif name == "items":
        return known("list", Traits(slots=[owner.part("key"), owner.part("item")]))
    return None


def _text_method(name: str, owner: Traits, given: list[Traits]) -> Traits | None:
    if name == "join" and given:
        given[0].iterated().vote("str")
    elif name in _TEXT_METHODS or (name in _PATTERN_METHODS and not owner.name):
        for each in given[:2]:
            owner.constants += each.vote("str").constants
    owner.vote_if("letter", name in _LETTER_TESTS)
    if name in ("split", "rsplit", "splitlines"):
        return known("list", known("str"))
    if name in ("lower", "upper", "strip", "casefold"):
        return owner
    return known(_RESULTS[name]) if name in _RESULTS and name != "count" else None


def _frame_method(apply: _Apply, call: ast.Call, owner: Traits) -> Traits | None:
    """A table and its rows share one set of traits, so that every column is found."""
    name = last_name(call)
    if name == "iterrows":
        return known("list", Traits(slots=[Traits(), owner]))
    if name == "itertuples" or (name == "to_dict" and "records" in ast.unparse(call)):
        return known("list", owner)
    if name == "apply" and call.args:
        return apply(call.args[0], owner)
    if name not in _FRAME_TO_FRAME:
        return None
    columns = [each.value for each in call.keywords if each.arg in _NAME_COLUMNS]
    for node in ast.walk(ast.Tuple([*call.args, *columns] if name != "fillna" else [])):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            expression = re.sub(r"@\w+|'.*?'|\".*?\"|\b(and|or|not|in)\b", "", node.value)
            named = re.findall(r"[A-Za-z_]\w*", expression) if name == "query" else [node.value]
            for column in named:
                owner.field_named(column).vote_if("grouped", name == "groupby")
    return owner


def _apply_key(apply: _Apply, call: ast.Call, item: Traits) -> None:
    for keyword in call.keywords:
        if keyword.arg == "key":
            apply(keyword.value, item)
