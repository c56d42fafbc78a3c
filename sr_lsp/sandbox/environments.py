"""Where a project keeps its Python environment. No tool is started to ask, as it would read the
repository's settings, and those must not choose a program."""

import base64
import contextlib
import hashlib
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from sr_lsp.base.errors import InputError
from sr_lsp.config.tables import read_toml, section

_NAMES = (".venv", "venv", "env", ".env", ".conda", ".pixi/envs/default")


def environments_of(folder: Path) -> Iterator[Path]:
    """The likeliest first. Some may not exist."""
    yield from (folder / name for name in _NAMES)
    real = Path(os.path.realpath(folder))
    if os.path.lexists(real / "pyproject.toml"):
        yield from _poetrys(_digest(os.path.normcase(real)))
    if os.path.lexists(real / "Pipfile"):
        usual = "~/.virtualenvs" if os.name == "nt" else "~/.local/share/virtualenvs"
        home = Path(os.environ.get("WORKON_HOME") or usual).expanduser()
        yield from sorted(home.glob(f"*-{_digest(str(real / 'Pipfile'))}*"))


def may_be_shipped(home: Path, python: Path, top: Path) -> bool:
    """Whether an environment below a project's top may have come with it, and not be the user's."""
    if not home.is_relative_to(top):
        return False
    if not os.path.lexists(top / ".git"):
        with contextlib.suppress(OSError), python.open("rb") as program:
            return program.read(2) == b"#!" and python.resolve().is_relative_to(top.resolve())
        return True
    # Any tracked file counts: a `.pth` runs as the interpreter starts, before the sandbox is up.
    parts = (*home.parent.relative_to(top).parts, home.name)
    around = ["/".join(parts[:length]) for length in range(1, len(parts) + 1)]
    variables = {name: each for name, each in os.environ.items() if not name.startswith("GIT_")}
    command = [shutil.which("git") or "git", "-c", "core.fsmonitor=", "ls-files", "-z", "--"]
    try:
        listed = subprocess.run(
            [*command, f":(icase,literal){parts[0]}"],
            cwd=top,
            env=variables,
            capture_output=True,
            check=True,
        ).stdout
    except (OSError, subprocess.CalledProcessError):
        return True
    links, inside = {each.lower() for each in around}, f"{around[-1].lower()}/"
    return any(
        name in links or (name.startswith(inside) and name != f"{inside}.gitignore")
        for name in os.fsdecode(listed).lower().split("\0")
    )


def _poetrys(digest: str) -> list[Path]:
    """The one that `poetry env use` chose comes first, and then the newest Python's."""
    usual = platformdirs.user_config_path("pypoetry", appauthor=False, roaming=True)
    config = _table_in(Path(os.environ.get("POETRY_CONFIG_DIR") or usual, "config.toml"))
    cache = os.environ.get("POETRY_CACHE_DIR") or config.get("cache-dir")
    cache = cache or platformdirs.user_cache_path("pypoetry", appauthor=False)
    place = os.environ.get("POETRY_VIRTUALENVS_PATH") or section(config, "virtualenvs").get("path")
    home = Path(str(place or "{cache-dir}/virtualenvs").replace("{cache-dir}", str(cache)))
    chosen = _table_in((home := home.expanduser()) / "envs.toml")

    def rank(path: Path) -> tuple[bool, int, str]:
        name, _, minor = path.name.rpartition("-py")
        return section(chosen, name).get("minor") == minor, len(minor), minor

    return sorted(home.glob(f"*-{digest}-py*"), key=rank, reverse=True)


def _digest(place: str) -> str:
    """As Poetry and Pipenv name an environment after its project."""
    return base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(place)).digest()).decode()[:8]


def _table_in(path: Path) -> dict[str, object]:
    """Another tool's mistakes are not ours to report."""
    try:
        return read_toml(path)
    except InputError:
        return {}
