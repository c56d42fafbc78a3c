"""What each hunk is called, and which finding it answers."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from sr_lsp.base.finding import Finding
from sr_lsp.config.rubric import Rubric
from sr_lsp.metrics.measures import measure
from sr_lsp.metrics.names import is_meaningful
from sr_lsp.proposal.align import Change
from sr_lsp.proposal.hunk import Kind
from sr_lsp.proposal.needs import Group, Needs, functions_in, kind_of
from sr_lsp.proposal.weave import Line, Weave
from sr_lsp.syntax.edits import Rename
from sr_lsp.syntax.layout import dedented
from sr_lsp.syntax.module import Definition, walk
from sr_lsp.syntax.units import Unit, qualified_name


@dataclass(frozen=True)
class Motives:
    """What was said in a run. A version goes by its file's text, without interface changes."""

    rubric: Rubric
    findings: Mapping[str, Sequence[Finding]] = field(default_factory=dict)
    """About each version."""
    instructions: Mapping[str, str] = field(default_factory=dict)
    """The user's words that led to each version."""


@dataclass(frozen=True)
class Reasons:
    weave: Weave
    needs: Needs
    versions: Sequence[Unit]
    motives: Motives

    def title(self, group: Group) -> str:
        kind = kind_of(group)
        if kind is Kind.RENAME:
            return str(_rename_in(group))
        changes = self._changes(group, kind)
        first, last, functions = changes[0], changes[-1], _listed(functions_in(group))
        match kind:
            case Kind.LAYOUT:
                return "change blank lines and wrapping"
            case Kind.COMMENT:
                return self._comment_title(first, last)
            case Kind.DOCSTRING:
                return f"set the docstring of `{self._spelled(_owner_of(last))}`"
            case Kind.HELPER:
                return f"add {functions or _listed(sorted(last.defines))}"
        if functions:
            return f"extract {functions}"
        if len(self.needs.groups(Kind.REWRITE)) == 1:
            return f"rewrite {self.versions[0].name}"
        lines = (e.strip() for e in (first.old.text + first.new.text).splitlines())
        quote = next((each for each in lines if each and not each.startswith("#")), "")
        return f"rewrite at `{self.weave.spelled(quote)[:40]}`"

    def why(self, group: Group) -> str:
        kind = kind_of(group)
        if asked := self._instruction(group, kind):
            return f"You asked: {asked}"
        if kind is Kind.RENAME:
            answered = self._about_name(_rename_in(group))
        else:
            answered = (each.message for each in self._about_lines(group, kind))
        if message := next(answered, None):
            return message
        if kind is Kind.HELPER and (users := self.needs.users(group)):
            return f"It is used by: {'; '.join(map(self.title, users))}."
        closure = self.needs.closure(group)
        gain = kind.is_code and _gain(self.weave.unit(closure - group), self.weave.unit(closure))
        return gain or f"The model's own change, for {self.motives.rubric.name}."

    def place(self, group: Group) -> tuple[int, int, int]:
        """Its line in the original, and then its order among the hunks on that line.

        An extraction stands where its code came from.
        """
        kind, original = kind_of(group), self.versions[0]
        rank = list(Kind).index(kind)
        if kind is Kind.RENAME:
            binding = original.module.scopes.find(_rename_in(group).address)
            assert binding
            return binding.definition.line, rank, binding.definition.node.col_offset
        change = self._changes(group, kind)[0]
        view = self.weave.views[self.weave.step_of(change)]
        return view[change.old.lines.start].origin, rank, change.new.lines.start

    @cached_property
    def _findings(self) -> list[tuple[Line, Finding]]:
        """The critic's come before the measured ones, which say less."""
        placed = [
            (view[lines.start + dedented(unit).count("\n", 0, each.span.start)], each)
            for unit, view, lines in zip(
                self.versions, self.weave.views, self.weave.units, strict=True
            )
            for each in self.motives.findings.get(unit.module.text, ())
            if each.quote
        ]
        return sorted(placed, key=lambda pair: pair[1].measured)

    def _about_name(self, rename: Rename) -> Iterator[str]:
        """What the critic said when it asked for the new name, or else of the old one."""
        old = rename.address[1]
        binding = self.versions[0].module.scopes.find(rename.address)
        lines = {use.line for use in binding.uses} if binding else set()
        # Another function may have a variable of the same name.
        about = [
            each
            for line, each in self._findings
            if self._answers(each, Kind.RENAME) and not each.measured
            if line.origin in lines or old not in _words(each.quote)
        ]
        said = [(each.message, _words(each.quote), _words(each.message)) for each in about]
        yield from (e for e, quoted, words in said if rename.new in words and old in quoted | words)
        yield from (each.message for each in about if each.is_about(old))
        yield from (each.message for _, each in self._findings if each.variable == rename.address)
        if is_meaningful(rename.new) and not is_meaningful(old):
            yield f"`{old}` does not say what it holds."

    def _about_lines(self, group: Group, kind: Kind) -> Iterator[Finding]:
        about = [(line, each) for line, each in self._findings if self._answers(each, kind)]
        helpers = set(functions_in(group))
        yield from (each for _, each in about if helpers & _words(each.message))
        if kind is not Kind.HELPER:
            lines = {
                line for each in self._changes(group, kind) for line in self.weave.lines_of(each)
            }
            yield from (each for line, each in about if line in lines)

    def _answers(self, finding: Finding, kind: Kind) -> bool:
        """Whether a hunk of that kind can put right a finding of that aspect."""
        aspect = self.motives.rubric.aspects[finding.aspect]
        if "meaningful-names" in aspect.measures:
            return kind is Kind.RENAME
        if aspect.measures.keys() & {"comments", "comments-per-line", "docstring"}:
            return kind in (Kind.COMMENT, Kind.DOCSTRING)
        return kind.is_code if aspect.way == "rewrite" else kind is not Kind.LAYOUT

    def _instruction(self, group: Group, kind: Kind) -> str:
        """The user's words, if the version that last changed this hunk followed them."""
        if kind is Kind.RENAME:
            new = _rename_in(group).new
            having = (e for e in self.versions[1:] if new in {each.name for each in e.bindings})
            version = next(having, self.versions[0])
        else:
            version = self.versions[1 + self.weave.step_of(self._changes(group, kind)[-1])]
        return self.motives.instructions.get(version.module.text, "")

    def _changes(self, group: Group, kind: Kind) -> list[Change]:
        return [e for step in self.weave.steps for e in step if e in group and e.kind is kind]

    def _comment_title(self, first: Change, last: Change) -> str:
        old, new = (
            self._spelled(" ".join(each.lstrip("# ") for each in comments))
            for comments in (first.old.comments, last.new.comments)
        )
        if not last.new.comments:
            return f"remove the comment “{old}”"
        if not first.old.comments:
            return f"add the comment “{new}”"
        return f"reword the comment “{old}” to “{new}”"

    def _spelled(self, text: str) -> str:
        return self.weave.spelled(text, self.weave.atoms)


def _rename_in(group: Group) -> Rename:
    return next(each for each in group if isinstance(each, Rename))


def _owner_of(docstring: Change) -> str:
    module, lines = docstring.new.module, docstring.new.lines
    owners = (e for e in walk(module.tree.body) if isinstance(e, Definition))
    owner = next((each for each in owners if each.body[0].lineno - 1 in lines), None)
    return qualified_name(module, owner) if owner else "<module>"


def _gain(before: Unit, after: Unit) -> str:
    old, new = measure(before), measure(after)
    figures = [
        ("nesting", old.nesting, new.nesting),
        ("complexity", old.complexity, new.complexity),
        ("the number of lines", len(before.lines), len(after.lines)),
    ]
    lowered = [f"{name} from {was} to {now}" for name, was, now in figures if now < was]
    return f"It lowers {' and '.join(lowered[:2])}." if lowered else ""


def _listed(names: Sequence[str]) -> str:
    return ", ".join(f"`{each}`" for each in names)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))
