"""The schema in which a model asks for typed edits, and the guards that each edit must pass."""

import ast
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, count
from typing import Any

from sr_lsp.base.finding import Address
from sr_lsp.base.text import apply, stretch
from sr_lsp.loop.quotes import locate
from sr_lsp.loop.replies import TEXT, BadReplyError, json_object, object_schema
from sr_lsp.metrics.comments import says_something
from sr_lsp.model.chat import Schema
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.project.references import reference_to
from sr_lsp.syntax.annotate import definition_named, reworded, stands_alone
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.layout import dedented
from sr_lsp.syntax.module import Comment
from sr_lsp.syntax.rename import callable_name, check_renamable
from sr_lsp.syntax.scopes import Binding
from sr_lsp.syntax.units import Unit
from sr_lsp.tasks.edits.moves import UNNAMED, requested_moves
from sr_lsp.tasks.edits.name_types import wrong_type

EDITS = {
    "renames": ("old", "new"),
    "comments": ("above", "text"),
    "rewordings": ("old", "new"),
    "docstrings": ("of", "text"),
    "moves": ("at", "do"),
    "constants": ("number", "name"),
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
        items = {kind: dict.fromkeys(fields, TEXT) for kind, fields in EDITS.items()}
        items["moves"]["do"] = {"type": "string", "enum": list(UNNAMED)}
        return object_schema(
            {kind: {"type": "array", "items": object_schema(each)} for kind, each in items.items()}
        )

    def apply(self, draft: Draft, answer: str) -> tuple[Draft, list[str]]:
        reply, shown, dropped = json_object(answer, EDITS), draft.unit, []

        def make(edits: Iterable[tuple[str, Callable[[Draft], Draft]]]) -> None:
            nonlocal draft
            for label, edit in edits:
                try:
                    draft = edit(draft)
                except RefusedError as refusal:
                    dropped.append(f"Did not {label}: {refusal}.")

        # Only the last of these changes the code that the others quote.
        make(
            (f"change the comment “{old[:60]}”", partial(_rewording, old=old, new=new))
            for old, new in ([] if self.only else _pairs(reply, "rewordings"))
        )
        make(self._requested(draft, reply))
        if not self.only:
            asked = (_pairs(reply, kind) for kind in ("constants", "moves", "extractions"))
            make(requested_moves(shown, draft.unit, *asked))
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
        pairs = [(item.get(EDITS[kind][0]), item.get(EDITS[kind][1])) for item in given]
    else:
        pairs = [(None, None)]
    if not all(isinstance(part, str) for pair in pairs for part in pair):
        raise BadReplyError(f"does not give each of {kind} its {' and '.join(EDITS[kind])}")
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


def _rewording(draft: Draft, old: str, new: str) -> Draft:
    """It makes a new text, of which the review names each comment that is gone."""
    unit, module = draft.unit, draft.unit.module
    change = reworded(module, _comments_quoted(unit, old), new)
    edited = module.edited(apply(module.text, [change]))
    return draft.followed_by(Unit(edited, stretch(unit.span, [change])))


def _comments_quoted(unit: Unit, quote: str) -> list[Comment]:
    """The lines of one comment that the quote touches. A whole line beats part of one."""
    module, runs = unit.module, list[list[Comment]]()
    for each in unit.comments:
        before = runs[-1][-1] if runs else each
        if before.line + 1 == each.line and all(stands_alone(module, e) for e in (before, each)):
            runs[-1].append(each)
        else:
            runs.append([each])
    found = []
    for run in runs:
        text = "\n".join(each.text.replace("#", " ") for each in run)
        # The code in front of a comment may have been quoted with it.
        spans = (locate(e.replace("#", " "), text) for e in (quote, quote.partition("#")[2]))
        if span := next(filter(None, spans), None):
            lines = run[text.count("\n", 0, span.start) : text.count("\n", 0, span.end) + 1]
            found.append(lines)
    if not found:
        raise RefusedError("no comment says that")
    return min(found, key=lambda lines: sum(len(each.text) for each in lines))


def _is_constant(unit: Unit, binding: Binding) -> bool:
    """A top-level name in capitals that is set once, to a literal."""
    setters = [unit.module.parents[use.node] for use in binding.uses if use.binds]
    match setters:
        case [ast.Assign(value=value)] if binding.name.isupper() and not binding.scope.parent:
            return not any(isinstance(each, ast.Name | ast.List) for each in ast.walk(value))
    return False
