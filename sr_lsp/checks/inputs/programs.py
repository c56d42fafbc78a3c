"""Inputs for a whole program: standard input that is given, or inferred from how it is read."""

import ast
import re
from collections.abc import Iterator, Sequence
from random import Random
from typing import Any

from sr_lsp.checks.inputs.generate import Constants
from sr_lsp.checks.inputs.source import Input, Source
from sr_lsp.sandbox.worker.protocol import Case, StdinPlan
from sr_lsp.syntax.module import Module, last_name

_NUMBER = re.compile(r"-?\b\d+\b")
_MayRead = ast.Assign | ast.Expr | ast.Return | ast.For | ast.If | ast.While | ast.AugAssign
_READ_IN = ("value", "iter", "test")


class ProgramInputs(Source):
    def __init__(self, module: Module, constants: Constants, given: Sequence[str]) -> None:
        self._rng, self._given = Random(0), given
        self._takes_arguments = bool(re.search(r"argv|parse_args", module.text))
        letters = "".join(text for text in constants.texts if len(text) == 1 and text.strip())
        self._plan: StdinPlan = {
            "lines": _forms(module),
            "offsets": [0],
            "numbers": [e for e in constants.numbers if isinstance(e, int) and abs(e) < 10**5],
            "words": [each for each in constants.texts if each.split() == [each]],
            "alphabets": [letters, letters + "a"] if letters else [],
        }

    def first(self) -> list[Input]:
        given = [Input({"stdin": text}, is_given=True, is_written=True) for text in self._given]
        return given + self._some(6, [])

    def more(self, count: int, promising: Sequence[Input]) -> list[Input]:
        if not promising:
            # Nothing has worked yet. A count may be one off from the number of values after it.
            self._plan = self._plan | {"offsets": [0, -1, 1]}
        return self._some(count, promising)

    def _some(self, count: int, promising: Sequence[Input]) -> list[Input]:
        """Samples that were given define the format, so the rest are variations of them."""
        inputs = []
        for _ in range(count):
            if promising and (self._given or self._rng.random() < 0.3):
                parent = self._rng.choice(promising).case
                inputs.append(Input(parent | {"stdin": self._varied(parent["stdin"])}))
            elif not self._given:
                case = Case(lazy_stdin=self._plan, seed=self._rng.randrange(10**6))
                inputs.append(Input(case | {"argv": self._arguments()}))
        return inputs

    def smaller(self, than: Input) -> Iterator[Input]:
        text = than.case["stdin"]
        for match in list(_NUMBER.finditer(text))[:30]:
            for value in dict.fromkeys([1, int(match[0]) // 2]):
                if 0 < value < int(match[0]) and not _is_a_count(match):
                    stdin = f"{text[: match.start()]}{value}{text[match.end() :]}"
                    yield Input(than.case | {"stdin": stdin})

    def _arguments(self) -> list[str]:
        pool = [*self._plan["words"], "1", "3", "12", "word"]
        return self._rng.choices(pool, k=self._rng.randint(0, 3)) if self._takes_arguments else []

    def _varied(self, text: str) -> str:
        """Change one value, and never one that says how many more follow."""
        rng = self._rng
        tokens = [each for each in re.finditer(r"\S+", text) if not _is_a_count(each)]
        if not tokens:
            return text
        match = rng.choice(tokens)
        if _NUMBER.fullmatch(token := match[0]):
            others = [int(each[0]) for each in tokens if _NUMBER.fullmatch(each[0])]
            above, below = int(token) + 1, max(int(token) - 1, min(*others, 1))
            new = str(rng.choice([above, below, rng.choice(others)]))
        else:
            at = rng.randrange(len(token))
            new = token[:at] + rng.choice(token) + token[at + 1 :]
        return text[: match.start()] + new + text[match.end() :]


def _is_a_count(match: re.Match[str]) -> bool:
    """A number on the first of several lines that the size of the rest bears out."""
    first, *rest = match.string.strip().split("\n")
    sizes = {len(rest), *(len(line.split()) for line in rest), *map(len, rest)}
    near = {size + step for size in sizes for step in (-1, 0, 1)}
    is_in_header = bool(rest) and match.start() < len(first)
    return is_in_header and match[0].isdigit() and int(match[0]) in near


def _forms(module: Module) -> dict[str, tuple[str | None, Any]]:
    """For each line of the script: what a read made from that line converts to, and how many."""
    forms: dict[str, tuple[str | None, Any]] = {}
    converted = _converted_later(module)
    for node in ast.walk(module.tree):
        if not isinstance(node, _MayRead):
            continue
        value: Any = next(filter(None, (getattr(node, e, None) for e in _READ_IN)), node)
        names = {last_name(each) for each in ast.walk(value)}
        targets = getattr(node, "targets", None) or [getattr(node, "target", node)]
        later = converted.get(last_name(targets[0]), set())
        otherwise = "int" if "eval" in names else None
        kind = next((each for each in ("float", "int") if each in names | later), otherwise)
        count: Any = "many" if "split" in names | later else None
        loops = [each for each in ast.walk(value) if isinstance(each, ast.comprehension)]
        is_by_line = any(last_name(each.iter) == "range" for each in loops)
        bound = [*targets, *(each.target for each in loops)]
        unpacked = next((each for each in bound if isinstance(each, ast.Tuple | ast.List)), None)
        if unpacked and not is_by_line and not isinstance(value, ast.Tuple):
            has_rest = any(isinstance(each, ast.Starred) for each in unpacked.elts)
            count = len(unpacked.elts) + (2 if has_rest else 0)
        elif count and (width := _unpacked_width(module, targets[0], node)):
            count = width
        for line in range(value.lineno, (value.end_lineno or 0) + 1):
            forms.setdefault(str(line), (kind, count))
    return forms


def _converted_later(module: Module) -> dict[str, set[str]]:
    """For `line = input()`, what is called on `line` afterwards: `int`, `float` or `split`."""
    found: dict[str, set[str]] = {}
    for node in ast.walk(module.tree):
        if isinstance(node, ast.Call) and last_name(node) in ("int", "float", "map", "split"):
            inside = {last_name(each) for each in ast.walk(node)}
            for name in inside:
                found.setdefault(name, set()).update(inside & {"int", "float", "split"})
    return found | {"": set()}


def _unpacked_width(module: Module, target: ast.AST, statement: ast.AST) -> int | None:
    """For rows that are stored first and unpacked later, as in `for a, b in rows`."""
    match statement:
        case ast.Expr(value=ast.Call(func=ast.Attribute(attr="append", value=holder))):
            target = holder
    for node in ast.walk(module.tree):
        match node:
            case (
                ast.For(target=ast.Tuple(elts=slots), iter=source)
                | ast.Assign(
                    targets=[ast.Tuple(elts=slots)], value=ast.Subscript(value=source) | source
                )
            ) if last_name(source) and last_name(source) == last_name(target):
                return len(slots)
    return None
