"""All that the checks know of Django: when a file needs it set up, and which tables get rows."""

import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from sr_lsp.sandbox.worker.protocol import FrameworkOptions

_NAMES_SETTINGS = re.compile(r"""DJANGO_SETTINGS_MODULE["']?\s*[,=:]\s*["']?([\w.]+)""")
_MAY_NAME_SETTINGS = ("pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini", "manage.py")
_IMPORTS = re.compile(r"(?m)^\s*(?:from|import) (?:django|rest_framework)\b")
_MOST_MODELS = 12


def options_for(
    source: str, package: Path | None, root: Path, variables: Mapping[str, str]
) -> FrameworkOptions | None:
    """`package` is the top one that holds the file."""
    settings = variables.get("DJANGO_SETTINGS_MODULE") or _named_settings(root)
    is_app = package and any((package / name).exists() for name in ("apps.py", "migrations"))
    if settings or _IMPORTS.search(source) or is_app:
        return {"settings": settings, "app": package.name if package else ""}
    return None


def _named_settings(root: Path) -> str | None:
    for path in filter(Path.is_file, (root / name for name in _MAY_NAME_SETTINGS)):
        if match := _NAMES_SETTINGS.search(path.read_text("utf-8", "replace")):
            return match[1]
    return None


def models_to_fill(models: Iterable[str], mentioned: Collection[str], package: str) -> list[str]:
    """Those that the code names, then its app's."""
    names = {name.lower().removesuffix("s") for name in mentioned}
    ranked = sorted(
        (not named, model)
        for model in models
        if (named := model.rpartition(":")[2].lower() in names)
        or re.split("[.:]", model)[0] == package
    )
    return [model for _, model in ranked[:_MOST_MODELS]]


def is_built_in(model: str) -> bool:
    return model.startswith("django.")
