"""Where in a file new imports and constants belong."""

import ast
import copy
import sys
from collections.abc import Sequence
from itertools import takewhile

from sr_lsp.base.text import Replacement, insertion
from sr_lsp.syntax.module import Module, docstring_of, first_line, last_line, walk_own

Import = ast.Import | ast.ImportFrom
_FUTURE, _STANDARD, _OTHER, _RELATIVE = range(4)


def with_comments_above(module: Module, line: int) -> int:
    """The first of the comment lines that lead up to this line, or else the line."""
    while (
        (above := module.comments_on(range(line - 1, line)))
        and not above[0].is_directive
        and module.lines[line - 1].lstrip().startswith("#")
    ):
        line -= 1
    return line


def new_imports(module: Module, imports: Sequence[Import], above: int) -> list[Replacement]:
    """Each that the lines above lack, in its place among the imports at the top of the file."""
    earlier = [each for each in module.tree.body if last_line(each) < above]
    known = {ast.unparse(e) for each in earlier if isinstance(each, Import) for e in _singly(each)}
    wanted = {ast.unparse(e): e for each in imports for e in _singly(each)}
    fresh = sorted((each for text, each in wanted.items() if text not in known), key=_order)
    docstring = [each for each in earlier[:1] if each is docstring_of(module.tree)]
    leading = takewhile(lambda each: isinstance(each, Import), earlier[len(docstring) :])
    header = [each for each in leading if isinstance(each, Import)]
    if not fresh:
        return []
    if not header:
        text = _in_groups(fresh)
        if docstring:
            return [_lines(module, last_line(docstring[0]) + 1, f"\n{text}")]
        line = with_comments_above(module, first_line(module.tree.body[0]))
        return [_lines(module, line, f"{text}\n\n")]

    found = []
    for group in sorted({_group(each) for each in fresh}):
        members = [each for each in fresh if _group(each) == group]
        if peers := [each for each in header if _group(each) == group]:
            found += [_among(module, each, peers) for each in members]
        elif before := [each for each in header if _group(each) < group]:
            found.append(_lines(module, last_line(before[-1]) + 1, f"\n{_in_groups(members)}"))
        else:
            found.append(_lines(module, _top_of(module, header[0]), f"{_in_groups(members)}\n"))
    return found


def _among(module: Module, new: Import, peers: list[Import]) -> Replacement:
    """Blank lines may part the peers, as they part the project's packages from others'."""
    paragraphs = [[peers[0]]]
    for peer in peers[1:]:
        between = range(last_line(paragraphs[-1][-1]) + 1, first_line(peer))
        paragraphs += [[]] if any(not module.lines[each].strip() for each in between) else []
        paragraphs[-1].append(peer)
    package = _source(new).partition(".")[0]
    related = (e for e in paragraphs if package in (_source(p).partition(".")[0] for p in e))
    peers = next(related, paragraphs[0])
    for peer in peers:
        is_same = isinstance(peer, ast.ImportFrom) and _order(peer)[:3] == _order(new)[:3]
        if is_same and peer.names[0].name != "*":
            return _joined(module, peer, new.names[0])
    # A file may sort `import x` and `from x import y` together, or not at all.
    by_form = peers == sorted(peers, key=_order)
    before = [
        each
        for each in peers
        if (_order(each) <= _order(new) if by_form else _order(each)[2:] <= _order(new)[2:])
    ]
    line = last_line(before[-1]) + 1 if before else _top_of(module, peers[0])
    return _lines(module, line, f"{ast.unparse(new)}\n")


def _joined(module: Module, statement: Import, alias: ast.alias) -> Replacement:
    """One more name in a `from` import, on a line of its own if the others have theirs."""
    names, text = statement.names, ast.unparse(alias)
    following = next((e for e in names if _name_order(e) > _name_order(alias)), None)
    beside = following or names[-1]
    span, line = module.span(beside), beside.lineno - 1
    indent = module.text[module.lines.start(line) : span.start]
    is_alone = not indent.strip() and sum(each.lineno == beside.lineno for each in names) == 1
    if is_alone and module.text.startswith(",", span.end):
        return _lines(module, line if following else line + 1, f"{indent}{text},\n")
    return insertion(span.start, f"{text}, ") if following else insertion(span.end, f", {text}")


def line_below_what_it_reads(module: Module, statement: ast.stmt, line: int) -> int | None:
    """Where a new top-level statement has to go, if what it reads is not set above that line."""
    names = (each.id for each in walk_own([statement]) if isinstance(each, ast.Name))
    ends = []
    for name in set(names):
        variable = module.scopes.module.bindings.get(name)
        setters = [e for e in variable.uses if e.binds and not e.scope.parent] if variable else []
        if setters:
            ends.append(last_line([setters[0].node, *module.ancestors(setters[0].node)][-2]) + 1)
    return max(ends) if ends and max(ends) > line else None


def _top_of(module: Module, statement: Import) -> int:
    """The comments above a file's first statement are about the file."""
    line = first_line(statement)
    return line if statement is module.tree.body[0] else with_comments_above(module, line)


def _lines(module: Module, line: int, text: str) -> Replacement:
    at = module.lines.start(line)
    at += module.text.startswith("\ufeff", at) and isinstance(module.tree.body[0], Import)
    return insertion(at, text.replace("\n", module.lines.newline_near(line)))


def _in_groups(imports: Sequence[Import]) -> str:
    groups: dict[int, str] = {}
    for each in imports:
        groups[_group(each)] = f"{groups.get(_group(each), '')}{ast.unparse(each)}\n"
    return "\n".join(groups.values())


def _singly(statement: Import) -> list[Import]:
    found = [copy.copy(statement) for _ in statement.names]
    for single, alias in zip(found, statement.names, strict=True):
        single.names = [alias]
    return found


def _source(statement: Import) -> str:
    if isinstance(statement, ast.Import):
        return statement.names[0].name
    return "." * statement.level + (statement.module or "")


def _group(statement: Import) -> int:
    package = _source(statement).partition(".")[0]
    if package in sys.stdlib_module_names:
        return _FUTURE if package == "__future__" else _STANDARD
    return _OTHER if package else _RELATIVE


def _order(statement: Import) -> tuple[int, bool, str, tuple[int, str]]:
    """As isort has it."""
    is_from = isinstance(statement, ast.ImportFrom)
    return _group(statement), is_from, _source(statement).lower(), _name_order(statement.names[0])


def _name_order(alias: ast.alias) -> tuple[int, str]:
    """Constants, then classes, then the rest."""
    name = alias.name
    return 0 if name.isupper() and name[1:] else 1 if name[0].isupper() else 2, name.lower()
