"""A blind A/B by a judge model. A preference counts only if it holds in both orders."""

import contextlib
from collections import Counter
from collections.abc import Sequence

from sr_lsp.evaluate.baselines import prompts_for
from sr_lsp.evaluate.dataset import Problem
from sr_lsp.evaluate.experiment import Row
from sr_lsp.loop.replies import BadReplyError, answer_in, fenced, json_object, object_schema
from sr_lsp.model.chat import Message, Model, Request
from sr_lsp.model.gated import Gated
from sr_lsp.project.gate.gate import Gate

_SCHEMA = object_schema({"better": {"type": "string", "enum": ["A", "B", "neither"]}})


async def preferences(
    judge: Model, problems: Sequence[Problem], rows: Sequence[Row]
) -> dict[str, dict[str, int]]:
    """For each other arm: how often ours wins, loses and ties."""
    originals = {each.id: each.unit.module.text for each in problems}
    ours = {row["id"]: row["code"] for row in rows if row["arm"] == "ours"}
    tallies: dict[str, Counter[str]] = {}
    for row in (each for each in rows if each["arm"] != "ours"):
        mine, theirs = (code or originals[row["id"]] for code in (ours[row["id"]], row["code"]))
        quality, votes = prompts_for(row["task"]).quality, ""
        if mine != theirs:
            votes = await _vote(judge, quality, mine, theirs)
            votes += await _vote(judge, quality, theirs, mine)
        outcome = {"AB": "wins", "BA": "losses"}.get(votes, "ties")
        tallies.setdefault(row["arm"], Counter(wins=0, losses=0, ties=0))[outcome] += 1
    return {arm: dict(tally) for arm, tally in tallies.items()}


async def _vote(judge: Model, quality: str, first: str, second: str) -> str:
    prompt = (
        f"A:\n{fenced(first.strip())}\nB:\n{fenced(second.strip())}\nThese do the same job. Which "
        f'is {quality}? Reply in JSON with "better": "A", "B" or "neither".'
    )
    request = Request([Message("user", prompt)], 30, 0, _SCHEMA)
    reply = await Gated(judge, Gate()).complete(request, lambda _: None)
    with contextlib.suppress(BadReplyError):
        return str(json_object(answer_in(reply.text, prompt), ["better"])["better"])
    return "neither"
