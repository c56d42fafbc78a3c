"""Run a whole command in the sandbox, on given texts of the project's files, and race it."""

import contextlib
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sr_lsp.base.figures import duration
from sr_lsp.checks.site import Site
from sr_lsp.sandbox.process import CannotRunError, Worker
from sr_lsp.sandbox.worker.protocol import Commanded, RunCommand
from sr_lsp.syntax.module import Module
from sr_lsp.timing.clock import alone
from sr_lsp.timing.estimate import FEWEST_PAIRS, Estimate, estimate

Texts = Mapping[Path, str]
_MOST_PAIRS, _SECONDS_TO_SPEND, _MOST_SECONDS = 17, 60, 1800


@dataclass(frozen=True)
class Raced:
    estimate: Estimate
    peak_bytes: tuple[int, int]
    is_output_steady: bool


@dataclass(frozen=True)
class Command:
    site: Site
    """Of one of the files."""
    words: Sequence[str]
    status: int
    seconds: float
    """How it ended, and how long it took, when it was run for real."""

    @contextlib.asynccontextmanager
    async def worker(self, texts: Texts) -> AsyncIterator[Worker]:
        """Each has its own layer over the project, so no run gains from another's files."""
        site = self.site
        subject = site.subject(Module(texts[site.path]), "command")
        subject["changes"] = {str(path): text for path, text in texts.items()}
        async with Worker(site.sandbox, subject | {"probes": False}) as worker:
            yield worker

    async def run(self, worker: Worker, variables: dict[str, str], slower: float = 5) -> Commanded:
        words, folder = list(self.words), str(Path.cwd())
        request = RunCommand(do="command", words=words, folder=folder, variables=variables)
        return await worker.ask(request, 30 + slower * self.seconds)

    def require_as_usual(self, ran: Commanded) -> None:
        if ran["status"] != self.status:
            raise CannotRunError(
                f"it ends with status {ran['status']} there{self._said(ran)}. The sandbox has no "
                "network and few of your variables, and takes writes only inside the project"
            )

    async def race(self, old: Texts, new: Texts, on_pair: Callable[[int], None]) -> Raced | str:
        """Or how the two differ. Raises CannotRunError."""
        if 2 * FEWEST_PAIRS * self.seconds > _MOST_SECONDS:
            raise CannotRunError(f"a run takes {duration(self.seconds)}, and it needs twelve")
        olds, news = list[Commanded](), list[Commanded]()
        async with alone():
            while not _is_settled(olds, news):
                on_pair(len(olds))
                for texts, runs in ((old, olds), (new, news))[:: -1 if len(olds) % 2 else 1]:
                    async with self.worker(texts) as worker:
                        runs.append(await self.run(worker, {}))
                    self.require_as_usual(olds[-1])
                if news[-1]["status"] != self.status:
                    return f"It now ends with status {news[-1]['status']}{self._said(news[-1])}."
        before, after = ({each["output"] for each in runs} for runs in (olds, news))
        if len(before) == 1 and before != after:
            return "It now prints something else."
        peaks = (min(each["peak_bytes"] for each in runs) for runs in (olds, news))
        return Raced(_estimate(olds, news), (next(peaks), next(peaks)), len(before) == 1)

    def _said(self, ran: Commanded) -> str:
        return f" ({self.site.sandbox.gate.observed(said)})" if (said := ran["complaint"]) else ""


def _estimate(olds: list[Commanded], news: list[Commanded]) -> Estimate:
    return estimate(1, [(a["seconds"], b["seconds"]) for a, b in zip(olds, news, strict=True)])


def _is_settled(olds: list[Commanded], news: list[Commanded]) -> bool:
    if len(olds) < FEWEST_PAIRS:
        return False
    is_spent = sum(each["seconds"] for each in (*olds, *news)) > _SECONDS_TO_SPEND
    is_plain = len(olds) == FEWEST_PAIRS and _estimate(olds, news).is_plain_to_see
    return is_spent or is_plain or len(olds) == _MOST_PAIRS
