"""What the search needs from a source of inputs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from sr_lsp.checks.inputs.unusual import Oddity
from sr_lsp.sandbox.worker.protocol import Case, Report, scene_of


@dataclass(frozen=True, eq=False)
class Input:
    case: Case
    oddity: Oddity | None = None
    """What is unusual about it. It then counts only where the original handles it."""
    with_anything: Sequence[Case] = ()
    """This case and others, with a bare object in the unusual value's place."""
    is_given: bool = False
    """Whether the user supplied it, so that a failure on it is behaviour and no accident."""
    is_written: bool = False
    """Whether a person wrote it, so that it shows what real input looks like."""
    origin: str = ""
    """Where it comes from, if it was not generated and has no scene to say so."""

    @property
    def is_recorded(self) -> bool:
        """Then its values are the user's data, and so is all that is made of them."""
        return "file" in scene_of(self.case)


@dataclass(frozen=True)
class Tried:
    """An input, and what the original did with it."""

    input: Input
    report: Report

    @property
    def is_accident(self) -> bool:
        """Whether it failed because the input was not of a kind that it was written for."""
        if self.report["status"] != "raised" or self.input.is_given:
            return False
        if self.input.oddity:
            return True
        is_guesswork = "function" not in self.input.case or self.report["by_type"]
        return bool(is_guesswork and not self.report["on_purpose"])

    @property
    def is_valid(self) -> bool:
        return self.report["status"] in ("returned", "raised") and not self.is_accident

    @property
    def reached(self) -> set[int]:
        return reached_in(self.report) if self.is_valid else set()


def callee_of(case: Case) -> tuple[str | None, int]:
    return case.get("function"), case.get("occurrence", 0)


def is_isolated(report: Report) -> bool:
    """Whether a stand-in took part."""
    return bool(report.get("stand_ins")) or any(
        e[1] != "value" for e in report.get("questions", ())
    )


def reached_in(report: Report) -> set[int]:
    """A statement that broke off with an error has not been shown to work."""
    return set(report["hits"]) - set(report.get("broke_at", ()))


class Source(Protocol):
    def pilot(self) -> list[Input]:
        """Inputs for the original alone, to learn from."""
        return []

    def learn(self, tried: Sequence[Tried]) -> None:
        return

    def first(self) -> list[Input]: ...

    def more(self, count: int, promising: Sequence[Input]) -> list[Input]: ...

    def off_type(self, count: int, frontier: Sequence[Input]) -> list[Input]:
        """Inputs that may be outside the domain, made from those that got furthest."""
        return []

    def is_behind(self, given: Input, reports: Sequence[Report]) -> bool:
        """Learn from its runs, and say whether its stand-ins should now give other answers."""
        return False

    def renewed(self, given: Input) -> Input:
        return given

    def follow_ups(self, tried: Tried, new: Report) -> list[Input]:
        """Variations that its runs suggest, the likeliest to tell first."""
        return []

    def detours(self, tried: Tried) -> list[Input]:
        """The same run, with one stand-in's answer turned the other way."""
        return []

    def afterwards(self, given: Input, attributes: Sequence[str]) -> list[Input]:
        """The same call, followed by public calls that may show those private attributes."""
        return []

    def last(self, promising: Sequence[Input]) -> list[Input]:
        return []

    def smaller(self, than: Input) -> Iterator[Input]:
        """The smallest first."""
