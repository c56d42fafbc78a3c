"""Docstrings from slots. The model writes the sentences; the code decides which there are."""

from dataclasses import dataclass
from typing import Any

from sr_lsp.loop.replies import BadReplyError, json_object, object_schema
from sr_lsp.metrics.contract import Contract, contracts
from sr_lsp.model.chat import Schema
from sr_lsp.syntax.annotate import WIDTH
from sr_lsp.syntax.docstrings import Entry, composed
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.scopes import Binding
from sr_lsp.syntax.units import Unit, qualified_name
from sr_lsp.tasks.guided.sentences import SENTENCE_SCHEMA, vetted


@dataclass(frozen=True)
class DocstringEdits:
    guided: bool

    def schema(self, unit: Unit, unclear: list[str], wants_words: bool) -> Schema | None:
        """A small model only fills gaps: what the author wrote is likelier right than its words."""
        functions = {
            qualified_name(unit.module, each.function): object_schema(
                dict.fromkeys(each.missing, SENTENCE_SCHEMA)
                if self.guided
                else {slot: {"type": "string"} for slot in ("summary", *each.needed)}
            )
            for each in contracts(unit)
            if each.complaint or not self.guided
        }
        return object_schema({"docstrings": object_schema(functions)}) if functions else None

    def apply(self, draft: Draft, answer: str) -> tuple[Draft, list[str]]:
        given, unit, dropped = json_object(answer, ["docstrings"])["docstrings"], draft.unit, []
        if not (isinstance(given, dict) and all(isinstance(e, dict) for e in given.values())):
            raise BadReplyError("does not give an object of sentences for each function")
        for contract in contracts(unit):
            name = qualified_name(unit.module, contract.function)
            if (said := given.get(name, given.get(contract.function.name))) is None:
                continue
            try:
                draft = draft.documented(name, _text(contract, self._sentences(unit, said)))
            except RefusedError as refusal:
                dropped.append(f"Did not document `{name}`: {refusal}.")
        return draft, dropped

    def can_rename(self, draft: Draft, binding: Binding) -> bool:
        return False

    def _sentences(self, unit: Unit, reply: dict[str, Any]) -> dict[str, str]:
        said = {slot: " ".join(e.split()) for slot, e in reply.items() if isinstance(e, str)}
        return {slot: vetted(unit.module, e) for slot, e in said.items()} if self.guided else said


def _text(contract: Contract, said: dict[str, str]) -> str:
    if unsaid := [slot for slot in contract.missing if not said.get(slot)]:
        raise RefusedError(f"it leaves out {', '.join(unsaid)}")
    entries = {}
    for slot, annotation in contract.needed.items() if contract.style != "prose" else ():
        old = contract.written.get(slot, Entry("", annotation * (contract.style == "NumPy")))
        entries[slot] = Entry(said.get(slot) or old.words, old.type)
    kept = contract.written.keys() - entries.keys() - set(contract.untrue)
    entries |= {slot: entry for slot, entry in contract.written.items() if slot in kept}
    width = WIDTH - contract.function.body[0].col_offset - len('"""')
    return composed(contract.docstring, said.get("summary", ""), entries, contract.style, width)
