"""Which hunks may be written, and the one new text that a file's proposals make."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from sr_lsp.base.text import apply, unified_diff
from sr_lsp.engine.events import Notice, Tell
from sr_lsp.engine.refinement import Result
from sr_lsp.engine.schema import Refined
from sr_lsp.project.files import SourceFile
from sr_lsp.project.paths import shown_name
from sr_lsp.proposal.decisions import Decisions
from sr_lsp.proposal.hunk import Hunk
from sr_lsp.proposal.proposal import Taken
from sr_lsp.proposal.together import is_proved, landed_together
from sr_lsp.syntax.edits import RefusedError, StaleError

_Review = tuple[Result[Refined], Decisions, Taken]


class Hold(Enum):
    """Why a hunk is not written."""

    UNMEASURED = auto()
    INTERFACE = auto()
    UNVERIFIED = auto()
    CAVEAT = auto()
    OTHER_HUNK = auto()
    """It needs one that is held back, or is a helper that only such a one uses."""


@dataclass(frozen=True)
class WritePolicy:
    allow_unverified: bool = False
    allow_interface: bool = False

    def held_back(
        self, result: Result[Refined], taken: Collection[int] = (), left: Collection[int] = ()
    ) -> dict[int, Hold]:
        """By the hunk's number. The user has already `taken` some, and `left` others."""
        if not (proposal := result.proposal):
            return {}
        open_hunks = [each for each in proposal.hunks if each.number not in {*taken, *left}]
        holds = {e.number: hold for e in open_hunks if (hold := self._hold(result.told, e))}
        usable = proposal.usable(proposal.all - holds.keys() - set(left))
        return {
            each.number: holds.get(each.number, Hold.OTHER_HUNK)
            for each in open_hunks
            if each.number not in usable
        }

    def _hold(self, result: Refined, hunk: Hunk) -> Hold | None:
        if result["unmeasured"] and not self.allow_unverified:
            return Hold.UNMEASURED
        if hunk.interface:
            return None if self.allow_interface else Hold.INTERFACE
        if hunk.is_checked or self.allow_unverified:
            return None
        return Hold.CAVEAT if hunk.evidence.verdict.passed else Hold.UNVERIFIED


@dataclass(frozen=True)
class Merged:
    source: SourceFile
    text: str
    applied: list[Result[Refined]]

    def holds(self, result: Result[Refined]) -> bool:
        return any(each is result for each in self.applied)

    def patch(self) -> bytes:
        """In the file's own bytes, and under the name that git knows, so that it applies."""
        (source, text), path = self.source.on_disk(self.text), self.source.path
        name = shown_name(path if path.resolve() == path.absolute() else path.resolve())
        old, new = (
            each.encode(source.encoding).decode("utf-8", "surrogateescape")
            for each in (source.text, text)
        )
        return unified_diff(old, new, name).encode("utf-8", "surrogateescape")

    def write(self) -> None:
        self.source.write(self.text)


async def merge(
    source: SourceFile, chosen: Sequence[tuple[Result[Refined], Collection[int]]], tell: Tell
) -> Merged:
    """Each proposal was made for the original, and is checked again where it lands."""
    text, applied = source.text, list[Result[Refined]]()
    reviews = [
        (each, Decisions(each.proposal), each.proposal.with_needs(hunks))
        for each, hunks in chosen
        if each.proposal and hunks
    ]
    proved = [each for each in reviews if is_proved(each[1].proposal, each[2])]
    others = [each for each in reviews if not is_proved(each[1].proposal, each[2])]

    async def one_by_one(pending: Sequence[_Review], *, interface: bool) -> None:
        nonlocal text
        for result, decisions, hunks in pending:
            now = [at for at in hunks if decisions.proposal.hunks[at].interface == interface]
            if not now:
                continue
            left_out = f"Left out of {result.told['path']}::{result.told['unit']}"
            try:
                text = apply(text, await decisions.accept(text, now))
            except StaleError:
                tell(Notice(f"{left_out}: another proposal changes the same code."))
            except RefusedError as error:
                tell(Notice(f"{left_out}: {error}"))
            else:
                applied.append(result)

    async def together(pending: Sequence[_Review]) -> None:
        """One proof serves for all. Where it fails, halving finds the one to blame."""
        nonlocal text
        if len(pending) < 2:
            await one_by_one(pending, interface=False)
        elif made := await landed_together(text, [(e.proposal, hunks) for _, e, hunks in pending]):
            text = made
            applied.extend(result for result, _, _ in pending)
        else:
            await together(pending[: len(pending) // 2])
            await together(pending[len(pending) // 2 :])

    await one_by_one(others, interface=False)
    await together(proved)
    # An interface change goes last, since it also edits the callers among the other units.
    await one_by_one(others, interface=True)
    return Merged(source, text, applied)
