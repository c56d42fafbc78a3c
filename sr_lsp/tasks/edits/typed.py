"""The schema in which a model asks for typed edits, and the guards that each edit must pass."""

import ast
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, count
from typing import Any

from sr_lsp.base.finding import Address
from sr_lsp.loop.quotes import locate
from sr_lsp.loop.replies import TEXT, BadReplyError, json_object, object_schema
from sr_lsp.metrics.comments import says_something
from sr_lsp.model.chat import Schema
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.project.references import reference_to
from sr_lsp.syntax.annotate import definition_named
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.extract import extract
from sr_lsp.syntax.layout import dedented
from sr_lsp.syntax.module import first_line, last_line, walk
from sr_lsp.syntax.rename import callable_name, check_renamable
from sr_lsp.syntax.scopes import Binding
from sr_lsp.syntax.units import Unit
from sr_lsp.tasks.edits.name_types import wrong_type

_FIELDS = {
    "renames": ("old", "new"),
    "comments": ("above", "text"),
    "docstrings": ("of", "text"),
    "extractions": ("lines", "name"),
}


def variable_keys(unit: Unit) -> dict[Binding, str]:
    """What a model calls each binding: its name, or `function.name` if an outer one has that."""
    keys: dict[Binding, str] = {}
    for binding in sorted(unit.bindings, key=lambda each: len(each.scope.path)):
        inner = ".".join([*(each.strip("<>") for each in binding.scope.path[-1:]), binding.name])
        spellings = chain([binding.name, inner], (f"{inner}#{at}" for at in count(2)))
        keys[binding] = next(each for each in spellings if each not in keys.values())
    return keys


@dataclass(frozen=True)
class TypedEdits:
    script: bool
    neighbours: Neighbours
    only: Address | None = None
    """The variable, if no other may be renamed."""

    def schema(self, draft: Draft, unclear: Sequence[Binding], wants_words: bool) -> Schema | None:
        return object_schema(
            {
                kind: {"type": "array", "items": object_schema(dict.fromkeys(fields, TEXT))}
                for kind, fields in _FIELDS.items()
            }
        )

    def apply(self, draft: Draft, answer: str) -> tuple[Draft, list[str]]:
        dropped = []
        for label, edit in self._requested(draft, json_object(answer, _FIELDS)):
            try:
                draft = edit(draft)
            except RefusedError as refusal:
                dropped.append(f"Did not {label}: {refusal}.")
        return draft, dropped

    def can_rename(self, draft: Draft, binding: Binding) -> bool:
        try:
            check_renamable(draft.unit.module, binding)
            self._is_interface(draft, binding)
        except RefusedError:
            return False
        return self.only in (None, draft.in_base(binding).address)

    def _requested(
        self, asked_of: Draft, reply: dict[str, Any]
    ) -> Iterator[tuple[str, Callable[[Draft], Draft]]]:
        # Comments go first, while the lines that they quote are as the model saw them.
        # Extractions go last, since they make a new text.
        for above, text in _pairs(reply, "comments"):
            yield f"add the comment “{text[:60]}”", partial(_comment, above=above, text=text)
        for name, text in _pairs(reply, "docstrings"):
            yield f"document `{name}`", partial(self.document, name=name, text=text)
        keys = {key: binding for binding, key in variable_keys(asked_of.unit).items()}
        for old, new in _pairs(reply, "renames"):
            binding = keys.get(old) or keys.get(old.rpartition(".")[2])
            label = f"rename `{old}` to `{new}`"
            if not binding:
                yield label, _no_such_name
            elif binding.name != new:
                yield label, partial(self.rename, in_base=asked_of.in_base(binding), new=new)
        for lines, name in _pairs(reply, "extractions")[:1]:
            yield (
                f"extract `{name}`",
                partial(_extraction, asked_of=asked_of.unit, lines=lines, name=name),
            )

    def rename(self, draft: Draft, in_base: Binding, new: str) -> Draft:
        """A name has to fit the scopes and the value's type. The rest is the model's choice."""
        if self.only not in (None, in_base.address):
            raise RefusedError("it was not asked for")
        binding = draft.in_unit(in_base)
        if _is_constant(draft.unit, binding):
            new = new.upper()
        if reason := wrong_type(draft.unit.module, binding, new):
            raise RefusedError(reason)
        return draft.renamed(binding, new, interface=self._is_interface(draft, binding))

    def document(self, draft: Draft, name: str, text: str) -> Draft:
        module, definition = draft.unit.module, definition_named(draft.unit, name)
        if not says_something(text, module.lines[definition.lineno - 1]):
            raise RefusedError("it only repeats the signature")
        old = ast.get_docstring(definition) or ""
        if any(line.strip() not in text for line in old.split("\n") if ">>>" in line):
            raise RefusedError("it would lose a doctest")
        return draft.documented(name, text)

    def _is_interface(self, draft: Draft, binding: Binding) -> bool:
        """Whether other code can see the name. Refuses one that another file may use."""
        binding = draft.in_base(binding)
        scope, module = binding.scope, draft.base.module
        if draft.is_rewrite and not draft.original.module.scopes.find(binding.address):
            return False  # The rewrite itself made it.
        if "parameter" in binding.kinds:
            is_reachable = not self.script and all(
                each.kind != "function" for each in [*scope.outwards()][1:]
            )
            name = callable_name(module, scope.node) if is_reachable else ""
            user = self.neighbours.user_of_keyword(name, binding.name) if name else None
        elif scope.kind == "module" and (
            not self.script or reference_to(self.neighbours, (binding.name,))
        ):
            user = self.neighbours.user_of_global(binding.name)
        else:
            return False
        if user:
            raise RefusedError(f"{user.name} may use the old name")
        return True


def _no_such_name(draft: Draft) -> Draft:
    raise RefusedError("the selection defines no such name")


def _pairs(reply: dict[str, Any], kind: str) -> list[tuple[str, str]]:
    """One kind of edit, given either as a list of objects or as one object of pairs."""
    given = reply.get(kind) or []
    if isinstance(given, dict):
        pairs = list(given.items())
    elif isinstance(given, list) and all(isinstance(item, dict) for item in given):
        pairs = [(item.get(_FIELDS[kind][0]), item.get(_FIELDS[kind][1])) for item in given]
    else:
        pairs = [(None, None)]
    if not all(isinstance(part, str) for pair in pairs for part in pair):
        raise BadReplyError(f"does not give each of {kind} its {' and '.join(_FIELDS[kind])}")
    return [(key.strip(), value.strip().encode(errors="replace").decode()) for key, value in pairs]


def _comment(draft: Draft, above: str, text: str) -> Draft:
    unit = draft.unit
    shown = dedented(unit)
    if not (span := locate(above, shown)):
        raise RefusedError("its quote is not in the code")
    line = unit.first + shown.count("\n", 0, span.start)
    if not says_something(text, unit.module.lines[line]):
        raise RefusedError("it only repeats the code")
    if any(text.lstrip("# ") in comment.text for comment in unit.comments):
        raise RefusedError("it is there already")
    return draft.commented(line, text)


def _extraction(draft: Draft, asked_of: Unit, lines: str, name: str) -> Draft:
    shown = dedented(asked_of)
    if not (span := locate(lines, shown)):
        raise RefusedError("its lines are not in the code")
    first, last = (asked_of.first + shown.count("\n", 0, at) for at in (span.start, span.end))
    # Since the model saw the unit, it can only have gained comments, docstrings and other names.
    before, now = (_statements(each) for each in (asked_of, draft.unit))
    starts = [new for old, new in zip(before, now, strict=True) if first_line(old) == first]
    ends = [new for old, new in zip(before, now, strict=True) if last_line(old) == last]
    if not (starts and ends):
        raise RefusedError("those lines are not whole statements of one block")
    return draft.rewritten(extract(draft.unit, first_line(starts[0]), last_line(ends[0]), name))


def _statements(unit: Unit) -> list[ast.stmt]:
    found = [each for each in walk(unit.statements) if isinstance(each, ast.stmt)]
    return [
        each
        for each in found
        if not isinstance(getattr(each, "value", None), ast.Constant)
        or not isinstance(each, ast.Expr)
    ]


def _is_constant(unit: Unit, binding: Binding) -> bool:
    """A top-level name in capitals that is set once, to a literal."""
    setters = [unit.module.parents[use.node] for use in binding.uses if use.binds]
    match setters:
        case [ast.Assign(value=value)] if binding.name.isupper() and not binding.scope.parent:
            return not any(isinstance(each, ast.Name | ast.List) for each in ast.walk(value))
    return False
