"""Whether two texts compile to the same program, apart from local names and docstrings.

It needs only the standard library, so that a project's newer Python can run it as a script:
`[old, new, script]` in as JSON, and the answer out. It compiles the texts, and runs neither.
"""

import ast
import builtins
import dis
import functools
import inspect
import itertools
import json
import sys
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType
from typing import Any

_Documentable = ast.Module | ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_Chain = tuple[tuple[int, CodeType], ...]
"""A code object and those around it, each with a number of its own."""
_VARIABLE_ACCESS = {*dis.haslocal, *dis.hasfree}
_JUMPS = {*dis.hasjrel, *dis.hasjabs}


def documentable(tree: ast.Module) -> list[_Documentable]:
    return [node for node in ast.walk(tree) if isinstance(node, _Documentable)]


def is_same_program(old: str, new: str, *, script: bool) -> bool:
    with warnings.catch_warnings(action="ignore"):
        return _program(old, script) == _program(new, script)


@functools.lru_cache(maxsize=4)  # Every hunk of a proposal is proved against the same original.
def _program(source: str, script: bool) -> list[Any]:
    tree = _normalised(source)
    code = compile(tree, "<code>", "exec", dont_inherit=True, optimize=0)
    private = _private_globals(tree, code) if script else set()
    return list(_Listing(private).of(code, ()))


def _normalised(source: str) -> ast.Module:
    """The tree without docstrings or line numbers, and with no comprehension to inline.

    Since 3.12 a comprehension shares its function's variable slots by name, so renaming an
    outer namesake would change the code. As a generator it keeps a scope of its own.
    """
    tree = ast.parse(source)
    for owner in documentable(tree):
        if ast.get_docstring(owner) is not None:
            owner.body = owner.body[1:] or [ast.Pass()]
    for node in reversed(list(ast.walk(tree))):
        for field, value in ast.iter_fields(node):
            items = value if isinstance(value, list) else [value]
            items = [_as_generator(_spelled_out(item)) for item in items]
            setattr(node, field, items if isinstance(value, list) else items[0])
    for node in ast.walk(tree):
        for attribute in node._attributes:
            setattr(node, attribute, 1)
    return tree


def _spelled_out(node: Any) -> Any:
    """`dis` fails on an integer that is too long to be written in decimal."""
    if (
        isinstance(node, ast.Constant)
        and type(node.value) is int
        and node.value.bit_length() > 9999
    ):
        return ast.Name(hex(node.value), ast.Load())
    return node


def _as_generator(node: Any) -> Any:
    if not isinstance(node, ast.ListComp | ast.SetComp | ast.DictComp):
        return node
    parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
    generator = ast.GeneratorExp(ast.Tuple(parts, ast.Load()), node.generators)
    return ast.Call(ast.Name(f"<{type(node).__name__}>", ast.Load()), [generator], [])


def _private_globals(tree: ast.Module, code: CodeType) -> set[str]:
    """The script's own top-level variables: those that can have no value from anywhere else."""
    stored: set[str] = set()
    attributes: set[str] = set()
    for each in _code_objects(code):
        for step in dis.get_instructions(each):
            if step.opname == "STORE_GLOBAL" or (step.opname == "STORE_NAME" and each is code):
                stored.add(step.argval)
            elif step.opname == "STORE_NAME":
                attributes.add(step.argval)
    star = any(isinstance(node, ast.alias) and node.name == "*" for node in ast.walk(tree))
    return {
        name
        for name in stored - attributes
        if not name.startswith("__")
        and (not (star or hasattr(builtins, name)) or _assigned_first(tree, name))
    }


def _assigned_first(tree: ast.Module, name: str) -> bool:
    """Whether the name is set before it can be read, so that what it hides is never seen."""
    for statement in tree.body:
        uses = [each for each in ast.walk(statement) if getattr(each, "id", None) == name]
        if uses:
            later = tree.body[tree.body.index(statement) :]
            return (
                isinstance(statement, ast.Assign)
                and all(isinstance(getattr(use, "ctx", None), ast.Store) for use in uses)
                and not any(isinstance(each, ast.ImportFrom) for each in later)
            )
    return False


def _code_objects(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_objects(constant)


@dataclass
class _Step:
    operation: str
    argument: Any


class _Listing:
    """Instructions with each variable replaced by the order of its first use."""

    def __init__(self, private_globals: set[str]) -> None:
        self._private_globals = private_globals
        self._serials = itertools.count(1)
        self._numbers: dict[tuple[int, str], int] = {}

    def of(self, code: CodeType, outer: _Chain) -> Iterator[Any]:
        variadic = code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
        count = code.co_argcount + code.co_kwonlyargcount + variadic.bit_count()
        parameters = code.co_varnames[:count]
        yield code.co_name, code.co_flags, code.co_argcount, code.co_posonlyargcount, parameters
        # Not by the code's identity: the compiler makes one object of two that are alike.
        chain = ((next(self._serials), code), *outer)
        yield [self._variable(name, chain) for name in parameters]

        bytecode = dis.Bytecode(code)
        instructions = list(bytecode)
        steps: list[_Step] = []
        index_at = {}
        for instruction in instructions:
            index_at[instruction.offset] = len(steps)
            steps += _steps(instruction, code)
        index_at[len(code.co_code)] = len(steps)
        _forget_cell_order(steps)
        for step in steps:
            yield step.operation, self._argument(step, chain, index_at)
        for entry in bytecode.exception_entries:  # type: ignore[attr-defined]
            yield index_at[entry.start], index_at[entry.end], index_at[entry.target], entry.depth

    def _argument(self, step: _Step, chain: _Chain, index_at: dict[int, int]) -> Any:
        value = step.argument
        if isinstance(value, CodeType):
            return list(self.of(value, chain))
        match value:
            case ("variable", name):
                return self._variable(name, chain)
            case ("global", name, pushes_null):
                return self._number(0, name) if name in self._private_globals else name, pushes_null
            case ("jump", offset):
                return index_at[offset]
        return value

    def _variable(self, name: str, chain: _Chain) -> int:
        owners = (serial for serial, code in chain if name not in code.co_freevars)
        return self._number(next(owners, chain[-1][0]), name)

    def _number(self, owner: int, name: str) -> int:
        return self._numbers.setdefault((owner, name), len(self._numbers))


def _steps(instruction: dis.Instruction, code: CodeType) -> list[_Step]:
    operation, value = instruction.opname, instruction.argval
    if operation == "EXTENDED_ARG":
        return []
    if operation == "KW_NAMES":
        return [_Step(operation, repr(code.co_consts[instruction.arg or 0]))]
    if instruction.opcode in _VARIABLE_ACCESS:
        if isinstance(value, str):
            return [_Step(operation.replace("_BORROW", ""), ("variable", value))]
        # Since 3.13 two accesses may be fused, depending on their slots' numbers.
        verbs = [word for word in operation.split("_") if word in ("LOAD", "STORE")]
        pairs = zip(verbs, value, strict=True)
        return [_Step(f"{verb}_FAST", ("variable", name)) for verb, name in pairs]
    if operation.partition("_")[2] in ("GLOBAL", "NAME") and operation != "IMPORT_NAME":
        pushes_null = operation == "LOAD_GLOBAL" and (instruction.arg or 0) & 1
        return [_Step(operation, ("global", value, pushes_null))]
    if instruction.opcode in _JUMPS:
        return [_Step(operation, ("jump", value))]
    if isinstance(value, CodeType):
        return [_Step(operation, value)]
    if instruction.opcode in dis.hasconst:
        # Spelled out, because 1, 1.0 and True are equal. An enormous int has no repr.
        return [_Step(operation, hex(value) if type(value) is int else repr(value))]
    if instruction.opcode in dis.hasname:
        return [_Step(operation, instruction.argrepr)]
    return [_Step(operation, instruction.arg)]


def _forget_cell_order(steps: list[_Step]) -> None:
    """Cells are made and captured in alphabetical order, which says nothing about the program."""
    for index, step in enumerate(steps):
        if step.operation == "MAKE_CELL":
            step.argument = None
        elif isinstance(step.argument, CodeType):
            for capture in steps[index - 1 - len(step.argument.co_freevars) : index - 1]:
                capture.argument = None


if __name__ == "__main__":
    before, after, is_script = json.load(sys.stdin)
    print(json.dumps(is_same_program(before, after, script=is_script)))
