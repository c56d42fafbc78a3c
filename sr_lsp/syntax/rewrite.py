"""Splice a model's rewrite into the file: the unit in place, its imports and helpers near."""

import ast
import re
from collections.abc import Collection

from sr_lsp.base.text import Replacement, Span, apply, insertion, margin, unix_newlines
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.layout import dedented, fitted, in_style_of
from sr_lsp.syntax.module import (
    Definition,
    Function,
    InvalidSyntaxError,
    Module,
    docstring_of,
    first_line,
    last_line,
    last_name,
    walk,
)
from sr_lsp.syntax.placing import Import, line_below_what_it_reads, new_imports, with_comments_above
from sr_lsp.syntax.units import Unit, named, qualified_name


def splice(unit: Unit, code: Module) -> Unit:
    """The unit as it stands in the file once the code has replaced it."""
    try:
        return _splice(unit, code)
    except InvalidSyntaxError as error:
        raise RefusedError(f"it does not compile: {error.cause} (line {error.line})") from error


def _splice(unit: Unit, code: Module) -> Unit:
    above: list[Replacement] = []
    if not unit.is_whole_file:
        code, above = _sort_out(unit, code)
    if not code.tree.body:
        raise RefusedError("it holds none of the code")
    text = fitted(_with_directives(code, unit), unit)
    if above and text.startswith("\ufeff"):
        above, text = [insertion(0, text[0]), *above], text[1:]
    start = unit.span.start + sum(e.growth for e in above if e.span.start <= unit.span.start)
    spliced = apply(unit.module.text, [*above, Replacement(unit.span, text)])
    return _with_docstrings(Unit(unit.module.edited(spliced), Span(start, start + len(text))), unit)


def _with_docstrings(new: Unit, old: Unit) -> Unit:
    """Put back the docstrings that were left out, so that a model need not copy them."""
    originals = {qualified_name(old.module, each): each for each in old.functions}
    insertions = []
    for function in new.functions:
        original = originals.get(qualified_name(new.module, function))
        docstring = original and docstring_of(original)
        if not (original and docstring) or docstring_of(function):
            continue
        lines = old.module.lines.span(first_line(docstring), last_line(docstring)).of(
            old.module.text
        )
        line = with_comments_above(new.module, first_line(function.body[0]))
        has_own_lines = all(
            margin(module.lines[first_line(node)]) == margin(lines)
            and len(margin(lines)) == node.col_offset
            for module, node in ((old.module, docstring), (new.module, function.body[0]))
        ) and (len(original.body) > 1 and first_line(original.body[1]) > last_line(docstring))
        if has_own_lines:
            insertions.append(insertion(new.module.lines.start(line), lines))
    if not insertions:
        return new
    end = new.span.end + sum(each.growth for each in insertions)
    return Unit(new.module.edited(apply(new.module.text, insertions)), Span(new.span.start, end))


def parse_reply(reply: str) -> Module:
    """Parse a model's code, which may have kept a method's indentation."""
    reply = unix_newlines(reply).strip("\n").rstrip() + "\n"
    if not re.match(r"(?:\s*#.*\n)*[ \t]+[^\s#]", reply):
        return Module(reply)
    wrapped = Module(f"if True:\n{reply}")
    return _dedent(wrapped, 1, len(wrapped.lines) - 1)


def _with_directives(code: Module, unit: Unit) -> Module:
    """Put back each `# noqa` and the like whose line the rewrite still has."""
    module, lines = unit.module, code.text.split("\n")
    have, header = [comment.text for comment in code.comments], []
    for comment in unit.comments:
        if not comment.is_directive or comment.text in have:
            continue
        before = module.text[module.lines.start(comment.line) : comment.span.start].strip()
        same = [
            at
            for at, line in enumerate(lines)
            if line.strip() == before and at + 1 not in code.string_lines
        ]
        if before and len(same) == 1:
            lines[same[0]] += f"  {comment.text}"
        elif not before and unit.is_whole_file and comment.line < 2:
            header.append(comment.text)  # A shebang or a `coding:` line.
    return Module("\n".join(header + lines))


def _dedent(module: Module, first: int, last: int) -> Module:
    return Module(dedented(Unit(module, module.lines.span(first, last))) + "\n")


def _sort_out(unit: Unit, code: Module) -> tuple[Module, list[Replacement]]:
    """Separate the unit's new text from what belongs elsewhere, and from what is not wanted."""
    module = unit.module
    owner = module.parents[unit.statements[0]]
    statements = _wanted(unit, code, module.tree.body)
    imports = [each for each in statements if isinstance(each, Import)]
    if any(isinstance(each, Import) for each in unit.statements):
        imports = []
    statements = [each for each in statements if each not in imports]
    above = new_imports(module, imports, unit.first)
    if not isinstance(owner, ast.ClassDef):
        statements, below = _put_below(module, code, statements, unit.last + 1, unit)
        above += below
        helpers = _between_comment_and_unit(unit, statements)
        kept = [each for each in statements if each not in helpers]
        return _only(code, kept), above + _put_above(unit.statements[0], module, code, helpers)

    wrapper = next((each for each in statements if _name(each) == owner.name), None)
    if isinstance(wrapper, ast.ClassDef):
        helpers = [each for each in statements if each is not wrapper]
        members = _dedent(code, first_line(wrapper.body[0]), last_line(wrapper))
        kept = _wanted(unit, members, owner.body)
    else:
        helpers = [each for each in statements if not _is_member(unit, code, each)]
        members = code
        kept = [each for each in _wanted(unit, code, owner.body) if _is_member(unit, code, each)]
    outermost = [owner, *module.ancestors(owner)][-2]
    helpers, below = _put_below(module, code, helpers, first_line(outermost), unit)
    return _only(members, kept), above + _put_above(outermost, module, code, helpers) + below


def _put_below(
    module: Module, code: Module, statements: list[ast.stmt], line: int, unit: Unit
) -> tuple[list[ast.stmt], list[Replacement]]:
    """Take out the new constants that read what the file sets only after that line."""
    if not all(isinstance(each, Definition) for each in unit.statements):
        return statements, []
    places: dict[ast.stmt, int] = {}
    for each in (e for e in statements if _name(e) and not isinstance(e, Definition)):
        read = {node.id for node in ast.walk(each) if isinstance(node, ast.Name)}
        lines = [at for other, at in places.items() if _name(other) in read]
        if lines := [*lines, *filter(None, [line_below_what_it_reads(module, each, line)])]:
            places[each] = max(lines)
    found = []
    for at in dict.fromkeys(places.values()):
        text = in_style_of(_only(code, [e for e in places if places[e] == at]), module).text
        last = next(each for each in module.tree.body if last_line(each) + 1 == at)
        is_ended = module.lines[at - 1].endswith(("\r", "\n"))
        gap = "\n\n" if isinstance(last, Definition) else ""
        text = gap + text if is_ended else f"\n{gap}{text}"
        text = text.replace("\n", module.lines.newline_near(at))
        found.append(insertion(module.lines.start(at), text))
    return [each for each in statements if each not in places], found


def _between_comment_and_unit(unit: Unit, statements: list[ast.stmt]) -> list[ast.stmt]:
    """The new statements that would part a top-level definition from the comment above it."""
    first, names = unit.statements[0], [*map(_name, statements)]
    is_top_level = isinstance(first, Definition) and first in unit.module.tree.body
    is_commented = with_comments_above(unit.module, unit.first) < unit.first
    if is_top_level and is_commented and _name(first) in names:
        return statements[: names.index(_name(first))]
    return []


def _put_above(
    node: ast.AST, module: Module, code: Module, helpers: list[ast.stmt]
) -> list[Replacement]:
    if not helpers:
        return []
    line = with_comments_above(module, first_line(node))
    text = in_style_of(_only(code, helpers), module).text + "\n\n"
    text = text.replace("\n", module.lines.newline_near(line))
    return [insertion(module.lines.start(line), text)]


def _wanted(unit: Unit, code: Module, siblings: list[ast.stmt]) -> list[ast.stmt]:
    """Leave out the context that the model repeated, and its usage examples."""
    own = {_name(each) for each in unit.statements}
    own.add(_name(unit.module.parents[unit.statements[0]]))
    outside = {_name(each): each for each in siblings if _name(each) not in own | {""}}
    definitions_only = all(isinstance(each, Definition) for each in unit.statements)
    defined = [each for each in code.tree.body if isinstance(each, Definition)]
    needed = {last_name(node) for node in walk(defined)} - {""}
    for statement in reversed(code.tree.body):  # A constant may read an earlier one.
        if _name(statement) in needed:
            needed |= set(map(last_name, ast.walk(statement))) - {""}
    owner = _name(unit.module.parents[siblings[0]])
    wanted = []
    for statement in code.tree.body:
        name = _name(statement)
        if (path := f"{owner}.{name}".lstrip(".")) in unit.module.hidden_names:
            outside[name] = named(unit.module.origin, path).statements[0]
        if name in outside and (definitions_only or isinstance(statement, Definition)):
            if not _repeats(statement, outside[name]):
                raise RefusedError(f"it changes `{name}`, which is outside the selection")
        elif not definitions_only or isinstance(statement, Definition | Import) or name in needed:
            wanted.append(statement)
    return wanted


def _repeats(statement: ast.stmt, original: ast.stmt) -> bool:
    """Whether the statement is the original, or the outline of it that the prompt showed."""
    match statement:
        case ast.Assign(value=ast.Constant(value=value)) if value is ...:
            return True
        case (
            ast.FunctionDef(body=[only])
            | ast.AsyncFunctionDef(body=[only])
            | ast.ClassDef(body=[only])
        ):
            if isinstance(only, ast.Expr) and isinstance(only.value, ast.Constant):
                return True
    return ast.dump(statement) == ast.dump(original)


def _name(statement: ast.AST) -> str:
    match statement:
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
    return statement.name if isinstance(statement, Definition) else ""


def _is_member(unit: Unit, code: Module, statement: ast.stmt) -> bool:
    if _name(statement) and _name(statement) in map(_name, unit.statements):
        return True
    if (binding := code.scopes.binding_of(statement)) and len(binding.uses) > 1:
        return False  # It is called by its bare name, which a method cannot be.
    return isinstance(statement, Function) and (
        [each.arg for each in statement.args.args[:1]] in (["self"], ["cls"])
        or "staticmethod" in map(last_name, statement.decorator_list)
    )


def _only(code: Module, kept: Collection[ast.stmt]) -> Module:
    """The code with only these top-level statements, each with the lines that lead up to it."""
    if len(kept) == len(code.tree.body):
        return code
    lines: dict[int, None] = {}
    start = 0
    for statement in code.tree.body:
        if statement in kept:
            lines |= dict.fromkeys(range(start, last_line(statement) + 1))
        start = last_line(statement) + 1
    return Module("".join(code.lines[line] for line in lines).lstrip("\n"))
