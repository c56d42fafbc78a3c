"""Which hunks to take: those that the flags allow, or that the user picks one by one."""

import sys
from argparse import Namespace
from collections.abc import Callable, Collection
from dataclasses import dataclass

from rich.console import Console

from sr_lsp.cli.again import AgainError
from sr_lsp.cli.display import show_hunk
from sr_lsp.engine.refinement import Result
from sr_lsp.engine.schema import Refined
from sr_lsp.engine.settle import Hold, WritePolicy

_QUESTION = "Apply it? [y]es, [n]o, [a]ll that are checked, {}[q]uit: "
_WITHOUT = {
    Hold.UNMEASURED: "--allow-unverified, since its speed is unmeasured",
    Hold.INTERFACE: "--allow-interface",
    Hold.UNVERIFIED: "--allow-unverified",
    Hold.CAVEAT: "--allow-unverified, since it has an open caveat",
    Hold.OTHER_HUNK: "another hunk that it goes with",
}


@dataclass
class Chooser:
    options: Namespace
    say: Callable[[str], None]
    _answer: str = ""

    def choose(self, result: Result[Refined], written: Collection[int] = ()) -> set[int]:
        options, hunks = self.options, result.told["hunks"]
        taken, left = set(written), set[int]()
        if options.interactive:
            self._ask(result.told, taken, left)
        if self._answer == "q":
            return taken
        wanted = set(range(len(hunks))) - left
        if options.write:
            policy = WritePolicy(options.allow_unverified, options.allow_interface)
            held = policy.held_back(result, taken, left)
            for number, hold in held.items():
                self.say(f"Not written without {_WITHOUT[hold]}: {hunks[number]['title']}")
            return wanted - held.keys()
        for hunk in hunks:
            if hunk["verdict"] == "unverified":
                self.say(f"In the patch, but unverified: {hunk['title']}")
            elif hunk["open_caveats"]:
                self.say(f"In the patch, but with an open caveat: {hunk['title']}")
        return wanted

    def _ask(self, result: Refined, taken: set[int], left: set[int]) -> None:
        """Add to those that the user takes, and to those that they leave."""
        for hunk in result["hunks"]:
            if self._answer in ("a", "q") or hunk["number"] in taken:
                continue
            if left.intersection(hunk["needs"]):
                self.say(f"Left, since it needs a hunk that was left: {hunk['title']}")
                left.add(hunk["number"])
                continue
            show_hunk(Console(stderr=True, highlight=False), result, hunk)
            self._answer = _answer(may_ask_again=self.options.has_model)
            if self._answer == "g":
                raise AgainError
            if self._answer == "y":
                taken |= {hunk["number"], *hunk["needs"]}
            elif self._answer != "a":
                left.add(hunk["number"])


def _answer(*, may_ask_again: bool) -> str:
    again, answers = ("a[g]ain, ", "ynagq") if may_ask_again else ("", "ynaq")
    while True:
        print(_QUESTION.format(again), end="", file=sys.stderr, flush=True)
        line = sys.stdin.readline()
        word = line.strip().lower() if line else "q"
        if (answer := "g" if word.startswith("ag") else word[:1]) in {*answers}:
            return answer
