"""The loop by itself: a task whose work is one word, and a model that answers from a list."""

import asyncio
import json
from dataclasses import replace

import pytest

from sr_lsp.base.errors import ModelError, UnusableRepliesError
from sr_lsp.config.rubric import Aspect, Profile, Rubric, Stop
from sr_lsp.loop import algorithm
from sr_lsp.loop.budget import Budget
from sr_lsp.loop.dialogue import Dialogue
from sr_lsp.loop.history import Accepted, History, Rejected
from sr_lsp.loop.policy import Policy
from sr_lsp.loop.prompts import Prompts
from sr_lsp.loop.steps import Steps
from sr_lsp.loop.task import Candidate, RejectedError, Task
from sr_lsp.model.chat import Reply

PROFILE = Profile("Judge.", "$code", ("rewrite",), "$instruction", rewrite="$rejection\n$work")
RUBRIC = Rubric(1, "words", {"charm": Aspect("Is it charming?")}, {"capable": PROFILE})


class Words(Task):
    async def original(self, reply=""):
        return Candidate("plain", "plain", {}, (), "")

    async def revise(self, current, way, reply):
        candidate = Candidate(reply, reply, {}, (), "", passed_checks=reply != "unchecked")
        if reply.startswith("wrong"):
            raise RejectedError("It is wrong.", candidate=candidate)
        return candidate

    async def confirmed(self, candidate):
        if candidate.text == "lucky":
            raise RejectedError("It was luck.", candidate=candidate)
        return candidate


class Listed:
    name, context_tokens = "listed", 10_000

    def __init__(self, replies):
        self.replies, self.prompts = list(replies), []

    async def complete(self, request, on_text):
        self.prompts.append(request.messages[-1].content)
        if isinstance(reply := self.replies.pop(0), Exception):
            raise reply
        return Reply(reply, True, 10, 1)


def score(charm, verdict="REVISE"):
    return json.dumps({"scores": {"charm": charm}, "verdict": verdict})


def looped(*replies, **limits):
    async def loop():
        rubric, task, history = replace(RUBRIC, stop=Stop(**limits)), Words(), History()
        dialogue, policy = (
            Dialogue(model, PROFILE, "", lambda *_: None),
            Policy(task, rubric, PROFILE),
        )
        steps = Steps(task, dialogue, Prompts(task, rubric, PROFILE), policy)
        history.put(await steps.original())
        budget = Budget(rubric.stop, lambda: dialogue.usage)
        return await algorithm.run(history, steps, policy, budget), history.iterations

    model = Listed(replies)
    outcome, iterations = asyncio.run(loop())
    assert not model.replies
    return outcome, iterations, model.prompts


@pytest.mark.parametrize(
    ("replies", "limits", "best", "reason"),
    [
        ([score(4, "PASS")], {}, "plain", "pass"),
        ([score(1), "fine", score(5)], {}, "fine", "threshold"),
        ([score(1), "fine", score(4), "worse", score(2)], {}, "fine", "no-improvement"),
        ([score(1), "plain"], {}, "plain", "repeated-candidate"),
        ([score(1), "wrong", "wrong"], {}, "plain", "repeated-candidate"),
        ([score(1), "fine", score(3)], {"max_iterations": 1}, "fine", "max-iterations"),
        ([score(1), "fine", score(3), "", ""], {"max_iterations": 2}, "fine", "max-iterations"),
        ([score(1), "fine", score(3)], {"max_tokens": 30}, "fine", "token-budget"),
        ([score(1), "fine", score(3), ModelError("down")], {}, "fine", "model-error"),
        ([score(1), "fine", score(3), "unchecked", score(5)], {}, "unchecked", "threshold"),
        ([score(1), "fine", score(3), "lucky", score(5)], {}, "fine", "threshold"),
    ],
)
def test_it_returns_the_best_and_says_why_it_stopped(replies, limits, best, reason):
    outcome, _, _ = looped(*replies, **limits)
    assert (outcome.best.candidate.text, outcome.reason) == (best, reason)


def test_a_rejection_goes_back_to_the_model_and_the_critique_still_stands():
    _, iterations, prompts = looped(score(1), "wrong", "fine", score(5))
    assert list(map(type, iterations)) == [Accepted, Rejected, Accepted]
    assert prompts[2].startswith("It is wrong.")


def test_a_failure_before_any_gain_is_raised():
    with pytest.raises(ModelError, match="down"):
        looped(score(1), ModelError("down"))
    with pytest.raises(UnusableRepliesError):
        looped(*["no"] * 4, max_iterations=1)
