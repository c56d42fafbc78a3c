"""A critique that goes through the unclear names one by one, each with its own lines in view.

A small model names well only what it has just read, and it reads several times as fast as it
writes. So the lines are put to it again, and it writes nothing but the name.
"""

import json
from dataclasses import replace
from string import ascii_lowercase

from sr_lsp.config.rubric import fill
from sr_lsp.loop.critique import Critique, Finding
from sr_lsp.loop.dialogue import Dialogue, Question
from sr_lsp.loop.replies import BadReplyError, json_object, object_schema
from sr_lsp.loop.task import Naming
from sr_lsp.model.chat import Schema

_ANSWER_TOKENS = 60


def name_schema(unlike: str = "") -> Schema:
    """A small model repeats a refused name, unless it has to begin with another letter."""
    first = ascii_lowercase.replace(unlike[:1], "") if unlike else "a-z"
    return {"type": "string", "pattern": f"^[{first}][a-z0-9_]{{2,39}}$"}


async def with_names(
    critique: Critique, naming: Naming, dialogue: Dialogue, template: str
) -> Critique:
    """The critique, with a name as the fix of each finding for which one passes the guards."""

    async def read(answer: str) -> str:
        return str(json_object(answer, ["to"])["to"])

    for unclear in naming:
        values = {"name": unclear.name, "lines": unclear.lines, "role": unclear.role}
        prompt, name = fill(template, values), ""
        for _ in range(1 + unclear.is_fault):
            schema = object_schema({"to": name_schema(unlike=name)})
            question = Question("critique", prompt, schema, _ANSWER_TOKENS, prompt, is_terse=True)
            try:
                name = await dialogue.ask(question, read)
            except BadReplyError:
                break
            if naming.takes(unclear, name):
                break
            # Left in view, a poor name is copied, and the reason for refusing it is answered.
            dialogue.forget_last()
    names = naming.taken

    def fixed(finding: Finding) -> Finding:
        name = names.get(finding.name)
        return replace(finding, fix=f"Call it `{name}`.") if name else finding

    edits = json.dumps({"renames": names}) if names else ""
    return replace(critique, findings=tuple(map(fixed, critique.findings)), edits=edits)
