"""The schema in which a model asks for typed edits, and the guards that each edit must pass."""

import ast
import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from sr_lsp.loop.critique import locate
from sr_lsp.loop.naming import name_schema
from sr_lsp.loop.replies import BadReplyError, json_object, object_schema
from sr_lsp.metrics.comments import says_something
from sr_lsp.metrics.measures import unexplained
from sr_lsp.model.chat import Schema
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.syntax.annotate import definition_named
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.extract import extract
from sr_lsp.syntax.layout import dedented
from sr_lsp.syntax.module import first_line, last_line, walk
from sr_lsp.syntax.rename import callable_name, check_renamable
from sr_lsp.syntax.scopes import Binding
from sr_lsp.syntax.units import Unit, qualified_name
from sr_lsp.tasks.edits.name_types import wrong_type
from sr_lsp.tasks.guided.name_guards import tightened, vetted_name
from sr_lsp.tasks.guided.sentences import SENTENCE_SCHEMA, vetted

_FIELDS = {
    "renames": ("old", "new"),
    "comments": ("above", "text"),
    "docstrings": ("of", "text"),
    "extractions": ("lines", "name"),
}
_TEXT: Schema = {"type": "string"}


def variable_keys(unit: Unit) -> dict[Binding, str]:
    """What a model calls each binding: its name, or `function.name` if an outer one has that."""
    keys: dict[Binding, str] = {}
    for binding in sorted(unit.bindings, key=lambda each: len(each.scope.path)):
        key = binding.name
        if key in keys.values() and binding.scope.path:
            key = f"{binding.scope.path[-1].strip('<>')}.{key}"
        while key in keys.values():
            key += "'"
        keys[binding] = key
    return keys


@dataclass(frozen=True)
class TypedEdits:
    guided: bool
    script: bool
    neighbours: Neighbours

    def schema(self, unit: Unit, unclear: list[str], wants_words: bool) -> Schema | None:
        if not self.guided:
            return object_schema(
                {
                    kind: {"type": "array", "items": object_schema(dict.fromkeys(fields, _TEXT))}
                    for kind, fields in _FIELDS.items()
                }
            )
        # Names come first and alone: a description written with them in view is more often right.
        if unclear:
            return object_schema({"renames": object_schema(dict.fromkeys(unclear, name_schema()))})
        # In a script, with no names or callers to go by, a small model's sentence is mostly wrong.
        wanting = unexplained(unit) if wants_words and not self.script else []
        functions = [qualified_name(unit.module, each) for each in wanting]
        docstrings = object_schema(dict.fromkeys(functions, SENTENCE_SCHEMA))
        return object_schema({"docstrings": docstrings}) if functions else None

    def apply(self, draft: Draft, answer: str) -> tuple[Draft, list[str]]:
        """The draft with every edit that passes, and the reason for each that does not."""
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
        return True

    def _requested(
        self, asked_of: Draft, reply: dict[str, Any]
    ) -> Iterator[tuple[str, Callable[[Draft], Draft]]]:
        # Comments go first, while the lines that they quote are as the model saw them.
        # Extractions go last, since they make a new text.
        for above, text in _pairs(reply, "comments"):
            yield f"add the comment “{text[:60]}”", partial(_comment, above=above, text=text)
        for name, text in _pairs(reply, "docstrings"):
            yield f"document `{name}`", partial(self._document, name=name, text=text)
        keys = {key: binding for binding, key in variable_keys(asked_of.unit).items()}
        for old, new in _pairs(reply, "renames"):
            binding = keys.get(old) or keys.get(old.rpartition(".")[2])
            if not binding or binding.name != new:
                in_base = binding and asked_of.in_base(binding)
                yield f"rename `{old}` to `{new}`", partial(self.rename, in_base=in_base, new=new)
        for lines, name in _pairs(reply, "extractions")[:1]:
            yield (
                f"extract `{name}`",
                partial(_extraction, asked_of=asked_of.unit, lines=lines, name=name),
            )

    def rename(self, draft: Draft, in_base: Binding | None, new: str) -> Draft:
        if in_base is None:
            raise RefusedError("the selection defines no such name")
        binding = draft.in_unit(in_base)
        if self.guided and tightened(new) != new:
            with contextlib.suppress(RefusedError):
                return self.rename(draft, in_base, tightened(new))
        if self.guided:
            new = vetted_name(draft.unit.module, binding, new)
        if _is_constant(draft.unit, binding):
            new = new.upper()
        if reason := wrong_type(draft.unit.module, binding, new):
            raise RefusedError(reason)
        return draft.renamed(binding, new, interface=self._is_interface(draft, binding))

    def _document(self, draft: Draft, name: str, text: str) -> Draft:
        module, definition = draft.unit.module, definition_named(draft.unit, name)
        if self.guided:
            text = vetted(module, text)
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
        elif scope.kind == "module" and not self.script:
            user = self.neighbours.user_of_global(binding.name)
        else:
            return False
        if user:
            raise RefusedError(f"{user.name} may use the old name")
        return True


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
