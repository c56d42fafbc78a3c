"""What the model is asked at each stage, from the profile's templates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic

from sr_lsp.config.rubric import Lesson, Profile, Rubric, Turn, Way, fill
from sr_lsp.loop.critique import critique_schema
from sr_lsp.loop.history import Accepted, Iteration, Rejected
from sr_lsp.loop.quotes import functions_sharing_lines
from sr_lsp.loop.replies import fenced
from sr_lsp.loop.task import INPUT_TOKENS, Candidate, D, Question, Task
from sr_lsp.model.chat import estimate_tokens

_MOST_LESSONS = 3
_BUG_TOKENS = 800
_AS_WRITTEN = "Your last version, above."


@dataclass(frozen=True)
class Prompts(Generic[D]):
    task: Task[D]
    rubric: Rubric
    profile: Profile
    candidates: int = 1
    """How many rewrites each iteration asks for, side by side."""
    said: Callable[[], Sequence[Turn]] = tuple
    """The exchanges that the model is sure to have in view, and so need not be shown again."""
    reviews: bool = False
    """Whether a revision gets the profile's `review`, whose reply may hold the next one."""

    def system(self) -> str:
        aspects = "\n".join(
            f"- {name} (1 to {each.scale}): {each.question}"
            for name, each in self.rubric.aspects.items()
        )
        return fill(self.profile.system, {"aspects": aspects, "task": self.rubric.task})

    def critique(self, candidate: Candidate[D], *, is_a_revision: bool = False) -> Question:
        is_in_view = self._is_last_reply(candidate)
        values = {
            "context": self._context(),
            "code": _AS_WRITTEN if is_in_view else self._shown(candidate),
            "measurements": candidate.report,
            "dropped": "; ".join(candidate.dropped),
            "doubt": candidate.doubt,
        }
        is_a_review = is_a_revision and self.reviews and bool(self.profile.review)
        template = self.profile.review if is_a_review else self.profile.feedback
        most = self.profile.max_findings
        room = 170 + 10 * len(self.rubric.aspects) + 150 * most + 30 * len(candidate.findings)
        room += _BUG_TOKENS if '"bugs"' in template else 0
        room += self._room_for(candidate) if is_a_review else 0
        code = "" if self.profile.guided else candidate.text
        prompt = fill(template, values)
        schema = critique_schema(self.rubric, most, code, asked=template)
        if functions_sharing_lines(code):
            prompt = f'{prompt.rstrip()}\nEach finding also names the "function" that it is in.'
        return Question("critique", prompt, schema, room, candidate.text, shows_work=not is_in_view)

    def revision(
        self, parent: Accepted[D], last: Iteration[D], way: Way, advice: str = ""
    ) -> Question:
        current, helps = parent.candidate, self.task.advice(parent.candidate)
        has_failed = isinstance(last, Rejected)
        went_back = last is not parent and not has_failed
        dropped = () if parent.critique else (*current.dropped, current.objection)
        reasons = last.reasons if isinstance(last, Rejected) else dropped
        doubt = current.doubt if way == "rewrite" and not current.objection else ""
        values = {
            "rejection": " ".join([*reasons, doubt]).strip(),
            "code": self._shown(current) if went_back else "",
            "context": self._context(),
            "work": self._shown(current),
            "piece": helps.piece,
            "place": next((each.quote for each in current.findings), ""),
            "lessons": _as_text(helps.lessons),
            "advice": advice or ("" if self.profile.guided else _weakest_first(parent)),
        }
        return Question(
            way,
            fill(self.template(last, way), values),
            self.task.edit_schema(current) if way == "edits" else None,
            max_tokens=self._room_for(current),
            subject=current.text,
            shows_work=went_back,
            replies=self.candidates if way == "rewrite" else 1,
            least_temperature=self.profile.retry_temperature if has_failed else 0,
        )

    def template(self, last: Iteration[D], way: Way) -> str:
        """REFINE, or INIT for the first rewrite of a rubric that has a prompt for it."""
        if way == "edits":
            return self.profile.edits
        is_first = last.attempt.number == 0
        return self.profile.init if is_first and self.profile.init else self.profile.rewrite

    def instructed(self, current: Candidate[D], instruction: str, rejection: str) -> Question:
        values = {
            "context": self._context(),
            "work": self._shown(current),
            "rejection": rejection,
            "instruction": instruction,
        }
        return Question(
            "rewrite",
            fill(self.profile.instructed, values),
            None,
            max_tokens=self._room_for(current),
            subject=current.text,
            shows_work=True,
            least_temperature=self.profile.retry_temperature if rejection else 0,
        )

    def inputs(self, candidate: Candidate[D], unreached: str, request: str) -> Question:
        lead = fill(self.profile.inputs, {"reason": unreached}).rstrip()
        return Question("inputs", f"{lead}\n{request}", None, INPUT_TOKENS, candidate.text)

    def _context(self) -> str:
        context = self.task.context
        return "" if any(context in turn.user for turn in self.said()) else context

    def _is_last_reply(self, candidate: Candidate[D]) -> bool:
        written = {e.strip() for turn in self.said()[-1:] for e in turn.assistant.split("\n")}
        return written >= {each.strip() for each in candidate.text.split("\n")} - {""}

    def _room_for(self, candidate: Candidate[D]) -> int:
        """A strong model's helpers and docstrings may make short code much longer."""
        is_bold = self.rubric.kind == "python" and not self.profile.guided
        return (1200 if is_bold else 400) + 2 * estimate_tokens(candidate.text)

    def _shown(self, candidate: Candidate[D]) -> str:
        return fenced(candidate.text, self.rubric.fence)


def _as_text(lessons: Sequence[Lesson]) -> str:
    return "\n".join(
        f"{each.advice} For example,\n"
        f"{fenced(each.slow.strip())}\nbecomes\n{fenced(each.fast.strip())}"
        for each in lessons[:_MOST_LESSONS]
    )


def _weakest_first(iteration: Accepted[D]) -> str:
    """The aspects in which the critique found fault."""
    if not (critique := iteration.critique):
        return ""
    faulted = dict.fromkeys(each.aspect for each in critique.findings)
    ranked = sorted(faulted, key=lambda each: critique.scores[each] / critique.scales[each])
    return ", ".join(ranked)
