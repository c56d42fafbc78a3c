"""What may be assumed of a file's top-level names while one of its functions runs."""

import ast
import builtins
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from sr_lsp.checks.proof.callees import Callees
from sr_lsp.checks.proof.core.frames import Key, decorators, mangled, receiver_of
from sr_lsp.checks.proof.core.values import Known, Made, folded, literal
from sr_lsp.checks.proof.obstacle import ObstacleError
from sr_lsp.checks.proof.outline import PLAIN_DECORATORS, Part, Side, on_import
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.project.references import reference_to
from sr_lsp.syntax.module import Definition, Function, walk
from sr_lsp.syntax.reflection import opaque_decorator

_SEES_EVERY_NAME = re.compile(
    r"(?m)\b(?:globals|vars|dir)\(\)|\bmodules\[[\w.]*__|__globals__|\bexec\(|^\S.*\blocals\(\)"
)
_UNSURE_BUILTINS = {
    *("aiter", "anext", "EncodingWarning", "ExceptionGroup", "BaseExceptionGroup", "WindowsError"),
    *("PythonFinalizationError", "exit", "quit", "help", "copyright", "credits", "license"),
}
"""The project's Python may lack them."""
_STORE = r"(?=\s*(?:[-+*/|&%^@<>]{0,2}|:[^=\n]+)(?<![<>])=(?!=)|\s*(?:<<|>>)=|[,)][\w .,()]* = )"
_OTHER_STORES = r"(?m)\bdel .*|\bas [\w.]+|\bfor [\w., ()]+? in "


def values_of(side: Side) -> dict[Key, Function | Known | Made]:
    """Of its own helpers and constants, whose making must do nothing else."""
    found: dict[Key, Function | Known | Made] = {}

    def constant(node: ast.expr | None, owner: str) -> Known | Made | None:
        operands: list[ast.expr] = []
        match node:
            case ast.Constant(value):
                return literal(value)
            case ast.Name(name):
                known = found.get((owner, mangled(owner, name)))
                return known if isinstance(known, Known | Made) else None
            case ast.Tuple(operands):
                pass
            case ast.UnaryOp(_, operand):
                operands = [operand]
            case ast.BinOp(left, _, right):
                operands = [left, right]
            case _:
                return None
        parts = tuple(filter(None, (constant(each, owner) for each in operands)))
        if len(parts) != len(operands):
            return None
        return (
            Made("tuple", parts)
            if isinstance(node, ast.Tuple)
            else folded(type(node.op).__name__, parts)
        )

    for (owner, name), part in side.own.items():
        value: Function | Known | Made | None
        if isinstance(node := part.node, Function):
            defaults = filter(None, (*node.args.defaults, *node.args.kw_defaults))
            kinds = decorators(node)
            is_plain = not kinds or (owner and len(kinds) == 1 and kinds[0] in PLAIN_DECORATORS)
            is_plain = is_plain and not any(map(side.binds, kinds))
            value = node if is_plain and all(constant(e, owner) for e in defaults) else None
        else:
            is_field = owner and isinstance(node, ast.AnnAssign)
            value = None if is_field else constant(getattr(node, "value", None), owner)
        if value is None or re.fullmatch(r"_\w+_", name):
            words = f"`{name}` is in only one version, and is no plain function or literal"
            raise ObstacleError(words, node.lineno)
        found[owner, name] = value
    return found


@dataclass(frozen=True)
class Names:
    side: Side
    neighbours: Neighbours
    callees: Callees

    def builtins(self, wanted: set[str]) -> set[str]:
        found = {
            e
            for e in wanted - _UNSURE_BUILTINS
            if e[0] != "_" and hasattr(builtins, e) and not self.side.binds(e)
        }
        return set() if "*" in self.side.binders else found

    def is_steady(self, name: str, function: Part) -> bool:
        """A function, class, import or constant that is bound once, and that nothing replaces."""
        side, binders = self.side, self.side.binders.get(name, [])
        if not binders or "*" in side.binders or name in side.declared_global:
            return False
        statements = [side.module.tree.body[at] for at, _ in binders]
        is_plain = all(isinstance(each, ast.Import) for each in statements) or (
            len(binders) == 1
            and name not in side.module.hidden_names
            and (
                statements[0] is binders[0][1]
                or isinstance(statements[0], ast.ImportFrom)
                or (name.isupper() and isinstance(statements[0], ast.Assign | ast.AnnAssign))
            )
            and getattr(statements[0], "value", True)
        )
        texts = (side.module.text, *self.neighbours.code_holding(name, tests=False))
        return (
            bool(is_plain)
            and self.is_ready(binders[-1][0], function)
            and not _SEES_EVERY_NAME.search(side.module.text)
            and not any(name in _replaced_in(text) for text in texts)
            and not self._is_given_to("setattr|vars", self.neighbours.module)
        )

    def _is_given_to(self, calls: str, name: str) -> bool:
        """Whether the project hands the module or class of that name to one of these."""
        use = re.compile(rf"\b(?:{calls})\(\s*[\w.]*\b{name}\s*[,)]|\b{name}\.__dict__")
        words = (f"{each}(" for each in calls.split("|"))
        texts = {e for word in words for e in self.neighbours.code_holding(word, tests=False)}
        return any(name in text and use.search(text) for text in texts)

    def is_ready(self, top: int, function: Part) -> bool:
        """Whether that top-level statement has run before anything can call the function."""
        if top < function.top:
            return True
        body, text = self.side.module.tree.body, self.side.module.text
        home = body[function.top]
        if not isinstance(home, Definition) or _may_run_at_once(home, function.node):
            return False
        applied = {*home.decorator_list, *getattr(function.node, "decorator_list", ())}
        if any(map(self.callees.calls_at_once, applied)):
            return False
        inside = self.side.module.lines_of(home)
        above = text[: inside.start] + text[inside.end : self.side.module.lines_of(body[top]).end]
        is_known = opaque_decorator(home) or opaque_decorator(function.node)
        is_known = is_known or (home.name if re.search(rf"\b{home.name}\b", above) else None)
        for node in (
            e for each in body[function.top + 1 : top + 1] for e in on_import(each, classes=True)
        ):
            is_hidden = "ǂ" in getattr(node, "name", "") if isinstance(node, Function) else False
            may_call = is_hidden or isinstance(node, ast.Call) or opaque_decorator(node)
            is_named = getattr(node, "id", "") == home.name
            if (
                is_named
                or isinstance(node, ast.alias)
                or (is_known and (may_call or getattr(node, "bases", None)))
            ):
                return False
        return True

    def require_free(self, key: Key, *, is_new: bool, is_whole: bool) -> None:
        """That nothing but the code which is proved can see the name come or go, or replace it."""
        part = self.side.own[key]
        name = getattr(part.node, "name", key[1])
        for cause in self._claims(key[0], {name, key[1]}, is_new, is_whole):
            words = f"`{name}` is {'new' if is_new else 'gone'}, and {cause}"
            raise ObstacleError(words, part.node.lineno if is_new else None)

    def _claims(self, owner: str, names: set[str], is_new: bool, is_whole: bool) -> Iterator[str]:
        side, name = self.side, min(names, key=len)
        word = rf"\b(?:{'|'.join(names)})\b"
        is_public = not name.startswith("_")
        mentions = sum(len(re.findall(word, side.text_of(each))) for each in side.code)
        is_defined = any(each.name == name for each in side.code)
        is_used = mentions > (1 if is_defined else 0)
        if is_whole and is_public and not (is_new and is_used):
            yield "other code may look for it"
        if _SEES_EVERY_NAME.search(side.module.text) and not owner:
            yield "the file looks its own names up as text"
        if not owner and (len(side.binders[name]) > 1 or name in side.declared_global):
            yield "the file binds that name elsewhere too"
        if not owner and any(at > side.binders[name][0][0] for at, _ in side.binders.get("*", ())):
            yield "a star import may hide it"
        if any(isinstance(e, ast.Constant) and e.value in names for e in walk(side.code)):
            yield "a string spells it"
        if may_spell(side.module.text, name):
            yield "the file may put that name together from strings"
        for each in (e for e in side.rest if re.search(word, side.text_of(e))):
            if any(_uses(node, names, bool(owner), is_whole) for node in ast.walk(each)):
                yield f"line {getattr(each, 'lineno', 1)} has that name too"
        yield from self._claims_elsewhere(owner, name, word, is_new, is_whole)

    def _claims_elsewhere(
        self, owner: str, name: str, word: str, is_new: bool, is_whole: bool
    ) -> Iterator[str]:
        stem = self.neighbours.module
        taken = rf"""[."']{word}|\bimport\b[^\n(]*(?:\([^)]*)?{word}"""
        for text in (
            e for e in self.neighbours.code_holding(name, tests=True) if re.search(word, e)
        ):
            is_near = bool(owner or not is_new or re.search(rf"\b{re.escape(stem)}\b", text))
            if is_near and re.search(rf"\.{word}{_STORE}", text) and not (owner and is_new):
                yield "another file may set it"
            if is_whole and not owner and name[0] != "_" and re.search(r"\bimport\s*\*", text):
                yield "another file may get it by a star import"
            if is_near and (
                (owner and not is_new) or (is_whole and not owner and re.search(taken, text))
            ):
                yield "another file may use that name"
        path = (owner.rpartition(".")[2], name) if owner else (name,)
        if self._is_given_to("dir|vars|getmembers|from_object", path[0] if owner else stem):
            yield "another file lists the names there"
        if found := reference_to(self.neighbours, path):
            yield f"{found.path.name} may refer to it by name"
        if self.neighbours.path.stem == "__init__" and name in self.neighbours.snapshot.packages:
            yield "a module has that name"


@lru_cache(maxsize=4096)
def _replaced_in(text: str) -> set[str]:
    """The names that it sets as attributes, or spells where it may patch something."""
    lines = re.findall(r"(?:attr|patch|__dict__).*", text)
    spelled = (name for line in lines for name in re.findall(r"""[."'](\w+)["']""", line))
    targets = re.findall(r"\.(\w+)", " ".join(re.findall(_OTHER_STORES, text)))
    return {*re.findall(rf"\.(\w+){_STORE}", text), *targets, *spelled}


def may_spell(text: str, name: str) -> bool:
    """Whether code that looks names up has a string with which this one begins or ends."""
    if not re.search(r"""attr\([^,]+,\s*(?!["']\w+["']\s*[,)])\S""", text):
        return False
    if name[0] == "_" and re.search(r"""attr\([^,]+,\s*f?["']_(?:[{%]|["']\s*\+)""", text):
        return True
    starts = re.findall(r"""["'](\w{2,})(?:[{%]|["']\s*\+)|["'](\w+_)["']""", text)
    ends = re.findall(r"""(?:\}|%s|\+\s*["'])(\w{2,})["']""", text)
    return name.startswith(tuple(map("".join, starts))) or name.endswith(tuple(ends))


def _uses(node: ast.AST, names: set[str], is_member: bool, reads_count: bool) -> bool:
    is_read = isinstance(getattr(node, "ctx", None), ast.Load)
    match node:
        case ast.FunctionDef(name) if "ǂ" in name:  # Its code is out of focus.
            return True
        case ast.Constant(str(text)):
            return text in names
        case ast.keyword(str(name)) | ast.Attribute(_, name):
            return is_member and name in names and (reads_count or not is_read)
        case ast.Name(name):
            return name in names and (reads_count or not is_read)
    return is_member and isinstance(node, Definition) and node.name in names


def _may_run_at_once(home: Definition, function: ast.stmt) -> bool:
    """Whether defining it, or its class, may call the function."""
    assert isinstance(function, Function)
    if not isinstance(home, ast.ClassDef):
        return False
    made = (each for statement in home.body for each in on_import(statement, classes=True))
    siblings = {each.name for each in home.body if isinstance(each, Definition)}
    if any(
        isinstance(e, ast.Call) and siblings & {getattr(n, "id", "") for n in ast.walk(e)}
        for e in made
    ):
        return True
    bases = " ".join(map(ast.unparse, home.bases))
    is_hooked = (
        home.keywords or re.search("Enum|Flag", bases) or receiver_of(function) != "instance"
    )
    return bool((bases or home.keywords) and is_hooked)
