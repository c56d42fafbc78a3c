"""Find the answer in a reply, among the prose, fences and reasoning that models put round it."""

import json
import re
from collections.abc import Iterable
from typing import Any

from sr_lsp.base.text import unix_newlines
from sr_lsp.model.chat import Schema

_FENCE = re.compile(r"([ \t]*)(`{3,}|~{3,})[ \t]*([\w+-]*)[ \t]*")
TEXT: Schema = {"type": "string"}
_MOST_FENCES = 12
_THINKING = re.compile(r"\A\s*<(think|thinking|reasoning)>.*?(?:</\1>|\Z)", re.DOTALL)
_UNOPENED_THINKING = re.compile(r"\A.*?</think>[ \t]*(?:\n|\Z|(?=\{|```))", re.DOTALL)


class BadReplyError(Exception):
    """A reply cannot be used. The message completes "Your reply ..."."""


def answer_in(reply: str, subject: str) -> str:
    """The reply without its reasoning. `subject` is the text that the model was working on."""
    reply = unix_newlines(reply)
    answer, found = _THINKING.subn("", reply)
    # Some chat templates open the block themselves. A tag that the subject holds is no such end.
    if not found and reply.count("</think>") > subject.count("</think>"):
        answer = _UNOPENED_THINKING.sub("", reply)
    if not answer.strip():
        raise BadReplyError("holds no answer")
    return answer


def json_object(answer: str, keys: Iterable[str]) -> dict[str, Any]:
    """The first JSON object in the answer that has any of the keys."""
    wanted, decoder = set(keys), json.JSONDecoder(strict=False)
    for opening in list(re.finditer(r'\{\s*"', answer))[:50]:
        try:
            value, _ = decoder.raw_decode(answer, opening.start())
        except (ValueError, RecursionError):
            continue
        if wanted & value.keys():
            return dict(value)
    raise BadReplyError(f"is not a JSON object with the keys {', '.join(sorted(wanted))}")


def code_blocks(answer: str) -> list[str]:
    """What may be the code: each fenced block, or the whole answer if it has none.

    A fence inside a string looks like the block's end, so each later fence gives a longer
    reading of the block too. The caller takes the first reading that parses.
    """
    lines = answer.split("\n")
    fences = [(at, match) for at, line in enumerate(lines) if (match := _FENCE.fullmatch(line))]
    del fences[_MOST_FENCES:]
    blocks = [
        "\n".join(line.removeprefix(opening[1]) for line in lines[start + 1 : end])
        for index, (start, opening) in enumerate(fences)
        for end, closing in fences[index + 1 :]
        if closing[2].startswith(opening[2]) and not closing[3] and closing[1] == opening[1]
    ]
    unclosed = ["\n".join(lines[fences[0][0] + 1 :])] if len(fences) == 1 else []
    return [answer, *blocks, *unclosed]


def fenced(text: str, language: str = "python") -> str:
    """Text as a code block that nothing inside it can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`{3,}", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def object_schema(properties: dict[str, Schema]) -> Schema:
    """Every key required and no other allowed, which is the form that OpenAI insists on."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
