"""Put the lessons that fit a candidate before the model, in the form that its profile asks for."""

from collections import defaultdict
from collections.abc import Sequence

from sr_lsp.config.rubric import Lesson, Turn, fill
from sr_lsp.loop.critique import Critique
from sr_lsp.loop.replies import fenced

_MOST_IN_A_PROMPT = 3


def as_text(lessons: Sequence[Lesson]) -> str:
    return "\n".join(
        f"{each.advice} For example,\n{_block(each.slow)}\nbecomes\n{_block(each.fast)}"
        for each in lessons[:_MOST_IN_A_PROMPT]
    )


def demonstrated(
    lessons: Sequence[Lesson], critique: Critique | None, attempt: int, template: str
) -> tuple[str, Turn]:
    """One piece of advice, and an exchange in which a model follows such advice.

    A small model copies an example that is inside its prompt, and imitates one that came before.
    Attempts go round the advice: the best lesson's, the critic's own, and the other lessons'.
    """
    own = [each.fix for each in critique.findings if not each.measured] if critique else []
    ideas = [(each.advice, each) for each in lessons]
    ideas[1:1] = [(fix, lessons[0]) for fix in own[:1]]
    advice, lesson = ideas[attempt % len(ideas)]
    values = defaultdict(str, work=_block(lesson.slow), advice=lesson.advice)
    return advice, Turn(fill(template, values), _block(lesson.fast))


def _block(code: str) -> str:
    return fenced(code.strip())
