"""From what was typed on the command line to settings and files."""

import os
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from sr_lsp.settings import NAMES, Settings, load_settings
from sr_lsp.survey.walk import files_in


def settings_from(options: Namespace, near: Path) -> Settings:
    given = {name.replace("_", "-"): getattr(options, name, None) for name in NAMES}
    return load_settings(given, "the command line", near)


def named_files(paths: Iterable[Path], settings: Settings) -> dict[str, Path]:
    return {shown_name(each): each for path in paths for each in files_in(path, settings.ignore)}


def shown_name(path: Path) -> str:
    """Relative to the working folder if it is below it, so that a diff applies from there."""
    absolute = Path(os.path.normpath(path.absolute()))
    below = absolute.is_relative_to(Path.cwd())
    return (absolute.relative_to(Path.cwd()) if below else path).as_posix()
