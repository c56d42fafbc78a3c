"""Where a project calls a function, and whether the text there can pass an unusual value."""

import ast
import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from sr_lsp.base.errors import InputError
from sr_lsp.base.text import word_set
from sr_lsp.checks.inputs.examples import by_parameter
from sr_lsp.checks.inputs.unusual import Odd, Oddity
from sr_lsp.project.paths import shown_name
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.syntax.module import Function, Module, last_name, walk_own

_MAKERS = {
    Odd.NONE: word_set("get getenv match search fullmatch first fetchone find which"),
    Odd.TUPLE: word_set("tuple partition rpartition groups divmod"),
    Odd.ITERATOR: word_set("iter map filter zip enumerate reversed open chain islice finditer"),
}
_PLAIN_MAKERS = word_set("list sorted dict set str int len bool repr range bytes")
_PLAIN = ast.List | ast.Dict | ast.Set | ast.ListComp | ast.DictComp | ast.SetComp | ast.JoinedStr


class Passes(IntEnum):
    NEVER = 0
    PERHAPS = 1
    PLAINLY = 2
    """The text makes such a value, though a test on the way might keep it from the call."""


@dataclass(frozen=True)
class Mention:
    path: Path
    module: Module
    node: ast.expr

    @property
    def caller(self) -> Function | None:
        """The outermost function around it."""
        around = (each for each in self.module.ancestors(self.node) if isinstance(each, Function))
        return next(reversed([*around]), None)

    @property
    def place(self) -> str:
        return f"{shown_name(self.path)}:{self.node.lineno}"

    def passes(self, oddity: Oddity, function: Function, is_method: bool) -> Passes:
        call = self.module.parents[self.node]
        if not isinstance(call, ast.Call) or call.func is not self.node:
            return Passes.PERHAPS
        if any(isinstance(e, ast.Starred) for e in call.args) or None in (
            e.arg for e in call.keywords
        ):
            return Passes.PERHAPS
        argument = by_parameter(call, function, is_method).get(oddity.parameter)
        return _Value(self.module, oddity).of(argument) if argument else Passes.NEVER


def mentions(name: str, own: dict[Path, Module], snapshot: Snapshot) -> Iterator[Mention]:
    """Wherever a name or an attribute is spelled so, or was imported under another name."""
    modules = dict(own)
    for path in (each for each in snapshot.paths() if each not in own):
        if name in (text := snapshot.text(path)):
            with contextlib.suppress(InputError):
                modules[path] = Module(text, shown_name(path))
    for path, module in modules.items():
        nodes = list(ast.walk(module.tree))
        names = {name, *(e.asname for e in nodes if isinstance(e, ast.alias) and e.name == name)}
        for node in nodes:
            if isinstance(node, ast.Name | ast.Attribute) and last_name(node) in names:
                yield Mention(path, module, node)


@dataclass(frozen=True)
class _Value:
    module: Module
    oddity: Oddity
    depth: int = 3

    def of(self, node: ast.expr) -> Passes:
        kind, nested = self.oddity.kind, _Value(self.module, self.oddity, self.depth - 1)
        match node:
            case ast.IfExp(body=one, orelse=other):
                return max(self.of(one), self.of(other))
            case ast.Name() if self.depth and (values := self._assigned(node)):
                return max(map(nested.of, values))
            case _ if self.oddity.is_inside:
                return Passes.PERHAPS
            case _ if self._makes(node):
                return Passes.PLAINLY
            case ast.Call() if self.depth and (made := self._defined(node)):
                own = list(walk_own(made.body))
                if any(isinstance(each, ast.Yield | ast.YieldFrom) for each in own):
                    return Passes.PLAINLY if kind is Odd.ITERATOR else Passes.NEVER
                results = [e.value or ast.Constant(None) for e in own if isinstance(e, ast.Return)]
                return max([Passes.PERHAPS, *map(nested.of, results)])
            case ast.Call(func=ast.Name(id=name)) if name in _PLAIN_MAKERS:
                return Passes.NEVER
        is_plain = isinstance(node, _PLAIN | ast.Constant | ast.Tuple | ast.GeneratorExp)
        return Passes.NEVER if is_plain else Passes.PERHAPS

    def _makes(self, node: ast.expr) -> bool:
        match self.oddity.kind, node:
            case (Odd.TUPLE, ast.Tuple()) | (Odd.ITERATOR, ast.GeneratorExp()):
                return True
            case (Odd.NONE, ast.Constant(value=None)) | (Odd.FLOAT, ast.Constant(value=float())):
                return True
            case Odd.NAN, ast.Call(args=[ast.Constant(value=name)]) | ast.Attribute(attr=name):
                return str(name).lower() == "nan"
            case Odd.NONE, ast.Call(args=[_, *_, default]):
                return isinstance(default, ast.Constant) and default.value is None
        return isinstance(node, ast.Call) and last_name(node) in _MAKERS.get(self.oddity.kind, ())

    def _assigned(self, name: ast.Name) -> list[ast.expr]:
        """Each value that the variable is given. A bare name stands for one that is unknown."""
        binding, values = self.module.scopes.binding_of(name), list[ast.expr]()
        for use in (each for each in binding.uses if each.binds) if binding else ():
            match self.module.parents[use.node]:
                case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
                    values.append(value)
                case ast.arguments() as listed:
                    values += [ast.Name(""), *_default_of(use.node, listed)]
                case _:
                    values.append(ast.Name(""))
        return values

    def _defined(self, call: ast.Call) -> Function | None:
        binding = self.module.scopes.binding_of(call.func)
        node = binding.definition.node if binding else None
        return node if isinstance(node, ast.FunctionDef) and not node.decorator_list else None


def _default_of(parameter: ast.arg, listed: ast.arguments) -> list[ast.expr]:
    positional = [*listed.posonlyargs, *listed.args]
    pairs = [
        *zip(positional[::-1], listed.defaults[::-1], strict=False),
        *zip(listed.kwonlyargs, listed.kw_defaults, strict=True),
    ]
    return [default for each, default in pairs if each is parameter and default]
