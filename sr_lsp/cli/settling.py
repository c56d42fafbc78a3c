"""Choose among a file's hunks, and write them or print their patch."""

import asyncio
import sys
from argparse import Namespace
from dataclasses import replace

from rich.console import Console

from sr_lsp.base.errors import InputError, ModelError
from sr_lsp.cli.again import AgainError, instruction_from_user
from sr_lsp.cli.choosing import Chooser
from sr_lsp.cli.display import show_bugs
from sr_lsp.cli.progress import LiveProgress
from sr_lsp.engine.batch import Batch
from sr_lsp.engine.refinement import Result
from sr_lsp.engine.schema import Refined
from sr_lsp.engine.settle import Merged, merge
from sr_lsp.engine.shown import Offered, OfferedFile


class Settler:
    def __init__(
        self, options: Namespace, progress: LiveProgress, batch: Batch | None = None
    ) -> None:
        """`batch` made the proposals, and can make others."""
        self._options, self._progress, self._batch = options, progress, batch
        self._chooser = Chooser(options, progress.say)
        self.status = 0

    def settled(self, file: OfferedFile) -> OfferedFile:
        """The file as it is afterwards."""
        options = self._options
        if not (options.write or options.format == "diff"):
            return file
        decided = [each for each in map(self._decided, file.offers) if each[0].result.proposal]
        file = replace(file, offers=[offer for offer, _ in decided])
        chosen = [(offer.result, hunks) for offer, hunks in decided]
        original = replace(file.source, text=file.original)
        merged = asyncio.run(merge(original, chosen, self._progress.tell))
        merged = replace(merged, source=file.source)
        if options.format == "diff":
            sys.stdout.flush()
            sys.stdout.buffer.write(merged.patch())
            sys.stdout.flush()
        if not options.write:
            return file
        is_written = merged.text != file.source.text and self._write(merged, file)
        offers = []
        for offer, (result, hunks) in zip(file.offers, chosen, strict=True):
            is_in = is_written and merged.holds(result)
            result.told["written"] |= is_in
            result.log.decided(accepted=result.told["written"])
            offers.append(replace(offer, written=hunks) if is_in else offer)
        source = replace(file.source, text=merged.text) if is_written else file.source
        return OfferedFile(source, file.original, offers)

    def _decided(self, offer: Offered) -> tuple[Offered, set[int]]:
        """The offer that the user came to, and the hunks of it that are to be taken."""
        while True:
            if self._options.interactive:
                show_bugs(Console(stderr=True, highlight=False), offer.result.told)
            try:
                return offer, self._chooser.choose(offer.result, offer.written)
            except AgainError:
                offer = replace(offer, result=self._again(offer.result, instruction_from_user()))

    def _again(self, result: Result[Refined], instruction: str) -> Result[Refined]:
        assert self._batch
        self._progress.say("Asking the model...")
        try:
            later = asyncio.run(self._batch.again(result, instruction))
        except ModelError as error:
            self._progress.say(f"sr-lsp: {error}", "yellow")
            return result
        if later.told["diff"] == result.told["diff"]:
            self._progress.say(f"The proposal is as it was. {later.told['stopped']}", "yellow")
        return later

    def _write(self, merged: Merged, file: OfferedFile) -> bool:
        name = file.offers[0].result.told["path"]
        try:
            if any(each.written and not merged.holds(each.result) for each in file.offers):
                raise InputError(f"{name} was not written: it would lose hunks that it has.")
            merged.write()
        except InputError as error:
            self._progress.say(f"sr-lsp: {error}", "yellow")
            self.status = error.exit_status
            return False
        self._progress.say(f"Wrote {name}.")
        return True
