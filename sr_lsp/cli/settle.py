"""From a run's proposals to one new text for each file: written, or as a patch."""

import sys
from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass

from rich.console import Console

from sr_lsp.base.text import apply, unified_diff
from sr_lsp.cli.display import show_hunk
from sr_lsp.cli.targets import Target
from sr_lsp.engine.results import Result
from sr_lsp.project.paths import shown_name
from sr_lsp.proposal.decisions import Decisions
from sr_lsp.proposal.proposal import Hunk
from sr_lsp.syntax.edits import RefusedError, StaleError

_QUESTION = "Apply it? [y]es, [n]o, [a]ll that are proved or tested, [q]uit: "


@dataclass
class Settlement:
    options: Namespace
    say: Callable[[str], None]
    _last_answer: str = ""

    def choose(self, result: Result) -> list[int]:
        """The hunks to take: those that the flags allow, or that the user picks."""
        hunks = result.proposal.hunks if result.proposal else ()
        return [at for at, hunk in enumerate(hunks) if self._takes(result, hunk)]

    async def merged(
        self, target: Target, chosen: list[tuple[Result, list[int]]]
    ) -> tuple[str, list[Result]]:
        """Each proposal was made for the original, and is checked again where it lands."""
        text, applied = target.module.text, []
        reviews = [
            (each, Decisions(each.proposal), hunks) for each, hunks in chosen if each.proposal
        ]
        # An interface change goes last, since it also edits the callers among the other units.
        for interface in (False, True):
            for result, decisions, hunks in reviews:
                offered = decisions.proposal.hunks
                if not (now := [at for at in hunks if offered[at].interface == interface]):
                    continue
                left_out = f"Left out of {target.module.name}::{result.unit.name}"
                try:
                    text = apply(text, await decisions.accept(text, now))
                except StaleError:
                    self.say(f"{left_out}: another proposal changes the same code.")
                except RefusedError as error:
                    self.say(f"{left_out}: {error}")
                else:
                    applied.append(result)
        return text, applied

    def _takes(self, result: Result, hunk: Hunk) -> bool:
        if self.options.interactive and self._last_answer not in ("a", "q"):
            show_hunk(Console(stderr=True, highlight=False), result, hunk)
            self._last_answer = _answer()
            if self._last_answer != "q":
                return self._last_answer != "n"
        if self._last_answer == "q":
            return False
        if self.options.write and (flag := self._flag_needed(result, hunk)):
            self.say(f"Not written without {flag}: {hunk.title}")
            return False
        return True

    def _flag_needed(self, result: Result, hunk: Hunk) -> str | None:
        if result.unmeasured and not self.options.allow_unverified:
            return "--allow-unverified, since its speed is unmeasured"
        if hunk.interface:
            return None if self.options.allow_interface else "--allow-interface"
        allowed = hunk.evidence.verdict.passed or self.options.allow_unverified
        return None if allowed else "--allow-unverified"


def print_patch(target: Target, text: str) -> None:
    """In the file's own bytes, and under the name that git knows, so that the patch applies."""
    source, name = target.source, target.module.name
    if source.path.resolve() != source.path.absolute():
        name = shown_name(source.path.resolve())
    old, new = (
        each.encode(source.encoding).decode("utf-8", "surrogateescape")
        for each in (source.text, text)
    )
    sys.stdout.flush()
    sys.stdout.buffer.write(unified_diff(old, new, name).encode("utf-8", "surrogateescape"))
    sys.stdout.flush()


def _answer() -> str:
    while True:
        print(_QUESTION, end="", file=sys.stderr, flush=True)
        line = sys.stdin.readline()
        if (answer := line.strip().lower()[:1] if line else "q") in ("y", "n", "a", "q"):
            return answer
