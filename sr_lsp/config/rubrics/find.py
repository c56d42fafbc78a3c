"""Where rubrics are kept. Of two with one name, the project's hides the user's, and that ours."""

import os
from pathlib import Path

import sr_lsp
from sr_lsp.config.settings import user_config_path

PROJECT_FOLDER = Path(".sr-lsp", "rubrics")


def shipped() -> Path:
    """Inside the package in a wheel, beside it in a checkout."""
    package = Path(sr_lsp.__file__).parent
    return package / "rubrics" if (package / "rubrics").is_dir() else package.parent / "rubrics"


def folders(near: Path | None) -> list[Path]:
    """The strongest first. Some may not exist yet. With no path, only our own."""
    if near is None:
        return [shipped()]
    near, around = Path(os.path.normpath(near.absolute())), []
    for folder in (near, *near.parents):
        around.append(folder / PROJECT_FOLDER)
        if os.path.lexists(folder / ".git"):
            break
    return [*around, user_config_path().with_name("rubrics"), shipped()]


def rubric_files(places: list[Path]) -> dict[str, list[Path]]:
    """By name, each with the files that it hides."""
    found: dict[str, list[Path]] = {}
    for folder in places:
        for path in sorted(folder.glob("[!.]*.toml")):
            found.setdefault(path.stem, []).append(path)
    return dict(sorted(found.items()))
