"""From what was typed on the command line to settings."""

from argparse import Namespace
from pathlib import Path

from sr_lsp.config.settings import NAMES, Settings, load_settings


def settings_from(options: Namespace, near: Path) -> Settings:
    given = {name.replace("_", "-"): getattr(options, name, None) for name in NAMES}
    return load_settings(given, "the command line", near)
