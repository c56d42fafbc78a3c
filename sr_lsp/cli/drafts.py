"""Each draft of a text, and what was said of it."""

import textwrap
from collections.abc import Iterator

from sr_lsp.engine.schema import IterationJson
from sr_lsp.report.wording import critique_of, problem_of


def lines_about(iteration: IterationJson) -> Iterator[tuple[str, str]]:
    """Each with its style. An iteration is told once when it is made, and again with its scores."""
    number = iteration["number"]
    if iteration["scores"]:
        yield f"  {critique_of(iteration)}", "none"
        for each in iteration["findings"]:
            if not each["measured"]:  # Those were shown with the draft.
                yield f"  - {each['aspect']}, “{each['quote']}”: {problem_of(each)}", "none"
        return
    yield f"\nIteration {number}{'' if number else ', the first draft'}", "bold"
    if text := iteration.get("text"):
        yield textwrap.indent(text, "  | ", lambda _: True), "none"
    if iteration["measured"]:
        yield f"  {iteration['measured']}", "dim"
    if refused := " ".join(iteration["refused"]):
        yield f"  {'Refused. ' if iteration['score'] is None else ''}{refused}", "yellow"
