"""Choose among a file's hunks, and write them or print their patch."""

import asyncio
import sys
from argparse import Namespace
from dataclasses import replace

from sr_lsp.base.errors import InputError
from sr_lsp.cli.choosing import Chooser
from sr_lsp.cli.progress import LiveProgress
from sr_lsp.engine.settle import Merged, merge
from sr_lsp.engine.shown import OfferedFile


class Settler:
    def __init__(self, options: Namespace, progress: LiveProgress) -> None:
        self._options, self._progress = options, progress
        self._chooser = Chooser(options, progress.say)
        self.status = 0

    def settled(self, file: OfferedFile) -> OfferedFile:
        """The file as it is afterwards."""
        options = self._options
        if not (options.write or options.format == "diff"):
            return file
        chosen = [(e.result, self._chooser.choose(e.result, e.written)) for e in file.offers]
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
