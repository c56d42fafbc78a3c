"""The four verdicts, with what stands behind them."""

from dataclasses import dataclass, field
from enum import StrEnum

from sr_lsp.checks.inputs.source import Input, Tried
from sr_lsp.checks.inputs.unusual import Oddity

ENOUGH_INPUTS = 10
"""If the original works on this many, it does not matter on how many others it fails."""
_MOST_TELLING = 24
_SHORT_INPUT, _LONGEST_INPUT = 80, 300
_CLAUSES = {
    "calls": "the calls differ",
    "later calls": "the later calls differ",
    "log": "the log differs",
    "exception": "the exception differs",
    "database": "the rows in the database differ",
}


class Verdict(StrEnum):
    PROVED = "proved"
    TESTED = "tested"
    UNVERIFIED = "unverified"
    DIFFERENT = "different"

    @property
    def passed(self) -> bool:
        return self in (Verdict.PROVED, Verdict.TESTED)


class Basis(StrEnum):
    """What a verdict rests on, the cheapest first."""

    BYTECODE = "bytecode"
    FLOW = "flow"
    REAL_OBJECTS = "real objects"
    ISOLATION = "isolation"


@dataclass(frozen=True)
class Counterexample:
    input: str
    aspect: str
    """What differs: the result, the output, an argument afterwards..."""
    old: str
    new: str
    summary: str = ""
    """The difference as a clause, where there is more to say than that the aspect differs."""
    tables: str = ""
    """The two values as aligned text, if they are tables."""
    script: str = ""
    """Python that was run on both versions, and printed something else on each."""
    no_script: str = ""
    """Why there is none, if one was sought."""

    def __str__(self) -> str:
        clause = self.summary or _CLAUSES.get(self.aspect, f"{self.aspect} differs")
        sides = f"Old: {self.old}. New: {self.new}."
        if len(self.input) <= _SHORT_INPUT:
            return f"On {self.input}, {clause}. {sides}"
        is_cut = self.script and len(self.input) > _LONGEST_INPUT
        given = f"{self.input[:_LONGEST_INPUT].rpartition(' ')[0]} .." if is_cut else self.input
        return f"{clause[0].upper()}{clause[1:]}. {sides} On {given}."


@dataclass(frozen=True)
class Caveat:
    """A difference that may never matter."""

    words: str
    is_open: bool
    """Whether nothing rules it out, so that it is the user's to accept."""
    example: Counterexample | None = None
    function: str = ""
    oddity: Oddity | None = None
    """The unusual input to that function on which it shows, if it takes one."""


@dataclass(frozen=True)
class Reach:
    """What one source of inputs has shown."""

    source: str
    inputs: int
    lines: frozenset[int]
    """The new file's changed lines, from 1, that it reached."""


@dataclass(frozen=True)
class Runs:
    inputs: int
    branches: int
    branches_reached: int
    project_tests: int
    stand_ins: tuple[str, ...]
    isolation: str
    caveats: tuple[Caveat, ...]
    queries: tuple[int, int] | None
    """Database queries, old and new, on the input that made the original run the most."""
    tried: tuple[Tried, ...] = field(repr=False)
    sources: tuple[Reach, ...] = ()
    missed: tuple[frozenset[int], frozenset[int]] = (frozenset(), frozenset())
    """The changed probes that nothing reached, in the old code and in the new."""
    functions: tuple[str, ...] = ()
    """Those that were searched."""

    @property
    def telling_inputs(self) -> list[Input]:
        """A few for each way through the original, by turns. None, if it worked on too few."""
        worked = [each for each in self.tried if each.report["status"] == "returned"]
        failed = [each for each in self.tried if each.report["status"] != "returned"]
        by_path: dict[frozenset[int], list[Input]] = {}
        for each in (*worked, *failed) if len(worked) >= ENOUGH_INPUTS else ():
            by_path.setdefault(frozenset(each.reached), []).append(each.input)
        most = max(1, _MOST_TELLING // max(len(by_path), 1))
        return [path[at] for at in range(most) for path in by_path.values() if at < len(path)]


@dataclass(frozen=True)
class Evidence:
    verdict: Verdict
    cause: str
    notes: tuple[str, ...] = ()
    """What a reviewer should know and that blocks nothing, such as a lost comment."""
    runs: Runs | None = None
    counterexample: Counterexample | None = None
    cure: str = ""
    """What the user can do to get a better verdict."""
    interface: bool = False
    """Whether it changes a docstring that users may see, or a name that other text refers to."""
    unreached: frozenset[int] = frozenset()
    """The new file's lines, from 1, that no input reached, if nothing else is in doubt."""
    basis: Basis | None = None
    parting: str = ""
    """Where the proof by flow failed, as a sentence, if the verdict is not `proved`."""
    a_run_may_clear: bool = False
    """Whether it is `unverified` because nothing was run, or because the inputs fell short."""

    @property
    def open_caveats(self) -> list[Caveat]:
        return [each for each in self.runs.caveats if each.is_open] if self.runs else []

    @property
    def is_settled(self) -> bool:
        """Whether it leaves the user nothing to judge."""
        return self.verdict.passed and not self.open_caveats

    @property
    def reason(self) -> str:
        return f"{self.cause} {self.cure}".rstrip()


def unverified(cause: str, cure: str = "") -> Evidence:
    return Evidence(Verdict.UNVERIFIED, cause, cure=cure)


def differs(
    example: Counterexample, runs: Runs | None = None, basis: Basis | None = Basis.REAL_OBJECTS
) -> Evidence:
    return Evidence(Verdict.DIFFERENT, str(example), (), runs, example, basis=basis)
