"""Lower a whole function. Its helpers are inlined, and each closure is a program of its own."""

import ast
from collections.abc import Callable, Set
from functools import cache

from sr_lsp.checks.proof.core import frames
from sr_lsp.checks.proof.core.frames import Frame, Function, Receiver, World
from sr_lsp.checks.proof.core.statements import Statements
from sr_lsp.checks.proof.core.steps import Closure, Operand, Place, Program
from sr_lsp.checks.proof.core.values import NONE, Known, Made, NotModelledError, is_named, literal

_Code = Function | ast.Lambda | ast.GeneratorExp
_Argument = tuple[Operand, Receiver | None]
_USE_UP = {"any", "all", "sum", "min", "max", "sorted", "list", "set", "tuple", "dict", "next"}
"""They are done with a generator, or a `key`, by the time that they return."""
_DEEPEST = 12


def lowered(world: World, function: Function, owner: str) -> Program:
    frame = frames.frame_of("f", function, owner, None)
    if owner and (kind := frames.receiver_of(function)):
        frame.receivers = frames.never_set(function, {frame.first: (owner, kind)})
    frame.helpers = frames.only_called(function, world.nested)
    return _program(world, function, frame, frozenset(), "")


def _program(world: World, code: _Code, frame: Frame, cells: Set[str], source: str) -> Program:
    """A closure takes the value of a variable that will not change. The rest live in cells."""
    while True:
        lowering = _Lowering(world, Place(frame), code, cells)
        program = lowering.program(code, source)
        if not (more := (program.set_after_capture() | lowering.set_by_closures) - cells):
            return program
        cells = cells | more


class _Lowering(Statements):
    def program(self, code: _Code, source: str) -> Program:
        """`source` holds the iterator with which a generator expression begins."""
        self.set_by_closures: set[str] = set()
        self._used_up: set[ast.AST] = set()
        frame = self.place.frame
        names = [] if isinstance(code, ast.GeneratorExp) else frames.parameters(code.args)
        given = {each.arg: self.name() for each in names}
        with self.entered(frame, ""):
            for name, register in given.items():
                self.bind(name, register)
            if isinstance(code, ast.GeneratorExp):
                self.clauses(code.generators, source, lambda: self._yield(code.elt))
            elif isinstance(code, ast.Lambda):
                self.leave(self.value(code.body))
            else:
                self.block(code.body)
            self.leave(NONE)
        escape = self.exit()
        self.mark(escape.label)
        self.emit("throw", escape.register)
        return Program(tuple(given.values()), self.steps, escape)

    def _yield(self, node: ast.expr) -> None:
        self.emit("suspend", self.value(node), detail="Yield")

    def member(self, node: ast.Attribute) -> Operand | None:
        found = self._member(node)
        if not (found and isinstance(value := found[0], Known | Made)):
            return None
        return self.emit("tuple", value, self.value(node.value)) if is_named(value) else value

    def _member(self, node: ast.expr) -> tuple[Function | Known | Made, Receiver] | None:
        """One that only this version has, with what it is reached through."""
        if not (isinstance(node, ast.Attribute) and (receiver := self._receiver(node.value))):
            return None
        found = self.world.own.get((receiver[0], self.place.frame.mangled(node.attr)))
        return (found, receiver) if found else None

    def _receiver(self, node: ast.expr) -> Receiver | None:
        if not isinstance(node, ast.Name):
            return None
        if home := self.place.frame.home_of(node.id):
            return home.receivers.get(node.id)
        return (node.id, "class") if node.id in self.world.steady else None

    def inlined(self, call: ast.Call, how: type[ast.expr]) -> Operand | None:
        self._note_used_up(call)
        parent, (owner, through) = None, ("", "")
        helper: Function | Known | Made | None = None
        if isinstance(call.func, ast.Name):
            name = self.place.frame.mangled(call.func.id)
            parent = self.place.frame.home_of(name)
            helper = parent.helpers.get(name) if parent else self.world.own.get(("", name))
            owner = parent.owner if parent else ""
        elif found := self._member(call.func):
            helper, (owner, through) = found
        if not isinstance(helper, Function) or how not in (ast.Call, _called_by(helper)):
            return None
        kinds, given = frames.decorators(helper), list[_Argument]()
        if _called_by(helper) is not how or (through == "class" and not kinds):
            raise NotModelledError(f"a call of `{helper.name}` that does not run it then and there")
        if parent:
            self.load(helper.name)
        elif isinstance(call.func, ast.Attribute) and kinds != ["staticmethod"]:
            first = self.value(call.func.value)
            first = self.emit("class of", first) if kinds and through == "instance" else first
            given = [(first, (owner, "class" if kinds else "instance"))]
        frame = frames.frame_of(self.name(), helper, owner, parent)
        values = self._arguments(helper, frame, call, given)
        frame.helpers = frames.only_called(helper, self.world.nested)
        frame.receivers = frames.never_set(helper, {name: e[1] for name, e in values.items()})
        return self._body(helper, frame, {name: each[0] for name, each in values.items()})

    def _arguments(
        self, helper: Function, frame: Frame, call: ast.Call, given: list[_Argument]
    ) -> dict[str, _Argument]:
        takes = helper.args
        refusal = NotModelledError(f"a call of `{helper.name}` with `*`, `**` or unfit arguments")
        if takes.vararg or takes.kwarg or any(isinstance(e, ast.Starred) for e in call.args):
            raise refusal
        placed = [frame.mangled(each.arg) for each in (*takes.posonlyargs, *takes.args)]
        named = [frame.mangled(each.arg) for each in takes.kwonlyargs]
        given = [*given, *((self.value(each), self._receiver(each)) for each in call.args)]
        values = dict(zip(placed, given, strict=False))
        for each in call.keywords:
            if each.arg in values or each.arg not in placed[len(takes.posonlyargs) :] + named:
                raise refusal
            values[each.arg] = self.value(each.value), self._receiver(each.value)
        defaults = [*zip(placed[::-1], takes.defaults[::-1], strict=False)]
        for name, default in (*defaults, *zip(named, takes.kw_defaults, strict=True)):
            if isinstance(default, ast.Constant):
                values.setdefault(name, (literal(default.value), None))
        if len(given) > len(placed) or len(values) < len(placed + named):
            raise refusal
        return values

    def _body(self, helper: Function, frame: Frame, values: dict[str, Operand]) -> str:
        if len(self.place.calls) > _DEEPEST or helper.name in self.place.calls:
            raise NotModelledError(f"`{helper.name}` calling itself")
        if _called_by(helper) is not ast.Call and _may_outlive_closing(helper):
            raise NotModelledError(f"what closing `{helper.name}` does")
        done = self.exit()
        with (
            self.stops(_called_by(helper) is not ast.Call),
            self.entered(frame, helper.name),
            self.within(returning=done, loop=None),
        ):
            for name, value in values.items():
                self.bind(name, value)
            self.block(helper.body)
            self.leave(NONE)
        self.mark(done.label)
        return done.register

    def _note_used_up(self, call: ast.Call) -> None:
        match call.func:
            case ast.Name(name) if not self.place.frame.home_of(name):
                is_sure = name in _USE_UP and name in self.world.builtins
                is_sure = is_sure and (len(call.args) == 1 or name in ("sum", "next"))
            case _:
                is_sure = ast.unparse(call.func).endswith("'.join") and isinstance(
                    getattr(call.func, "value", None), ast.Constant
                )
        later = (
            e
            for e in (*call.args[1:], *call.keywords)
            if not isinstance(getattr(e, "value", e), ast.Lambda)
        )
        may_set = any(isinstance(e, ast.Call) for each in later for e in ast.walk(each))
        may_set = may_set or any(isinstance(each, ast.NamedExpr) for each in ast.walk(call))
        if not is_sure or may_set:
            return
        given = [each for each in call.args[:1] if isinstance(each, ast.GeneratorExp)]
        is_keyed = getattr(call.func, "id", "") in ("min", "max", "sorted")
        for each in (*given, *(e.value for e in call.keywords if e.arg == "key" and is_keyed)):
            is_closure = isinstance(each, ast.Lambda | ast.GeneratorExp)
            if (
                is_closure
                and sum(isinstance(e, ast.Lambda | ast.GeneratorExp) for e in ast.walk(each)) == 1
            ):
                self._used_up.add(each)

    def define(self, node: Function) -> None:
        if self.place.frame.helpers.get(node.name) is node:
            self._header(node)
            self.bind(node.name, Known("mark", "helper"))
            return
        decorators = [self.value(each) for each in node.decorator_list]
        made = self.closure(node)
        for each in reversed(decorators):
            made = self.emit("call", each, made, detail=((False,), ()))
        self.bind(node.name, made)

    def define_class(self, node: ast.ClassDef) -> None:
        """It is one event, which must have the same text and be given the same variables."""
        frame, text = self.place.frame, ast.dump(node)
        if any(name.rpartition("__")[2] in text for _, name in self.world.own):
            raise NotModelledError(f"the class `{node.name}` using a helper")
        names = [each for each in frames.mentioned(node) if frame.home_of(each)]
        captured = tuple(filter(None, map(frame.register, names)))
        self.set_by_closures.update(filter(None, map(frame.register, frames.set_from_inside(node))))
        header = text, frame.owner, self.place.calls, *names
        nothing = ast.Lambda(ast.arguments([], [], None, [], [], None, []), ast.Constant(None))
        program = _program(self.world, nothing, Frame(self.name(), "", set()), set(), "")
        detail = Closure(header, captured, False, lambda: program)
        self.bind(node.name, self.emit("closure", *captured, *captured, detail=detail))

    def _header(self, node: Function | ast.Lambda) -> tuple[list[Operand], tuple[str, ...]]:
        """What defining it evaluates, and its hints as text."""
        if getattr(node, "type_params", None):
            raise NotModelledError("type parameters")
        takes = node.args
        hints = [
            *(each.annotation for each in frames.parameters(takes)),
            getattr(node, "returns", None),
        ]
        if any(isinstance(e, ast.Call) for each in filter(None, hints) for e in ast.walk(each)):
            raise NotModelledError("a hint with a call in it")  # Since 3.14, it comes later.
        evaluated = [
            *takes.defaults,
            *takes.kw_defaults,
            *(hints if self.world.evaluates_hints else ()),
        ]
        values = [self.value(each) for each in evaluated if each]
        return values, tuple(ast.dump(each) if each else "" for each in hints)

    def closure(self, node: _Code) -> Operand:
        outer, header = self.place.frame, tuple[object, ...]()
        values: list[Operand]
        if isinstance(node, ast.GeneratorExp):
            source, values, frame = self.iterator(node.generators[0]), [], self.frame_for(node)
            header = (
                any(isinstance(e, ast.Await) or getattr(e, "is_async", 0) for e in ast.walk(node)),
            )
            first = node.generators[0]
            inside: list[ast.AST] = [node.elt, first.target, *first.ifs, *node.generators[1:]]
        else:
            source, (values, hints) = "", self._header(node)
            frame = frames.frame_of(self.name(), node, outer.owner, outer)
            names = tuple(outer.mangled(each.arg) for each in frames.parameters(node.args))
            header = frames.signature(node), names, hints
            inside = [*node.body] if isinstance(node, Function) else [node.body]
            if isinstance(node, Function):
                header += node.name, ast.get_docstring(node, clean=False)

        def around(names: Callable[[ast.AST], Set[str] | list[str]]) -> list[str]:
            free = (
                name for each in inside for name in names(each) if frame.home_of(name) is not frame
            )
            return list(dict.fromkeys(filter(None, map(frame.register, free))))

        self.set_by_closures.update(around(frames.set_from_inside))
        if isinstance(node, ast.GeneratorExp):
            self.set_by_closures.update(
                filter(None, map(frame.register, frames.set_from_inside(node)))
            )
        captured = (*filter(None, [source]), *around(frames.mentioned))
        world, cells = self.world, self.cells
        program = cache(lambda: _program(world, node, frame, cells, source))
        detail = Closure(header, captured, node in self._used_up, program)
        return self.emit("closure", *captured, *values, detail=detail)


def _called_by(helper: Function) -> type[ast.expr] | None:
    """What makes its body run."""
    if isinstance(helper, ast.AsyncFunctionDef):
        return None if frames.is_generator(helper) else ast.Await
    return ast.YieldFrom if frames.is_generator(helper) else ast.Call


def _may_outlive_closing(helper: Function) -> bool:
    """Its caller is closed too, even if it goes on as if nothing had happened."""
    nodes = list(frames.own_nodes(helper))
    if frames.is_generator(helper):
        return any(isinstance(each, ast.Try | ast.With) for each in nodes)
    caught = (
        ast.unparse(e.type) if e.type else "BaseException"
        for e in nodes
        if isinstance(e, ast.ExceptHandler)
    )
    return any("BaseException" in each or "GeneratorExit" in each for each in caught)
