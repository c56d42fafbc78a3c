"""Lower expressions, in the order in which Python evaluates them."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import contextmanager

from sr_lsp.checks.proof.core.frames import Comprehension, Frame, World, bound_by
from sr_lsp.checks.proof.core.steps import Builder, Label, Operand, Place
from sr_lsp.checks.proof.core.values import (
    EXHAUSTED,
    NONE,
    UNBOUND,
    Known,
    Made,
    NotModelledError,
    literal,
)

_READ_THE_FRAME = {"locals", "vars", "dir", "eval", "exec", "breakpoint", "super", "__class__"}
_LONGEST_DISPLAY = 15
"""In a longer one, each version of Python has its own idea of when to hash."""
_INLINE = "<comprehension>"
_KINDS = {ast.ListComp: "list", ast.SetComp: "set", ast.DictComp: "dict"}


class Expressions(Builder, ABC):
    def __init__(self, world: World, place: Place, node: ast.AST, cells: Set[str]) -> None:
        super().__init__(place, node)
        self.world, self.cells = world, cells

    @abstractmethod
    def inlined(self, call: ast.Call, how: type[ast.expr]) -> Operand | None:
        """The result, if it calls a helper. `how` is `await`, `yield from` or the bare call."""

    @abstractmethod
    def member(self, node: ast.Attribute) -> Operand | None:
        """Its value, if it is one of the constants that only this version has."""

    @abstractmethod
    def closure(self, node: ast.Lambda | ast.GeneratorExp) -> Operand: ...

    def load(self, name: str, *, is_plain_call: bool = False) -> Operand:
        frame = self.place.frame
        if register := frame.register(name):
            value = self.emit("read cell", register) if register in self.cells else register
            # If it is unbound, the error depends on which kind of frame reads it.
            where = frame.home_of(name) is frame or (self.place.calls[-1] == _INLINE and _INLINE)
            return self.emit("read", value, detail=where)
        name = frame.mangled(name)
        if name in _READ_THE_FRAME and not is_plain_call:
            raise NotModelledError(f"`{name}`, which reads the frame")
        if own := self.world.own.get(("", name)):
            if not isinstance(own, Known | Made):
                raise NotModelledError(f"the use of `{name}` as a value")
            return own
        if name in self.world.builtins:
            return Known("builtin", name)
        if name in self.world.steady:
            return Known("global", name)
        return self.emit("read global", detail=name)

    def bind(self, name: str, value: Operand) -> None:
        frame = self.place.frame
        if not (register := frame.register(name)):
            if ("", frame.mangled(name)) in self.world.own:
                raise NotModelledError(f"the assignment to `{name}`")
            self.emit("set global", value, detail=frame.mangled(name))
        elif register in self.cells:
            self.emit("set cell", register, value)
        else:
            self.emit("move", value, into=register)

    def attribute(self, node: ast.Attribute) -> str:
        name = self.place.frame.mangled(node.attr)
        if any(owner and name == each for owner, each in self.world.own):
            raise NotModelledError(f"this use of `{node.attr}`")
        return name

    def store(self, target: ast.expr, value: Operand) -> None:
        with self.at(target):
            match target:
                case ast.Name(name):
                    self.bind(name, value)
                case ast.Attribute(owner):
                    self.emit(
                        "set attribute", self.value(owner), value, detail=self.attribute(target)
                    )
                case ast.Subscript(owner, key):
                    self.emit("set item", self.value(owner), self.value(key), value)
                case ast.Starred(inner):
                    self.store(inner, value)
                case ast.Tuple(targets) | ast.List(targets):
                    stars = tuple(isinstance(each, ast.Starred) for each in targets)
                    items = self.emit("unpack", value, detail=stars)
                    for at, each in enumerate(targets):
                        self.store(each, self.emit("part", items, detail=at))
                case _:
                    raise NotModelledError("this target")

    def truth(self, node: ast.expr) -> str:
        value = self.value(node)
        with self.at(node):
            return self.emit("test", value)

    def value(self, node: ast.expr | None) -> Operand:
        if node is None:
            return NONE
        with self.at(node):
            return self._value(node)

    def _value(self, node: ast.expr) -> Operand:  # noqa: C901 - one case for each kind of node
        match node:
            case ast.Constant(value):
                return literal(value)
            case ast.Name(name):
                return self.load(name)
            case ast.NamedExpr(target, inner):
                self.store(target, result := self.value(inner))
                return result
            case ast.Attribute(owner):
                return self.member(node) or self.emit(
                    "attribute", self.value(owner), detail=self.attribute(node)
                )
            case ast.Subscript(owner, key):
                return self.emit("item", self.value(owner), self.value(key))
            case ast.Slice(lower, upper, step):
                return self.emit("slice", *[self.value(each) for each in (lower, upper, step)])
            case ast.UnaryOp(ast.Not(), operand):
                return self.emit("not", self.truth(operand))
            case ast.UnaryOp(op, operand):
                return self.emit("operator", self.value(operand), detail=type(op).__name__)
            case ast.BinOp(left, ast.Mod(), ast.Tuple(parts)) if _has_events(parts[1:]) and not any(
                isinstance(each, ast.Name) for each in ast.walk(left)
            ):
                # Since 3.11, each part may be formatted before the next is evaluated.
                given = self.value(left), *self._in_turn(parts, 0)
                # Since 3.14, only if the text is written as one literal.
                return self.emit("format all", *given, detail=isinstance(left, ast.Constant))
            case ast.BinOp(left, op, right):
                operands = self.value(left), self.value(right)
                return self.emit("operator", *operands, detail=type(op).__name__)
            case ast.BoolOp() | ast.Compare() | ast.IfExp():
                return self._branching(node)
            case ast.Call():
                return self.inlined(node, ast.Call) or self._call(node)
            case ast.Await(inner) | ast.YieldFrom(inner):
                found = self.inlined(inner, type(node)) if isinstance(inner, ast.Call) else None
                return found or self.emit("suspend", self.value(inner), detail=type(node).__name__)
            case ast.Yield(given):
                return self.emit("suspend", self.value(given), detail="Yield")
            case ast.JoinedStr(parts):
                return self.emit("join", *[self.value(each) for each in parts])
            case ast.FormattedValue(inner, conversion, spec):
                shown = self.value(inner)
                if conversion != -1 and spec and _has_events(getattr(spec, "values", [spec])):
                    self.emit("fence", shown)  # Since 3.13, `!r` comes before the spec.
                return self.emit("format", shown, self.value(spec), detail=conversion)
            case ast.Tuple() | ast.List() | ast.Set() | ast.Dict():
                return self._display(node)
            case ast.ListComp() | ast.SetComp() | ast.DictComp():
                return self._comprehension(node)
            case ast.Lambda() | ast.GeneratorExp():
                return self.closure(node)
        raise NotModelledError(f"a {type(node).__name__}")

    def _branching(self, node: ast.BoolOp | ast.Compare | ast.IfExp) -> str:
        result, done = self.name(), Label()
        if isinstance(node, ast.IfExp):
            self.unless(self.truth(node.test), otherwise := Label())
            self.emit("move", self.value(node.body), into=result)
            self.jump(done)
            self.mark(otherwise)
            self.emit("move", self.value(node.orelse), into=result)
        elif isinstance(node, ast.BoolOp):
            for each in node.values:
                self.emit("move", self.value(each), into=result)
                if each is not node.values[-1]:
                    with self.at(each):
                        answer = self.emit("test", result)
                    is_or = isinstance(node.op, ast.Or)
                    self.unless(self.emit("not", answer) if is_or else answer, done)
        else:
            left = self.value(node.left)
            for op, each in zip(node.ops, node.comparators, strict=True):
                right = self.value(each)
                self.emit("move", self._compared(op, left, right), into=result)
                if each is not node.comparators[-1]:
                    self.unless(self.emit("test", result), done)
                left = right
        self.mark(done)
        return result

    def _compared(self, op: ast.cmpop, left: Operand, right: Operand) -> str:
        if not isinstance(op, ast.Is | ast.IsNot | ast.In | ast.NotIn):
            return self.emit("operator", left, right, detail=type(op).__name__)
        answer = self.emit("is" if isinstance(op, ast.Is | ast.IsNot) else "in", left, right)
        return self.emit("not", answer) if isinstance(op, ast.IsNot | ast.NotIn) else answer

    def _in_turn(self, nodes: Sequence[ast.expr], start: int) -> list[Operand]:
        """From `start` on, Python may work on each value at once, so nothing may cross one."""
        found = []
        for at, each in enumerate(nodes):
            found.append(self.value(each.value if isinstance(each, ast.Starred) else each))
            if at >= start:
                self.emit("fence", *found, detail=_stars(nodes))
        return found

    def _call(self, node: ast.Call) -> str:
        frame, names = self.place.frame, tuple(each.arg for each in node.keywords)
        stars = (*_stars(node.args), *(each is None for each in names))
        match node:
            case ast.Call(ast.Name("super"), [], []) if not frame.home_of("super"):
                first = self.load(frame.first) if frame.first else NONE
                where = frame.owner, self.place.calls
                return self.emit(
                    "super", self.load("super", is_plain_call=True), first, detail=where
                )
            case ast.Call(ast.Name("super" | "vars" | "dir" as name), [_, *_]) if not any(stars):
                callee = self.load(name, is_plain_call=True)
            case _:
                callee = self.value(node.func)
        given = [*node.args, *(each.value for each in node.keywords)]
        values = self._in_turn(given, stars.index(True) if any(stars) else len(given))
        return self.emit("call", callee, *values, detail=(stars, names))

    def _display(self, node: ast.Tuple | ast.List | ast.Set | ast.Dict) -> str:
        kind = type(node).__name__.lower()
        if isinstance(node, ast.Dict):
            pairs = list(zip(node.keys, node.values, strict=True))
            items = [
                e for key, value in pairs for e in ([key, value] if key else [ast.Starred(value)])
            ]
            keys = list(filter(None, node.keys))
        else:
            items, keys = node.elts, node.elts if isinstance(node, ast.Set) else []
        stars = _stars(items)
        is_hashed = not all(isinstance(each, ast.Constant) for each in keys)
        if kind == "set" and not is_hashed:  # The compiler makes it, maybe in another order.
            return self.emit("build", *map(self.value, items), detail="literal set")
        if any(stars) or (is_hashed and len(keys) > _LONGEST_DISPLAY):
            start = 0 if is_hashed else stars.index(True)
            return self.emit("build", *self._in_turn(items, start), detail=(kind, stars))
        values = [self.value(each) for each in items]
        if kind == "tuple":
            return self.emit("tuple", *values)
        made, width = self.emit("new", detail=kind), 2 if kind == "dict" else 1
        for at in range(0, len(values), width):
            self.emit("add", made, *values[at : at + width])
        return made

    def _comprehension(self, node: ast.ListComp | ast.SetComp | ast.DictComp) -> str:
        first = self.iterator(node.generators[0])
        made = self.emit("new", detail=_KINDS[type(node)])
        parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        awaits = any(isinstance(e, ast.Await) or getattr(e, "is_async", 0) for e in ast.walk(node))
        with self.entered(self.frame_for(node), _INLINE), self.stops(awaits, "maybe"):
            self.clauses(
                node.generators, first, lambda: self.emit("add", made, *map(self.value, parts))
            )
        return made

    def frame_for(self, node: Comprehension) -> Frame:
        outer = self.place.frame
        targets = (each for clause in node.generators for each in ast.walk(clause.target))
        variables = set(map(outer.mangled, bound_by(targets)))
        return Frame(self.name(), outer.owner, variables, outer)

    def clauses(
        self, clauses: Sequence[ast.comprehension], iterator: str, body: Callable[[], object]
    ) -> None:
        clause, top, done = clauses[0], self.mark(Label()), Label()
        with self.looping(clause, iterator, done):
            for each in clause.ifs:
                self.unless(self.truth(each), top)
            if len(clauses) > 1:
                self.clauses(clauses[1:], self.iterator(clauses[1]), body)
            else:
                body()
            self.jump(top)
        self.mark(done)

    def iterator(self, loop: ast.comprehension | ast.For | ast.AsyncFor) -> str:
        source = self.value(loop.iter)
        with self.at(loop.iter):
            return self.emit("iterate", source, detail=_is_async(loop), into=f"{self.name()}:")

    @contextmanager
    def looping(
        self, loop: ast.comprehension | ast.For | ast.AsyncFor, iterator: str, done: Label
    ) -> Iterator[None]:
        with self.within(holders=(*self.place.holders, iterator.rstrip(":"))):
            with self.at(loop.iter):
                item = self.emit("next", iterator, detail=_is_async(loop))
            self.unless(self.emit("not", self.emit("is", item, EXHAUSTED)), done)
            self.store(loop.target, item)
            yield

    @contextmanager
    def entered(self, frame: Frame, name: str) -> Iterator[None]:
        """A frame of its own, with every variable unbound."""
        calls, holders = (*self.place.calls, name), (*self.place.holders, frame.name)
        with self.within(frame=frame, calls=calls, holders=holders):
            for register in sorted(f"{frame.name}:{each}" for each in frame.variables):
                self.emit("clear", UNBOUND, into=register)
                if register in self.cells:
                    self.emit("new", detail="cell", into=register)
            yield

    @contextmanager
    def stops(self, does: bool, surely: str = "surely") -> Iterator[None]:
        """A StopIteration that leaves a generator or coroutine becomes a RuntimeError.

        A comprehension that awaits is a coroutine only before Python 3.12.
        """
        if not does:
            yield
            return
        with self.guarded(
            lambda: None, lambda error: self.emit("throw", self.emit("stop", error, detail=surely))
        ):
            yield


def _is_async(loop: ast.AST) -> bool:
    return isinstance(loop, ast.AsyncFor) or bool(getattr(loop, "is_async", False))


def _stars(nodes: Sequence[ast.expr]) -> tuple[bool, ...]:
    return tuple(isinstance(each, ast.Starred) for each in nodes)


def _has_events(nodes: Sequence[ast.expr]) -> bool:
    return not all(isinstance(each, ast.Constant) for each in nodes)
