"""Whether a file gets hints. It is asked as each one opens, so it loads no analysis."""

from pathlib import Path

from sr_lsp.config.settings import Settings


def wants_hints(path: Path, settings: Settings) -> bool:
    if not (settings.live_findings and settings.ignore):
        return settings.live_findings
    from sr_lsp.project.walk import matches

    return not matches(path, settings.ignore)
