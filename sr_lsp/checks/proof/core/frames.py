"""Which variable, helper or global each name means."""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field

from sr_lsp.checks.proof.core.values import Known, Made

Function = ast.FunctionDef | ast.AsyncFunctionDef
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
Key = tuple[str, str]
"""The class, which is empty at the top of the file, and the name as Python mangles it."""
Receiver = tuple[str, str]
"""A class, and `instance` or `class`."""


@dataclass(frozen=True)
class World:
    """What the caller vouches for about one version's file."""

    own: Mapping[Key, Function | Known | Made] = field(default_factory=dict)
    """The helpers and constants that only this version has, and that nothing replaces.

    A function that is only renamed is a `global`, the same on both sides.
    """
    builtins: Set[str] = frozenset()
    """The builtins that the file does not hide."""
    steady: Set[str] = frozenset()
    """The globals that are bound, and keep their value, while the function runs."""
    nested: Set[str] = frozenset()
    """The names of the nested functions that the other version has."""
    evaluates_hints: bool = True


@dataclass(eq=False)
class Frame:
    name: str
    owner: str
    """The class in whose body the code stands."""
    variables: Set[str]
    parent: "Frame | None" = None
    globals: Set[str] = frozenset()
    first: str = ""
    """The first parameter."""
    receivers: dict[str, Receiver] = field(default_factory=dict)
    """The parameters that are sure to hold a class of the file, or one of its instances."""
    helpers: Mapping[str, Function] = field(default_factory=dict)
    """The nested functions that are inlined where they are called."""

    def home_of(self, name: str) -> "Frame | None":
        """None for a global."""
        name, frame = self.mangled(name), self
        while name not in frame.variables:
            if name in frame.globals or not frame.parent:
                return None
            frame = frame.parent
        return frame

    def register(self, name: str) -> str | None:
        home = self.home_of(name)
        return f"{home.name}:{self.mangled(name)}" if home else None

    def mangled(self, name: str) -> str:
        return mangled(self.owner, name)


def mangled(owner: str, name: str) -> str:
    stem = owner.rpartition(".")[2].lstrip("_")
    return f"_{stem}{name}" if stem and name.startswith("__") and not name.endswith("__") else name


def frame_of(name: str, node: Function | ast.Lambda, owner: str, parent: Frame | None) -> Frame:
    nodes = list(own_nodes(node))
    given = [mangled(owner, each.arg) for each in parameters(node.args)]

    def declared(kind: type[ast.Global | ast.Nonlocal]) -> set[str]:
        return {mangled(owner, name) for e in nodes if isinstance(e, kind) for name in e.names}

    bound = {mangled(owner, each) for each in bound_by(nodes)}
    variables = (bound | set(given)) - declared(ast.Global) - declared(ast.Nonlocal)
    first = given[0] if node.args.posonlyargs or node.args.args else ""
    return Frame(name, owner, variables, parent, declared(ast.Global), first=first)


def parameters(given: ast.arguments) -> list[ast.arg]:
    found = (*given.posonlyargs, *given.args, *given.kwonlyargs, given.vararg, given.kwarg)
    return [each for each in found if each]


def own_nodes(function: Function | ast.Lambda) -> Iterator[ast.AST]:
    """Without the bodies of the functions inside it, or the targets of its comprehensions."""
    pending: list[ast.AST] = [*function.body] if isinstance(function, Function) else [function.body]
    while pending:
        yield (node := pending.pop())
        skipped: Iterable[ast.AST] = ()
        if isinstance(node, Function | ast.ClassDef):
            skipped = set(node.body)
        elif isinstance(node, ast.Lambda | ast.comprehension):
            skipped = [node.body if isinstance(node, ast.Lambda) else node.target]
        pending += (each for each in ast.iter_child_nodes(node) if each not in skipped)


def bound_by(nodes: Iterable[ast.AST]) -> Iterator[str]:
    for node in nodes:
        match node:
            case ast.Name(name, ast.Store() | ast.Del()):
                yield name
            case ast.alias(name, asname):
                yield asname or name.partition(".")[0]
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                yield name
            case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)):
                yield name
            case ast.MatchStar(str(name)) | ast.MatchMapping(rest=str(name)):
                yield name


def set_from_inside(node: ast.AST) -> set[str]:
    """The names that a closure somewhere in this code may set in a frame around it."""
    found: set[str] = set()
    for each in ast.walk(node):
        if isinstance(each, ast.Nonlocal):
            found.update(each.names)
        elif isinstance(each, ast.GeneratorExp):
            found.update(e.target.id for e in ast.walk(each) if isinstance(e, ast.NamedExpr))
    return found


def mentioned(node: ast.AST) -> list[str]:
    """Every name in this code that may be a variable of a frame around it."""
    names = [each.id for each in ast.walk(node) if isinstance(each, ast.Name)]
    return list(dict.fromkeys([*names, *sorted(set_from_inside(node))]))


def is_generator(function: Function | ast.Lambda) -> bool:
    return any(isinstance(each, ast.Yield | ast.YieldFrom) for each in own_nodes(function))


def signature(function: Function | ast.Lambda) -> tuple[object, ...]:
    """How it is called and what the call gives, apart from hints and the values of defaults."""
    given = function.args
    kinds = len(given.posonlyargs), len(given.args), len(given.kwonlyargs), bool(given.vararg)
    optional = len(given.defaults), *map(bool, given.kw_defaults)
    names = tuple(each.arg for each in parameters(given))
    return type(function).__name__, is_generator(function), names, kinds, optional


def receiver_of(method: Function) -> str:
    """What its first parameter is sure to be given."""
    first = [*method.args.posonlyargs, *method.args.args][:1]
    if not first or "staticmethod" in decorators(method):
        return ""
    if any(re.search(r"class(?!method)|hybrid|declared", each) for each in decorators(method)):
        return ""  # Such a decorator may give it either.
    is_implied = method.name in ("__new__", "__init_subclass__", "__class_getitem__")
    is_of_class = is_implied or decorators(method) == ["classmethod"]
    return "class" if is_of_class else "instance" if first[0].arg == "self" else ""


def never_set(function: Function, given: Mapping[str, Receiver | None]) -> dict[str, Receiver]:
    inside = (each for statement in function.body for each in ast.walk(statement))
    bound = set(bound_by(inside)) if any(given.values()) else set()
    return {name: e for name, e in given.items() if e and name not in bound and "__" not in name}


def decorators(function: Function) -> list[str]:
    return [ast.unparse(each) for each in function.decorator_list]


def only_called(function: Function, others: Set[str]) -> dict[str, Function]:
    """Its nested functions that it only ever calls itself, but for those named in `others`."""
    if not (nested := [e for e in own_nodes(function) if isinstance(e, Function)]):
        return {}
    everything = [each for statement in function.body for each in ast.walk(statement)]
    bound = [*bound_by(everything), *(each.arg for each in parameters(function.args))]
    found = {
        each.name: each
        for each in nested
        if each.name not in others and bound.count(each.name) == 1 and not each.decorator_list
    }
    kinds = Function | ast.Lambda | ast.GeneratorExp | ast.ClassDef
    closures = (each for each in everything if isinstance(each, kinds))
    captured = {name for each in closures for name in mentioned(each)}
    callees = {each.func for each in everything if isinstance(each, ast.Call)}
    values = {each.id for each in everything if isinstance(each, ast.Name) and each not in callees}
    return {
        name: each
        for name, each in found.items()
        if name not in captured | values and not is_generator(each) and not name.startswith("__")
    }
