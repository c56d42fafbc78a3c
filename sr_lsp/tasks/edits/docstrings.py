"""Docstrings from slots. The model writes the sentences; the code decides which there are."""

from collections.abc import Sequence

from sr_lsp.loop.replies import TEXT, BadReplyError, json_object, object_schema
from sr_lsp.metrics.contract import Contract, contracts
from sr_lsp.model.chat import Schema
from sr_lsp.syntax.annotate import WIDTH
from sr_lsp.syntax.docstrings import Entry, composed
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.scopes import Binding
from sr_lsp.syntax.units import qualified_name


class DocstringEdits:
    def schema(self, draft: Draft, unclear: Sequence[Binding], wants_words: bool) -> Schema | None:
        functions = {
            qualified_name(draft.unit.module, each.function): object_schema(slots)
            for each in contracts(draft.unit)
            if (slots := self.slots(each)) is not None
        }
        return object_schema({"docstrings": object_schema(functions)}) if functions else None

    def slots(self, contract: Contract) -> dict[str, Schema] | None:
        """The sentences to ask for. None leaves the function alone."""
        return dict.fromkeys(("summary", *contract.needed), TEXT)

    def sentence(self, module: Module, written: str) -> str:
        return " ".join(written.split())

    def apply(self, draft: Draft, answer: str) -> tuple[Draft, list[str]]:
        given, unit, dropped = json_object(answer, ["docstrings"])["docstrings"], draft.unit, []
        if not (isinstance(given, dict) and all(isinstance(e, dict) for e in given.values())):
            raise BadReplyError("does not give an object of sentences for each function")
        for contract in contracts(unit):
            name = qualified_name(unit.module, contract.function)
            if (said := given.get(name, given.get(contract.function.name))) is None:
                continue
            try:
                said = {
                    k: self.sentence(unit.module, e) for k, e in said.items() if isinstance(e, str)
                }
                draft = draft.documented(name, _text(contract, said))
            except RefusedError as refusal:
                dropped.append(f"Did not document `{name}`: {refusal}.")
        return draft, dropped

    def can_rename(self, draft: Draft, binding: Binding) -> bool:
        return False


def _text(contract: Contract, said: dict[str, str]) -> str:
    if unsaid := [slot for slot in contract.missing if not said.get(slot)]:
        raise RefusedError(f"it leaves out {', '.join(unsaid)}")
    entries = {}
    for slot, annotation in contract.needed.items():
        old = contract.written.get(slot, Entry("", annotation if contract.style == "NumPy" else ""))
        if words := said.get(slot) or old.words:
            entries[slot] = Entry(words, old.type)
    kept = contract.written.keys() - entries.keys() - set(contract.untrue)
    entries |= {slot: entry for slot, entry in contract.written.items() if slot in kept}
    width = WIDTH - contract.function.body[0].col_offset - len('"""')
    return composed(contract.docstring, said.get("summary", ""), entries, contract.style, width)
