"""The hot lines of the last profile, as they lie in a file's text now."""

import contextlib
import json
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sr_lsp.base.finding import HOT, Finding
from sr_lsp.base.profiles import FORMAT_VERSION, mark_of, profile_path
from sr_lsp.base.text import Lines, Span

_LEAST_SHARE = 0.02


@dataclass(frozen=True)
class HotLines:
    path: Path

    def stamp(self) -> list[tuple[int, Path]]:
        """It changes with each new profile of a folder around the file."""
        found = []
        for each in self._profiles:
            with contextlib.suppress(OSError):
                found.append((each.stat().st_mtime_ns, each))
        return found

    def findings(self, lines: Lines) -> list[Finding]:
        """A line that has been edited since has none."""
        if profiles := self.stamp():
            _, newest = max(profiles)
            with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
                kept = json.loads(newest.read_bytes())
                if kept["version"] == FORMAT_VERSION:
                    hot = kept["files"].get(os.path.realpath(self.path), ())
                    return [e for each in hot for e in _finding(lines, kept["command"], **each)]
        return []

    @cached_property
    def _profiles(self) -> list[Path]:
        return [*map(profile_path, self.path.resolve().parents)]


def _finding(lines: Lines, command: str, line: int, mark: str, share: float) -> list[Finding]:
    if share < _LEAST_SHARE:
        return []
    nearest = sorted(range(len(lines)), key=lambda at: abs(at - line))
    if (at := next((at for at in nearest if mark_of(lines[at]) == mark), None)) is None:
        return []
    written, start = lines[at].rstrip(), lines.start(at)
    span = Span(start + len(written) - len(written.lstrip()), start + len(written))
    return [Finding(HOT, span, f"{share:.0%} of the time of `{command}`.", "")]
