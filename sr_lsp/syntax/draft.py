"""A version of a unit, kept as the changes that make it, so that any subset can be replayed."""

import ast
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby

from sr_lsp.base.finding import Address
from sr_lsp.base.text import (
    Replacement,
    Span,
    apply,
    differences,
    differences_around,
    follow,
    stretch,
)
from sr_lsp.project.files import declared_encoding
from sr_lsp.syntax import annotate
from sr_lsp.syntax.additions import completed, new_statements
from sr_lsp.syntax.edits import (
    AddComment,
    Edit,
    RefusedError,
    Rename,
    SetDocstring,
    StaleError,
)
from sr_lsp.syntax.formatter import Formatter
from sr_lsp.syntax.module import Definition, InvalidSyntaxError, Module, first_line
from sr_lsp.syntax.prose import holds_data
from sr_lsp.syntax.rename import rename, renamed_back
from sr_lsp.syntax.rewrite import splice
from sr_lsp.syntax.scopes import Binding
from sr_lsp.syntax.units import Unit, qualified_name


@dataclass(frozen=True)
class Draft:
    original: Unit
    base: Unit
    """The latest rewrite, or the original. It has the original's interface."""
    edits: tuple[Edit, ...] = ()
    """Each is addressed to `base`, and is valid there with or without the others."""
    earlier: tuple[Unit, ...] = ()
    """The versions that lie between the original and `base`."""
    formatter: Formatter | None = None
    """Set once no more edits are to come, since it moves the lines that they go by."""
    _made: dict[Edit, list[Replacement]] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def of(cls, original: Unit) -> "Draft":
        return cls(original, original)

    @property
    def is_rewrite(self) -> bool:
        return self.base is not self.original

    @cached_property
    def unit(self) -> Unit:
        """The unit in the file that this draft makes."""
        unit = self._edited()
        return self.formatter.applied(self.original.module, unit) if self.formatter else unit

    def _edited(self) -> Unit:
        if not self.edits:
            return self.base
        module, replacements = self.base.module, self._replacements
        try:
            edited = module.edited(apply(module.text, replacements))
        except (ValueError, InvalidSyntaxError) as error:
            raise RefusedError("it conflicts with another edit") from error
        return Unit(edited, stretch(self.base.span, replacements))

    @property
    def text(self) -> str:
        return self.unit.module.text

    def keeping(self, edits: Iterable[Edit]) -> "Draft":
        wanted = set(edits)
        return replace(self, edits=tuple(edit for edit in self.edits if edit in wanted))

    @property
    def interface_changes(self) -> list[Rename]:
        """The renames that other code can see."""
        return [each for each in self.edits if isinstance(each, Rename) and each.interface]

    @cached_property
    def behind_the_interface(self) -> "Draft":
        inner = [edit for edit in self.edits if edit not in self.interface_changes]
        return self if len(inner) == len(self.edits) else self.keeping(inner)

    @property
    def versions(self) -> list[Unit]:
        """Each text on the way from the original to this, none with an interface change."""
        units = (self.original, *self.earlier, self.base, self.behind_the_interface.unit)
        return [next(same) for _, same in groupby(units, key=lambda each: each.module.text)]

    def renamed(self, binding: Binding, new: str, *, interface: bool) -> "Draft":
        """Rename a binding of `self.unit`. A second rename of it takes the place of the first."""
        rename(self.unit.module, binding, new)
        edit = Rename(self.in_base(binding).address, new, interface)
        if interface and self.is_rewrite:
            _replacements_for(self.original, edit)
        earlier = [e for e in self.edits if isinstance(e, Rename) and e.address == edit.address]
        return self._with(edit, instead_of=earlier)

    def commented(self, line: int, text: str) -> "Draft":
        """Put a comment above a line of `self.unit`'s file."""
        line = self._line_in_base(first_line(annotate.statement_at(self.unit, line)))
        edit = AddComment(line - self.base.first, text)
        earlier = [e for e in self.edits if isinstance(e, AddComment) and e.line == edit.line]
        return self._with(edit, instead_of=earlier)

    def documented(self, name: str, text: str) -> "Draft":
        definition = annotate.definition_named(self.unit, name)
        if holds_data(self.unit.module, definition):
            raise RefusedError("its docstring is not prose, but data for a program")
        line = self._line_in_base(definition.lineno - 1)
        edit = SetDocstring(annotate.name_at(self.base, line), text)
        earlier = [
            e for e in self.edits if isinstance(e, SetDocstring) and e.definition == edit.definition
        ]
        return self._with(edit, instead_of=earlier)

    def rewritten(self, code: Module) -> "Draft":
        """What an earlier rewrite put outside the unit is this one's to change or to drop."""
        if self.is_rewrite and new_statements(self.original, self.base):
            start = Draft(self.original, self.original, tuple(self.interface_changes)).unit
            return self.followed_by(splice(start, completed(code, self.original, self.base)))
        return self.followed_by(splice(self.unit, code))

    def followed_by(self, base: Unit) -> "Draft":
        """A later text of `unit`. Interface renames are taken out of it, to stay separate."""
        outward = self.interface_changes
        for edit in reversed(outward):
            (path, old), module = edit.address, base.module
            back = renamed_back(module, _binding_at(base, (path, edit.new)), old)
            base = Unit(module.edited(apply(module.text, back)), stretch(base.span, back))
        return Draft(self.original, base, tuple(outward), tuple(self.versions[1:]))._encodable()

    def moved_to(self, module: Module) -> "Draft":
        """Replay this draft on a later text of the file, in which the unit must be as it was."""
        if module.text == self.original.module.text:
            return self
        changes = differences_around(self.original.span, self.original.module.text, module.text)
        original = Unit(module, _followed(self.original.span, changes))
        if _identity(original) != _identity(self.original):
            raise StaleError
        base = self._base_at(original, changes) if self.is_rewrite else original
        return Draft(original, base, self.edits, formatter=self.formatter)._encodable()

    def _base_at(self, place: Unit, changes: list[Replacement]) -> Unit:
        """`base`, in the file that those changes to the original's made."""
        (old, span), (new, new_span) = ((e.module.text, e.span) for e in (self.original, self.base))
        above = [
            Replacement(_followed(each.span, changes), each.text)
            for each in differences(old[: span.start], new[: new_span.start])
            # Another proposal may have brought the same import or helper.
            if not (each.text.strip() and _has_lines(place.module, each.text, place.first))
        ]
        below = [
            Replacement(_followed(each.span.moved(span.end), changes), each.text)
            for each in differences(old[span.end :], new[new_span.end :])
        ]
        start = place.span.start + sum(each.growth for each in above)
        text = apply(place.module.text, [*above, Replacement(place.span, self.base.text), *below])
        return Unit(Module(text, place.module.name), Span(start, start + len(self.base.text)))

    def in_base(self, binding: Binding) -> Binding:
        """The binding of `base` that became this binding of `unit`."""
        return _counterpart(binding, self.unit.module, self.base.module)

    def in_unit(self, binding: Binding) -> Binding:
        """What this binding of `base` has become in `unit`."""
        return _counterpart(binding, self.base.module, self.unit.module)

    def _line_in_base(self, line: int) -> int:
        lines = self.base.module.lines
        wanted = self.unit.module.lines.start(line)
        for candidate in self.base.lines:
            start = lines.start(candidate)
            if stretch(Span(start, start + 1), self._replacements).end > wanted:
                return candidate
        raise RefusedError("that line is outside the selection")

    @cached_property
    def _replacements(self) -> list[Replacement]:
        for edit in self.edits:
            if edit not in self._made:
                self._made[edit] = _replacements_for(self.base, edit)
        # A docstring must come before a comment that is inserted at the same place.
        ordered = sorted(self.edits, key=lambda edit: not isinstance(edit, SetDocstring))
        return [each for edit in ordered for each in self._made[edit]]

    def _with(self, edit: Edit, instead_of: Iterable[Edit]) -> "Draft":
        others = [each for each in self.edits if each not in instead_of]
        return replace(self, edits=(*others, edit))._encodable()

    def _encodable(self) -> "Draft":
        encoding = declared_encoding(self.original.module.text)
        try:
            self.text.encode(encoding)
        except UnicodeEncodeError as error:
            raise RefusedError(f"the file's encoding, {encoding}, cannot hold it") from error
        return self


def _replacements_for(unit: Unit, edit: Edit) -> list[Replacement]:
    match edit:
        case Rename(address=address, new=new):
            return rename(unit.module, _binding_at(unit, address), new)
        case AddComment(line=line, text=text):
            return [annotate.comment(unit, unit.first + line, text)]
        case SetDocstring(definition=name, text=text):
            return [annotate.docstring(unit, name, text)]


def _binding_at(unit: Unit, address: Address) -> Binding:
    binding = unit.module.scopes.find(address)
    if binding is None or binding not in unit.bindings:
        raise RefusedError(f"`{address[1]}` is no longer defined here")
    return binding


def _counterpart(binding: Binding, source: Module, target: Module) -> Binding:
    # Typed edits neither add, remove nor reorder the uses of names.
    return target.scopes.uses[source.scopes.uses.index(binding.uses[0])].binding


def _identity(unit: Unit) -> list[str]:
    """Changes when a line is added at the unit's very edge, or it moves to another class."""
    return [
        ast.dump(each) + (qualified_name(unit.module, each) if isinstance(each, Definition) else "")
        for each in unit.statements
    ]


def _has_lines(module: Module, text: str, above: int) -> bool:
    head, wanted = module.text[: module.lines.start(above)], re.escape(text.strip("\r\n"))
    return bool(re.search(rf"(?m)^{wanted}\r?$", head))


def _followed(span: Span, changes: list[Replacement]) -> Span:
    moved = follow(span, changes)
    if moved is None:
        raise StaleError
    return moved
