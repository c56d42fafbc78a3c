"""Read a function's body to learn what its parameters must be like."""

import ast
import functools
from collections import Counter
from collections.abc import Iterable

from sr_lsp.checks.inputs import calls
from sr_lsp.checks.inputs.traits import Traits, known
from sr_lsp.syntax.module import Function, Module, last_name
from sr_lsp.syntax.scopes import parameters

_DEEPEST_CALL, _MOST_READINGS = 3, 4
_Bitwise = ast.BitAnd | ast.BitOr | ast.BitXor | ast.LShift | ast.RShift
_LITERAL_KINDS = {ast.List: "list", ast.Tuple: "tuple", ast.Set: "set"}


class TraitReader:
    """One pass in source order. Each expression gives the traits of its value."""

    def __init__(
        self,
        module: Module,
        names: dict[str, Traits],
        stack: tuple[ast.AST, ...] = (),
        followed: Counter[Function] | None = None,
    ) -> None:
        """`followed` counts the calls that were read into, whose paths multiply at each level."""
        self._module, self._names, self._stack = module, names, stack
        self._followed = Counter[Function]() if followed is None else followed
        self._returned = Traits()

    def read(self, function: Function) -> Traits:
        """Gives the traits of what the function returns."""
        self._stack += (function,)
        self._block(function.body)
        return self._returned

    def of(self, node: ast.AST | None) -> Traits:
        handler = getattr(self, f"_on_{type(node).__name__.lower()}", None)
        if handler:
            result: Traits | None = handler(node)
            return result or Traits()
        if node:
            self._block(ast.iter_child_nodes(node))
        return Traits()

    def applied(self, function: ast.expr, argument: Traits) -> Traits:
        """What a `key=`, `map` or `apply` function makes of its argument."""
        if isinstance(function, ast.Lambda) and function.args.args:
            self._names[function.args.args[0].arg] = argument
            return self.of(function.body)
        self._names["<argument>"] = argument
        return self.of(ast.Call(function, [ast.Name("<argument>", ast.Load())], []))

    def _block(self, nodes: Iterable[ast.AST]) -> None:
        for node in nodes:
            self.of(node)

    def _bind(self, target: ast.AST, value: Traits) -> None:
        match target:
            case ast.Name(id=name):
                earlier = self._names.get(name)
                if earlier and value.votes["none"]:
                    return
                value.name = value.name or name
                # `limit = limit or 10` and `n = n // 2` go on telling us about the parameter.
                if earlier and earlier.name == name and not (value.parts or value.attributes):
                    earlier.resembles(value)
                else:
                    self._names[name] = value
            case ast.Tuple(elts=targets) | ast.List(elts=targets):
                if any(isinstance(each, ast.Starred) for each in targets):
                    slots = [value.iterated()] * len(targets)
                else:
                    value.slots += [Traits() for _ in targets[len(value.slots) :]]
                    slots = value.slots
                for each, slot in zip(targets, slots, strict=False):
                    self._bind(each, slot)
            case ast.Subscript(value=owner, slice=ast.Constant(value=str(name))):
                holder = self.of(owner).vote("keyed")
                is_new = name not in holder.fields
                holder.field_named(name).vote_if("written", is_new).resembles(value)
            case ast.Attribute() | ast.Subscript():
                self.of(target).vote("assigned").resembles(value)

    def _on_assign(self, node: ast.Assign) -> None:
        value = self.of(node.value)
        for target in node.targets:
            self._bind(target, value)

    def _on_annassign(self, node: ast.AnnAssign | ast.NamedExpr) -> Traits:
        self._bind(node.target, value := self.of(node.value))
        return value

    _on_namedexpr = _on_annassign

    def _on_augassign(self, node: ast.AugAssign) -> None:
        self._on_binop(ast.BinOp(node.target, node.op, node.value))

    def _on_return(self, node: ast.Return) -> None:
        self._returned = self.of(node.value)

    def _on_for(self, node: ast.For) -> None:
        self._bind(node.target, self.of(node.iter).iterated())
        self._block([*node.body, *node.orelse])

    _on_asyncfor = _on_for

    def _on_if(self, node: ast.If | ast.While) -> None:
        self._tested(node.test)
        self._block([*node.body, *node.orelse])

    _on_while = _on_if

    def _tested(self, test: ast.expr) -> None:
        match test:
            case ast.UnaryOp(op=ast.Not(), operand=inner):
                self._tested(inner)
            case ast.BoolOp(values=parts):
                for part in parts:
                    self._tested(part)
            case _:
                self.of(test).vote("tested")

    def _on_withitem(self, node: ast.withitem) -> None:
        manager = self.of(node.context_expr)
        manager.attribute("__enter__")
        if node.optional_vars:
            self._bind(node.optional_vars, manager)

    def _on_listcomp(
        self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
    ) -> Traits:
        inner = TraitReader(self._module, dict(self._names), self._stack, self._followed)
        for generator in node.generators:
            inner._bind(generator.target, each := inner.of(generator.iter).iterated())
            if isinstance(generator.target, ast.Name):
                inner._names[generator.target.id] = each
            for test in generator.ifs:
                inner._tested(test)
        if isinstance(node, ast.DictComp):
            inner._block([node.key, node.value])
            return known("dict")
        return known("list", inner.of(node.elt))

    _on_setcomp = _on_generatorexp = _on_dictcomp = _on_listcomp

    def _on_name(self, node: ast.Name) -> Traits:
        if node.id not in self._names:
            self._names[node.id] = Traits()
            if value := _top_level_value(self._module, node.id):
                self._names[node.id] = self.of(value)
        return self._names[node.id]

    def _on_constant(self, node: ast.Constant) -> Traits:
        traits = known("none" if node.value is None else type(node.value).__name__)
        if isinstance(node.value, int | float | str):
            traits.constants.append(node.value)
        return traits

    def _on_joinedstr(self, node: ast.JoinedStr) -> Traits:
        for part in node.values:
            if isinstance(part, ast.FormattedValue):
                spec = ast.unparse(part.format_spec).strip("f'\"") if part.format_spec else ""
                kind = "float" if "." in spec else "number" if spec[-1:] == "d" else "shown"
                self.of(part.value).vote(kind)
        return known("str")

    def _on_list(self, node: ast.List | ast.Tuple | ast.Set) -> Traits:
        items, each = [self.of(item) for item in node.elts], Traits()
        for item in items[:30]:
            if isinstance(node, ast.Tuple) and not item.constants:
                break
            each.peers.append(item)
            each.constants += item.constants
        whole = known(_LITERAL_KINDS[type(node)], each)
        whole.slots = items if isinstance(node, ast.Tuple) else []
        return whole

    _on_tuple = _on_set = _on_list

    def _on_dict(self, node: ast.Dict) -> Traits:
        whole = known("dict")
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                self.of(value).vote("dict")
            else:
                whole.part("key").peers.append(traits := self.of(key))
                whole.part("key").constants += traits.constants
                whole.part("item").peers.append(self.of(value))
        return whole

    def _on_starred(self, node: ast.Starred) -> Traits:
        return self.of(node.value).iterated()

    def _on_await(self, node: ast.Await) -> None:
        self.of(node.value).vote("called")

    def _on_attribute(self, node: ast.Attribute) -> Traits:
        owner = self.of(node.value)
        if node.attr in ("loc", "iloc", "at", "iat"):
            return owner.vote("pandas")
        attribute = owner.attribute(node.attr)
        if owner is self._names.get("self") and (getter := self._method(node.attr, "property")):
            return self._follow(getter, [owner], {})
        return attribute

    def _on_subscript(self, node: ast.Subscript) -> Traits:
        owner = self.of(node.value)
        match node.slice:
            case ast.Constant(value=str(name)) | ast.Tuple(elts=[_, ast.Constant(value=str(name))]):
                self.of(node.slice)
                return owner.vote("keyed").field_named(name)
            case ast.Slice(lower=lower, upper=upper, step=step):
                for bound in filter(None, (lower, upper, step)):
                    self.of(bound).vote("int")
                return owner.vote("sliced")
            case (
                ast.List()
                | ast.Compare()
                | ast.UnaryOp(op=ast.Invert())
                | ast.BinOp(op=ast.BitAnd() | ast.BitOr())
            ):
                for name in self.of(node.slice).part("each").constants:
                    owner.field_named(str(name))
                return owner.vote("masked")
            case _ if last_name(node.value) in ("loc", "iloc") and owner.votes["pandas"]:
                self.of(node.slice)
                return owner
            case ast.Tuple():
                self.of(node.slice)
                return owner.vote("gridded").part("item")
        index = self.of(node.slice)
        owner.vote("indexed").part("key").resembles(index)
        owner.part("key").constants += index.constants
        if owner.votes["list"] or owner.votes["str"]:
            index.vote("int")
        index.vote("index")
        return owner.part("item")

    def _on_compare(self, node: ast.Compare) -> Traits:
        left = self.of(node.left)
        for operator, comparator in zip(node.ops, node.comparators, strict=True):
            right = self.of(comparator)
            if isinstance(operator, ast.In | ast.NotIn):
                _searched(right, left)
            elif right.votes["none"] and isinstance(comparator, ast.Constant):
                left.vote("nullable")
            else:
                left.resembles(right)
                _share_constants(left, right)
            left = right
        return known("bool")

    def _on_binop(self, node: ast.BinOp) -> Traits:
        left, right = self.of(node.left), self.of(node.right)
        is_sequence = any(left.votes[kind] >= 2 for kind in ("str", "list", "bytes"))
        if isinstance(node.op, ast.Add):
            left.vote("added").resembles(right.vote("added"))
            return left if left.name or not right.name else right
        if is_sequence:
            right.vote("int" if isinstance(node.op, ast.Mult) else "shown")
            return left
        for side in (left, right):
            side.vote("int" if isinstance(node.op, _Bitwise) else "number")
        if left.votes["float"] >= 2 or right.votes["float"] >= 2:
            left.resembles(right)
        return Traits().vote("number")

    def _on_unaryop(self, node: ast.UnaryOp) -> Traits:
        operand = self.of(node.operand)
        if isinstance(node.op, ast.USub):
            negated = [-each for each in operand.constants if type(each) in (int, float)]
            operand.vote("number").constants += negated[:5]
        if isinstance(node.op, ast.Not):
            operand.vote("tested")
            return known("bool")
        return operand

    def _on_boolop(self, node: ast.BoolOp) -> Traits:
        first, *rest = (self.of(value) for value in node.values)
        if isinstance(node.op, ast.Or):
            first.resembles(rest[-1])
        return first.vote("tested")

    def _on_ifexp(self, node: ast.IfExp) -> Traits:
        self._tested(node.test)
        first, second = self.of(node.body), self.of(node.orelse)
        first.resembles(second)
        return first if first.name else second

    def _on_call(self, node: ast.Call) -> Traits:
        given = [self.of(each) for each in node.args]
        named = {each.arg or "**": self.of(each.value) for each in node.keywords}
        named.get("**", Traits()).vote("dict")
        match node.func:
            case ast.Name(id=name) if name in self._names and self._names[name].name:
                self._names[name].vote("called")
                return Traits()
            case ast.Name(id=name) if callee := self._function(name):
                return self._follow(callee, given, named)
            case ast.Attribute(value=ast.Name(id="self" | "cls" as name), attr=attr) if (
                callee := self._method(attr)
            ):
                is_static = "staticmethod" in map(last_name, callee.decorator_list)
                receiver = [] if is_static else [self.of(ast.Name(name))]
                return self._follow(callee, receiver + given, named)
            case ast.Attribute(value=owner) if not self._is_imported(owner):
                return calls.method(self.applied, node, self.of(owner), given)
        return calls.function(self.applied, node, given)

    def _follow(self, callee: Function, given: list[Traits], named: dict[str, Traits]) -> Traits:
        is_spent = self._followed[callee] >= _MOST_READINGS and len(self._stack) > 1
        if callee in self._stack or len(self._stack) > _DEEPEST_CALL or is_spent:
            return Traits()
        self._followed[callee] += 1
        listed = parameters(callee.args)
        names = {each.arg: traits for each, traits in zip(listed, given, strict=False)} | named
        for each in listed:
            hint = ast.unparse(each.annotation).lower().partition("[")[0] if each.annotation else ""
            if each.arg in names and hint in ("int", "float", "str", "list", "dict"):
                names[each.arg].vote(hint)
        return TraitReader(self._module, names, self._stack, self._followed).read(callee)

    def _function(self, name: str) -> Function | None:
        local = _nested_in(self._stack[-1]) if self._stack else ()
        found = (each for each in (*local, *self._module.tree.body) if isinstance(each, Function))
        return next((each for each in found if each.name == name), None)

    def _method(self, name: str, decorator: str = "") -> Function | None:
        owner = self._module.parents.get(self._stack[0]) if self._stack else None
        for each in owner.body if isinstance(owner, ast.ClassDef) else ():
            if isinstance(each, Function) and each.name == name:
                marks = " ".join(map(last_name, each.decorator_list))
                return each if decorator in marks else None
        return None

    def _is_imported(self, node: ast.expr) -> bool:
        while isinstance(node, ast.Attribute):
            node = node.value
        binding = self._module.scopes.binding_of(node)
        return last_name(node) in ("str", "dict") or bool(binding and "import" in binding.kinds)


@functools.lru_cache(maxsize=16)
def _nested_in(function: ast.AST) -> list[Function]:
    return [each for each in ast.walk(function) if isinstance(each, Function)]


def _top_level_value(module: Module, name: str) -> ast.expr | None:
    for statement in module.tree.body:
        match statement:
            case ast.Assign([ast.Name(found)]) | ast.AnnAssign(ast.Name(found)) if found == name:
                return statement.value
    return None


def _searched(haystack: Traits, needle: Traits) -> None:
    if haystack.votes["str"] >= 2:
        letters = [letter for text in haystack.constants for letter in str(text)]
        needle.vote("str").vote("letter").constants += letters[:30]
        return
    part = haystack.vote("searched").part("key" if haystack.votes["dict"] else "each")
    part.resembles(needle)
    _share_constants(part, needle)


def _share_constants(one: Traits, other: Traits) -> None:
    one.constants = [*one.constants, *other.constants][:30]
    other.constants = list(one.constants)
