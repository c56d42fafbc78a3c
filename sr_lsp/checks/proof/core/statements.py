"""Lower statements. A `finally` block is written out once for each way into it."""

import ast
import copy
from abc import abstractmethod
from collections.abc import Sequence

from sr_lsp.checks.proof.core.expressions import Expressions
from sr_lsp.checks.proof.core.frames import Function, bound_by
from sr_lsp.checks.proof.core.steps import Exit, Label, Operand
from sr_lsp.checks.proof.core.values import NONE, UNBOUND, NotModelledError, literal


class Statements(Expressions):
    @abstractmethod
    def define(self, node: Function) -> None: ...

    @abstractmethod
    def define_class(self, node: ast.ClassDef) -> None: ...

    def block(self, statements: Sequence[ast.stmt]) -> None:
        for each in statements:
            with self.at(each):
                self._statement(each)

    def _statement(self, node: ast.stmt) -> None:  # noqa: C901 - one case for each kind of node
        match node:
            case ast.Pass() | ast.Global() | ast.Nonlocal() | ast.AnnAssign(_, _, None, 1):
                pass
            case ast.Expr(value):
                self.value(value)
            case ast.Assign(targets, value):
                result = self.value(value)
                for each in targets:
                    self.store(each, result)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self.store(target, self.value(value))  # A function never evaluates the hint.
            case ast.AugAssign():
                self._augmented(node)
            case ast.Delete(targets):
                for each in targets:
                    self._delete(each)
            case ast.Return(given):
                self.leave(self.value(given))
            case ast.Break() | ast.Continue() if self.place.loop:
                end, top = self.place.loop
                goal = top if isinstance(node, ast.Continue) else end
                self.clean_up(goal.depth)
                self.jump(goal.label)
            case ast.Raise(None) if isinstance(self.place.handling, str):
                self.emit("throw", self.place.handling)
            case ast.Raise(error, cause):
                self.emit("raise", *[self.value(each) for each in (error, cause) if each])
            case ast.Assert(test, message):
                self.unless(self.emit("flag", detail="__debug__"), done := Label())
                self.unless(self.emit("not", self.truth(test)), done)
                self.emit(
                    "raise", *[self.value(each) for each in [message] if each], detail="assert"
                )
                self.mark(done)
            case ast.If(test, body, orelse):
                self.unless(self.truth(test), otherwise := Label())
                self.block(body)
                self.jump(done := Label())
                self.mark(otherwise)
                self.block(orelse)
                self.mark(done)
            case ast.While() | ast.For() | ast.AsyncFor():
                self._loop(node)
            case ast.With() | ast.AsyncWith():
                self._with(node, node.items)
            case ast.Try(finalbody=[]):
                self._try(node)
            case ast.Try(finalbody=final):
                with self.guarded(lambda: self.block(final), lambda e: self._finally(final, e)):
                    self._try(node)
            case ast.Match():
                self._match(node)
            case ast.Import() | ast.ImportFrom():
                self._import(node)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self.define(node)
            case ast.ClassDef():
                self.define_class(node)
            case _:
                raise NotModelledError(f"a {type(node).__name__} in a function")

    def leave(self, value: Operand) -> None:
        goal = self.place.returning
        self.clean_up(goal.depth if goal else 0)
        if goal:
            self.emit("move", value, into=goal.register)
            self.jump(goal.label)
        else:
            with self.within(handler=None, handling=NONE):
                self.emit("return", value)

    def _augmented(self, node: ast.AugAssign) -> None:
        def changed(value: Operand) -> str:
            operands = value, self.value(node.value)
            return self.emit("in place", *operands, detail=type(node.op).__name__)

        match target := node.target:
            case ast.Name(name):
                self.bind(name, changed(self.load(name)))
            case ast.Attribute():
                owner, name = self.value(target.value), self.attribute(target)
                value = changed(self.emit("attribute", owner, detail=name))
                self.emit("set attribute", owner, value, detail=name)
            case ast.Subscript():
                place = self.value(target.value), self.value(target.slice)
                self.emit("set item", *place, changed(self.emit("item", *place)))

    def _delete(self, target: ast.expr) -> None:
        match target:
            case ast.Name(name) if self.place.frame.register(name):
                self.emit("delete", self.load(name))  # It is written so that something is freed.
                self.bind(name, UNBOUND)
            case ast.Attribute(owner):
                self.emit("delete", self.value(owner), detail=self.attribute(target))
            case ast.Subscript(owner, key):
                self.emit("delete", self.value(owner), self.value(key))
            case _:
                raise NotModelledError("this `del`")

    def _loop(self, node: ast.While | ast.For | ast.AsyncFor) -> None:
        done, top, otherwise = self.exit(), self.exit(), Label()

        def body() -> None:
            with self.within(loop=(done, top)):
                self.block(node.body)
            self.jump(top.label)

        if isinstance(node, ast.While):
            self.mark(top.label)
            self.unless(self.truth(node.test), otherwise)
            body()
        else:
            iterator = self.iterator(node)
            self.mark(top.label)
            with self.looping(node, iterator, otherwise):
                body()
        self.mark(otherwise)
        self.block(node.orelse)
        self.mark(done.label)

    def _with(self, node: ast.With | ast.AsyncWith, items: Sequence[ast.withitem]) -> None:
        if not items:
            self.block(node.body)
            return
        item, kind = items[0], type(node).__name__
        manager = self.value(item.context_expr)

        def leave(*error: str) -> str:
            with self.at(item.context_expr):
                answer = self.emit("exit", manager, *error, detail=kind)
                return self.emit("test", answer) if error else answer

        def fail(error: str) -> None:
            self.unless(self.emit("not", leave(error)), swallowed := Label())
            self.emit("throw", error)
            self.mark(swallowed)

        with self.at(item.context_expr):
            entry = self.emit("enter", manager, detail=kind)
        with self.guarded(leave, fail):
            if item.optional_vars:
                self.store(item.optional_vars, entry)
            self._with(node, items[1:])

    def _finally(self, final: Sequence[ast.stmt], error: str) -> None:
        with self.within(passing=error):
            self.block(final)
        self.emit("throw", error)

    def _try(self, node: ast.Try) -> None:
        handler, done = self.exit(), Label()
        with self.within(handler=handler):
            self.block(node.body)
        self.block(node.orelse)
        self.jump(done)
        self.mark(handler.label)
        with self.within(handling=handler.register):
            for each in node.handlers:
                with self.at(each.type or each):
                    self._handler(each, handler, done)
            self.emit("throw", handler.register)
        self.mark(done)

    def _handler(self, node: ast.ExceptHandler, handler: Exit, done: Label) -> None:
        error, following = handler.register, Label()
        if node.type:
            self.unless(self.emit("catches", error, self.value(node.type)), following)
        if name := node.name:
            if not self.place.frame.register(name):
                raise NotModelledError("an exception caught in a global")
            self.bind(name, error)

            def unbind(*raised: str) -> None:
                self.bind(name, UNBOUND)
                if raised:
                    self.emit("throw", *raised)

            with self.guarded(unbind, unbind):
                self.block(node.body)
        else:
            self.block(node.body)
        self.jump(done)
        self.mark(following)

    def _match(self, node: ast.Match) -> None:
        subject, done = self.value(node.subject), Label()
        for case in node.cases:
            following = Label()
            with self.at(case.pattern):
                self._pattern(case.pattern, subject, following)
            if case.guard:
                self.unless(self.truth(case.guard), following)
            self.block(case.body)
            self.jump(done)
            self.mark(following)
        self.mark(done)

    def _pattern(self, pattern: ast.pattern, subject: Operand, failed: Label) -> None:
        captures = list(dict.fromkeys(bound_by(ast.walk(pattern))))
        match pattern:
            case ast.MatchValue(value):
                answer = self.emit("operator", subject, self.value(value), detail="Eq")
                self.unless(self.emit("test", answer), failed)
            case ast.MatchSingleton(constant):
                self.unless(self.emit("is", subject, literal(constant)), failed)
            case ast.MatchAs(None, name):
                if name:
                    self.bind(name, subject)
            case ast.MatchOr(options) if not captures:
                matched = Label()
                for each in options:
                    self._pattern(each, subject, following := Label())
                    self.jump(matched)
                    self.mark(following)
                self.jump(failed)
                self.mark(matched)
            case _:
                found = self.emit("match", subject, detail=self._shape(pattern, captures))
                self.unless(self.emit("not", self.emit("is", found, NONE)), failed)
                for at, capture in enumerate(captures):
                    self.bind(capture, self.emit("part", found, detail=at))

    def _shape(self, pattern: ast.pattern, captures: list[str]) -> tuple[int, str, str]:
        """A pattern that takes its subject apart is one event, whatever it calls its captures."""
        frame, shape = self.place.frame, copy.deepcopy(pattern)
        for node in ast.walk(shape):
            if isinstance(node, ast.Name) and (
                frame.register(node.id) or ("", node.id) in self.world.own
            ):
                raise NotModelledError(f"`{node.id}` in a pattern")
            if isinstance(node, ast.Attribute):
                node.attr = self.attribute(node)
            for field in ("name", "rest"):
                if name := getattr(node, field, None):
                    setattr(node, field, str(captures.index(name)))
        text = ast.dump(shape)
        return len(captures), text, frame.owner if "'__" in text else ""

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        owner = self.place.frame.owner if "__" in ast.unparse(node) else ""
        if isinstance(node, ast.ImportFrom):
            names = tuple(each.name for each in node.names)
            module = self.emit("import", detail=(node.level, node.module, names, owner))
        for each in node.names:
            if isinstance(node, ast.ImportFrom):
                value = self.emit("import", module, detail=each.name)
            else:
                value = self.emit("import", detail=(each.name, bool(each.asname), owner))
            self.bind(each.asname or each.name.partition(".")[0], value)
