"""What the model is asked at each stage, from the profile's templates."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Generic

from sr_lsp.config.rubric import Profile, Rubric, Turn, Way, fill
from sr_lsp.loop.critique import critique_schema
from sr_lsp.loop.dialogue import Question
from sr_lsp.loop.lessons import as_text, demonstrated
from sr_lsp.loop.ranking import Iteration
from sr_lsp.loop.replies import fenced
from sr_lsp.loop.task import Candidate, D, Task
from sr_lsp.model.chat import estimate_tokens

_FIRST_DRAFT_TOKENS = 1500


@dataclass(frozen=True)
class Questions(Generic[D]):
    task: Task[D]
    rubric: Rubric
    profile: Profile
    candidates: int
    """How many rewrites each iteration asks for, side by side."""

    def first_draft(self, example: Turn | None) -> Question:
        """INIT, for a text."""
        prompt = fill(self.profile.init, defaultdict(str, context=self.task.context))
        room = _FIRST_DRAFT_TOKENS + 2 * estimate_tokens(self.task.context)
        return Question("draft", prompt, None, room, "", demonstration=example)

    def critique(self, candidate: Candidate[D]) -> Question:
        values = {
            "context": self.task.context,
            "code": fenced(candidate.text, self.rubric.fence),
            "measurements": candidate.report,
            "dropped": "; ".join(candidate.dropped),
        }
        schema = critique_schema(self.rubric, self.profile, candidate.faults, candidate.text)
        return Question(
            "critique",
            fill(self.profile.feedback, values),
            schema,
            max_tokens=170
            + 10 * len(self.rubric.aspects)
            + 150 * self.profile.max_findings
            + 30 * len(candidate.faults),
            subject=candidate.text,
            shows_work=True,
            is_terse="summary" not in schema["properties"],
        )

    def revision(self, parent: Iteration[D], last: Iteration[D], way: Way) -> Question:
        """REFINE, or INIT for the first rewrite of a rubric that has a prompt for it."""
        current, profile = parent.candidate, self.profile
        assert current
        is_init = (
            way == "rewrite" and profile.init and not last.number and self.rubric.kind == "python"
        )
        template = profile.init if is_init else profile.edits if way == "edits" else profile.rewrite
        went_back = last is not parent and last.candidate is not None
        advice, demonstration = "", None
        if profile.starts_afresh and current.lessons:
            attempt = last.number - parent.number
            advice, demonstration = demonstrated(
                current.lessons, parent.critique, attempt, template
            )
        values = {
            "rejection": " ".join(last.failure or (() if parent.critique else current.dropped)),
            "code": fenced(current.text, self.rubric.fence) if went_back else "",
            "context": self.task.context,
            "work": fenced(current.text, self.rubric.fence),
            "piece": current.piece,
            "place": next((each.quote for each in current.faults), ""),
            "lessons": as_text(current.lessons),
            "advice": advice,
        }
        return Question(
            way,
            fill(template, values),
            self.task.edit_schema(current) if way == "edits" else None,
            max_tokens=_room_for(current),
            subject=current.text,
            shows_work=went_back,
            replies=self.candidates if way == "rewrite" else 1,
            least_temperature=profile.retry_temperature * bool(last.failure),
            demonstration=demonstration,
        )

    def instructed(self, current: Candidate[D], instruction: str, rejection: str) -> Question:
        values = {
            "context": self.task.context,
            "work": fenced(current.text, self.rubric.fence),
            "rejection": rejection,
            "instruction": instruction,
        }
        return Question(
            "rewrite",
            fill(self.profile.instructed, values),
            None,
            max_tokens=_room_for(current),
            subject=current.text,
            shows_work=True,
            least_temperature=self.profile.retry_temperature * bool(rejection),
        )

    def inputs(self, candidate: Candidate[D]) -> Question:
        prompt = fill(self.profile.inputs, {"reason": candidate.needs_examples})
        return Question("inputs", prompt, None, 600, candidate.text)


def _room_for(candidate: Candidate[D]) -> int:
    return 400 + 2 * estimate_tokens(candidate.text)
