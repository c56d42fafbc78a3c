"""Random recipes of a shape, drawn towards the constants in the code and towards the edges."""

import ast
import datetime
import re
import string
import uuid
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from random import Random
from typing import Any

from sr_lsp.base.text import word_set
from sr_lsp.checks.inputs.operations import URLS
from sr_lsp.checks.inputs.patterns import matching
from sr_lsp.checks.inputs.shapes import Shape, is_ordinary
from sr_lsp.sandbox.worker.determinism import NOW
from sr_lsp.sandbox.worker.protocol import Recipe, Recipes
from sr_lsp.syntax.module import Function, last_name

_WORDS = ["a", "b", "ab", "Hello", "world", "I", "the", "is", "ABC", "x1", "text", "aba", "one"]
_ALPHABETS = ["ab", "abc", "aAbB", "aeiouxyz", "01", string.digits, "ab ", string.ascii_letters]
_ODD_TEXTS = [" ", "é", "ß日本", "a\nb", " a ", "a,b", "-1", "1.5", "a.b/c", "A_b-c", "\t", "<b>&"]
_DTYPES = {"int": "int64", "float": "float64", "bool": "bool", "datetime": "datetime64[ns]"}
_FILES = ["a.txt", "b.py", "empty", "inner/c.txt", "inner/deeper/d.py", ".hidden"]
_SIMPLE = word_set("none bool numeral bytes stream file path folder decimal fraction uuid")
_SIMPLE |= word_set("timedelta date datetime")
_NOW = datetime.datetime.fromtimestamp(NOW, datetime.UTC).replace(tzinfo=None)
_PATTERN = re.compile(r"\\[dws]|\[.+\][*+{]|\(.+\|.+\)|\.[*+]")
_MOST_CONSTANTS, _LONGEST = 80, 1024
_SPLITTING = word_set("split rsplit partition rpartition")
_ZONED = word_set("tzinfo astimezone utcoffset timezone utc UTC ZoneInfo")


@dataclass(frozen=True)
class Constants:
    """The values and the operations that two versions name, and which of them only one does."""

    numbers: tuple[float, ...]
    texts: tuple[str, ...]
    patterns: tuple[str, ...]
    unshared: tuple[float | str, ...]
    operations: frozenset[str]
    """The names of calls, attributes and operators, and "recursion"."""
    changed: frozenset[str]
    """The operations of the statements that only one version has."""

    @classmethod
    def of(cls, nodes: Iterable[ast.AST]) -> "Constants":
        """Given the nodes of both versions, so that what they share comes in pairs."""
        found: Counter[Any] = Counter()
        statements: Counter[tuple[str, ...]] = Counter()
        prose = set()
        for node in dict.fromkeys(nodes):
            if isinstance(node, ast.Raise) or (
                isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
            ):
                prose |= set(ast.walk(node))
            elif isinstance(node, ast.Constant) and node not in prose:
                value = node.value
                found[value.decode("latin-1") if isinstance(value, bytes) else value] += 1
            elif isinstance(node, ast.stmt):
                statements[_words(node)] += 1
        texts = [each for each in found if isinstance(each, str) and each]
        numbers = [each for each in found if type(each) in (int, float) and is_ordinary(each)]
        short = [each for each in texts if len(each) <= 60]
        if any("eval" in each for each in statements):
            short += "+-*"  # So that some text is an expression.
        return cls(
            tuple(numbers[:_MOST_CONSTANTS]),
            tuple(short[:_MOST_CONSTANTS]),
            tuple(filter(_PATTERN.search, texts)),
            tuple(each for each in (*numbers, *short) if found[each] % 2),
            frozenset(word for each in statements for word in each),
            frozenset(word for each, count in statements.items() if count % 2 for word in each),
        )


def _words(statement: ast.stmt) -> tuple[str, ...]:
    """Without the statements in its blocks, except that a `try` is also what it guards."""
    if isinstance(statement, Function):
        called = (last_name(each) for each in ast.walk(statement) if isinstance(each, ast.Call))
        return (f"def {statement.name}", "recursion") if statement.name in called else ()
    words, pending = [], list[ast.AST]([statement])
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Constant):
            words.append(repr(node.value) if is_ordinary(node.value) else "inf")
        else:
            words.append(getattr(node, "id", None) or getattr(node, "attr", type(node).__name__))
        inner = ast.iter_child_nodes(node)
        pending += (e for e in inner if isinstance(node, ast.Try) or not isinstance(e, ast.stmt))
    return tuple(words)


class Generator:
    """Draws one input. Its values share a style, so that they are equal or related often."""

    def __init__(self, rng: Random, constants: Constants, size: int | None = None) -> None:
        self._rng, self._constants, self._size = rng, constants, size
        self._range = rng.choice(
            [(0, 3), (1, 5), (1, 12), (0, 12), (-3, 3), (-9, 12), (0, 120), (-150, 1500)]
        )
        letters = "".join(e for e in constants.texts if len(e) <= 2 or " " not in e[1:-1])
        single = "".join(text for text in constants.texts if len(text) == 1)
        mixes = single, single, single + "ab", letters, letters + "aB 1"
        own = [each for each in mixes if each.strip("abB 1")]
        self._alphabet = rng.choice(own if own and rng.random() < 0.6 else _ALPHABETS)
        self._usual_length = rng.randint(1, 5)
        self._lengths_agree = rng.random() < 0.5
        # Code may take another way past some length, as a fast path for long lists does.
        lengths = [int(each) for each in constants.numbers if 8 < each <= _LONGEST]
        self._long = rng.choice(lengths) + 1 if lengths and rng.random() < 0.06 else 0
        self._is_zoned = bool(constants.operations & _ZONED) and rng.random() < 0.5
        marks = [each for each in constants.texts if len(each) <= 2 and not each.isalnum()]
        is_parsed = marks and constants.operations & _SPLITTING and rng.random() < 0.3
        self._record = (rng.choice(marks), rng.choice([2, 2, 3, 3, 4])) if is_parsed else None
        """Text that the code splits is often a number of fields with a separator between them."""
        self._drawn: dict[str, list[Any]] = {}

    def draw(self, shape: Shape) -> Recipe:
        rng = self._rng
        if shape.nullable and self._size is None and rng.random() < 0.2:
            return None
        if shape.reference == "url" and self._size != 0 and rng.random() < 0.7:
            return rng.choice(URLS)
        if shape.kind in ("int", "float", "str"):
            return self.scalar(shape.kind, shape.constants)
        if shape.kind in ("list", "tuple", "set", "frozenset", "deque", "iter"):
            return {"t": shape.kind, "v": self._items(shape.items[0])}
        return self._simple(shape) if shape.kind in _SIMPLE else self._compound(shape)

    def _simple(self, shape: Shape) -> Recipe:
        rng = self._rng
        match kind := shape.kind:
            case "bool":
                return rng.random() < 0.5
            case "numeral":
                return str(self.scalar("int"))
            case "bytes":
                return {"t": kind, "v": self.scalar("str")}
            case "stream" | "file" | "path":
                text = "".join(f"{line}\n" for line in self._items(Shape("str")))
                file = {"t": "file", "v": text, "path": kind == "path"}
                return {"t": kind, "v": text} if kind == "stream" else file
            case "folder":
                return {"t": kind, "as": rng.sample(_FILES, rng.randint(1, 5))}
            case "decimal" | "fraction":
                return {"t": kind, "as": str(self.scalar("float", shape.constants))}
            case "uuid":
                return {"t": kind, "as": str(uuid.UUID(int=rng.getrandbits(128)))}
            case "timedelta":
                return {"t": kind, "as": self.scalar("int") * rng.choice([1, 3600, 86400])}
            case "datetime" | "date":
                days = self.scalar("int") % 2000 * rng.choice([-1, -1, 1])
                moment = _NOW + datetime.timedelta(days, rng.choice([0, rng.randrange(86400)]))
                zone = rng.choice(["+00:00", "+05:30", "-08:00"]) if self._is_zoned else ""
                return {
                    "t": kind,
                    "as": str(moment.date()) if kind == "date" else f"{moment}{zone}",
                }
        return None

    def _compound(self, shape: Shape) -> Recipe:
        match kind := shape.kind:
            case "choice":
                pick = self._rng.randrange(len(shape.constants))
                return {"t": kind, "of": list(shape.constants), "pick": pick}
            case "fixed":
                return {"t": kind, "v": [self.draw(each) for each in shape.items]}
            case "dict":
                keys = self._items(shape.items[0])
                return {"t": kind, "v": [[key, self.draw(shape.items[1])] for key in keys]}
            case "row":
                return {"t": kind, "v": self._fields(shape)}
            case "standin":
                return {"t": kind}
            case "object":
                init = shape.init and {k: self.draw(v) for k, v in shape.init.items()}
                return {"t": kind, "of": shape.reference, "init": init, "v": self._fields(shape)}
            case "hollow":
                return {"t": "object", "of": shape.reference, "init": None, "v": {}, "hollow": True}
            case "array":
                return self._array(shape)
            case "frame" | "series":
                return self._frame(shape)
        return self._from_the_framework(shape)

    def scalar(self, kind: str, compared_with: tuple[Any, ...] = ()) -> Any:
        rng, drawn = self._rng, self._drawn.setdefault(kind, [])
        fitting = (str,) if kind == "str" else (int, float)
        near = [each for each in compared_with if type(each) in fitting]
        if self._size == 0:
            return {"int": 0, "float": 0.0, "str": ""}[kind]
        if drawn and rng.random() < 0.2:
            value = rng.choice(drawn)
            if kind != "str":
                return value
            cut, turned = value[rng.randint(0, 1) : rng.randint(1, 4)], value[1:] + value[:1]
            return rng.choice([value, value, value, cut, cut, turned])
        drawn.append(self._text(near) if kind == "str" else self._number(kind, near))
        return drawn[-1]

    def _number(self, kind: str, near: list[Any]) -> Any:
        rng = self._rng
        pool = near if near and rng.random() < 0.7 else self._constants.numbers
        if pool and self._size is None and rng.random() < 0.3:
            value = rng.choice(pool) + rng.choice([-1, 0, 0, 1])
        elif kind == "float" and rng.random() < 0.7:
            is_decimal, ends = rng.random() < 0.5, self._range
            value = round(rng.uniform(*ends), 1) if is_decimal else rng.randint(*ends) / 2
        else:
            value = rng.randint(*self._range) if self._size is None else rng.randint(1, 4)
        return int(value) if kind == "int" else float(value)

    def _text(self, near: list[str]) -> str:
        rng, roll = self._rng, self._rng.random()
        letters = "".join(rng.choices(self._alphabet, k=self._length() + rng.choice([0, 0, 3])))
        if self._record and roll > 0.1:
            mark, count = self._record
            kind = "int" if self._constants.operations & {"int", "float", "Decimal"} else ""
            fields = (self.scalar(kind) if kind else rng.choice(_WORDS) for _ in range(count))
            return mark.join(map(str, fields))
        if near and roll < 0.45:
            form = rng.choice(["{0}", "{0}", "{0}", "{1}{0}", "{0}{1}", "{1}{0}{1}"])
            return form.format(rng.choice(near), letters)
        if self._constants.patterns and rng.random() < 0.3:
            return matching(rng.choice(self._constants.patterns), rng) or letters
        if roll > 0.7:
            words = [*self._constants.texts, *rng.sample(_WORDS, 3), letters]
            return rng.choice([" ", " ", "", ", "]).join(rng.choices(words, k=rng.randint(1, 4)))
        if roll > 0.64 and self._size is None:
            return rng.choice(_ODD_TEXTS)
        return letters + letters[::-1] if roll > 0.6 else letters

    def _length(self) -> int:
        if self._size is not None:
            size, self._size = self._size, min(self._size, 3)
            return size
        if self._long:
            length, self._long = self._long, 0
            return length
        if self._lengths_agree:
            return self._usual_length
        return self._rng.choice([0, 1, 1, 2, 2, 3, 3, 4, 5, 6, 8])

    def _items(self, shape: Shape) -> list[Any]:
        items = [self.draw(shape) for _ in range(self._length())]
        if self._rng.random() < 0.15 and all(type(each) is int for each in items):
            items.sort()
        return items

    def _fields(self, shape: Shape) -> Recipes:
        kept = (
            item
            for item in shape.fields.items()
            if not item[1].optional or self._rng.random() < 0.7
        )
        return {name: self.draw(each) for name, each in kept}

    def _cell(self, shape: Shape) -> Recipe:
        self._is_zoned = False
        is_missing = shape.kind == "float" and self._size is None and self._rng.random() < 0.08
        return float("nan") if is_missing else self.draw(shape)

    def _array(self, shape: Shape) -> Recipe:
        item = Shape("int") if self._rng.random() < 0.3 else shape.items[0]
        values: list[Any] = [self._cell(item) for _ in range(self._length())]
        if shape.reference == "2":
            width = self._usual_length
            values = [
                {"t": "fixed", "v": [self._cell(item) for _ in range(width)]} for _ in values or [0]
            ]
        return {"t": "array", "v": values, "dtype": _DTYPES[item.kind]}

    def _frame(self, shape: Shape) -> Recipe:
        rows = [{k: self._cell(v) for k, v in shape.fields.items()} for _ in range(self._length())]
        return {
            "t": shape.kind,
            "v": [{"t": "row", "v": row} for row in rows],
            "dtypes": {name: _DTYPES.get(each.kind, "str") for name, each in shape.fields.items()},
            "index": self._rng.choice(["range", "range", "shuffled"]),
        }

    def _from_the_framework(self, shape: Shape) -> Recipe:
        """A model's instance, a query set or a request."""
        verb = self._rng.randrange(2) if shape.kind == "request" else None
        made = {"t": "framework", "as": shape.kind, "of": shape.reference, "v": {}}
        recipe = {**made, "pick": self._rng.randrange(12)}
        if verb is not None:
            method = {"t": "choice", "of": ["get", "post"], "pick": verb}
            recipe["v"] = {"method": method, "data": {"t": "row", "v": self._fields(shape)}}
        return recipe
