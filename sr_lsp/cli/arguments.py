"""From what was typed on the command line to settings."""

from argparse import Namespace

from sr_lsp.config.settings import NAMES, SettingsNear, settings_by_path


def settings_near(options: Namespace) -> SettingsNear:
    given = {name.replace("_", "-"): getattr(options, name, None) for name in NAMES}
    return settings_by_path(given, "the command line")


def typed_command(options: Namespace) -> list[str]:
    words: list[str] = options.words
    return words[1:] if words[:1] == ["--"] else words
