"""Questions for a small model, which leave it little room to go wrong."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from sr_lsp.config.rubric import Turn, Way, fill
from sr_lsp.loop.history import Accepted, Iteration
from sr_lsp.loop.prompts import Prompts
from sr_lsp.loop.replies import TEXT, fenced, object_schema
from sr_lsp.loop.task import Candidate, D, Question

_LONGEST_QUOTE, _LINE_TOKENS = 160, 30
_BRIEF = TEXT | {"maxLength": 140}


class GuidedPrompts(Prompts[D]):
    def critique(self, candidate: Candidate[D], *, is_a_revision: bool = False) -> Question:
        question = super().critique(candidate)
        assert question.schema
        keys = question.schema["properties"]
        # Its summary of cryptic code is often a story, which its names would then follow.
        has_names = self.profile.naming and any(each.variable for each in candidate.findings)
        if has_names or self.profile.choosing:
            schema = object_schema({key: keys[key] for key in ("scores", "verdict")})
            return replace(question, schema=schema, is_terse=True)
        if not self.profile.guided:
            return question
        quote = {"enum": list(dict.fromkeys(_quotable(candidate.text)))}
        finding = keys["findings"]["items"]["properties"]
        finding = object_schema(finding | {"quote": quote, "problem": _BRIEF, "fix": _BRIEF})
        keys = keys | {"summary": _BRIEF, "findings": keys["findings"] | {"items": finding}}
        return replace(question, schema=object_schema(keys))

    def revision(
        self, parent: Accepted[D], last: Iteration[D], way: Way, advice: str = ""
    ) -> Question:
        """With one piece of advice, after an exchange in which a model follows such advice.

        It copies an example that is inside its prompt, and imitates one that came before.
        Attempts go round the advice: the best lesson's, the critic's own, and the other lessons'.
        """
        lessons = self.task.advice(parent.candidate).lessons
        if not (self.profile.starts_afresh and lessons):
            return super().revision(parent, last, way)
        own = [each.fix for each in parent.findings if not each.measured]
        ideas = [(each.advice, each) for each in lessons]
        ideas[1:1] = [(fix, lessons[0]) for fix in own[:1]]
        advice, lesson = ideas[(last.attempt.number - parent.number) % len(ideas)]
        values = defaultdict(str, work=fenced(lesson.slow.strip()), advice=lesson.advice)
        shown = Turn(fill(self.template(last, way), values), fenced(lesson.fast.strip()))
        return replace(super().revision(parent, last, way, advice), demonstration=shown)


def for_one_line(stage: str, prompt: str) -> Question:
    """With no JSON around the answer, which would take longer to write than the answer."""
    return Question(stage, prompt, None, _LINE_TOKENS, prompt, is_terse=True, stop="\n")


def with_a_stop(question: Question) -> Question:
    """Where the model has answered, and would go on with what nothing reads."""
    shown = question.demonstration
    if shown and "```" in shown.assistant and "```" not in question.subject:
        return replace(question, stop="\n```\n")  # It explains its code, however it is asked.
    # It pads its JSON with all 22 blanks that llama.cpp's grammar allows.
    return replace(question, stop="\n\n\t") if question.is_terse and question.schema else question


def _quotable(text: str) -> Iterator[str]:
    """Each line, or of a long line the opening of each sentence."""
    for line in filter(None, map(str.strip, text.split("\n"))):
        if len(line) <= _LONGEST_QUOTE:
            yield line
        else:
            yield from (" ".join(each.split()[:8]) for each in re.split(r"(?<=[.!?])\s", line))
