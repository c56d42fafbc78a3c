"""Whether a file gets hints. It is asked as each one opens, so it loads no analysis."""

from pathlib import Path

from sr_lsp.config.pyproject import folders_around
from sr_lsp.config.settings import Settings, ignored_in


def wants_hints(path: Path, settings: Settings) -> bool:
    has_patterns = settings.ignore or any(map(ignored_in, folders_around(path)))
    if not (settings.live_findings and has_patterns):
        return settings.live_findings
    from sr_lsp.project.walk import matches

    return not matches(path, settings.ignore)
