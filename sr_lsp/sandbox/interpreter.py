"""Which Python runs the project's code, and with what in its environment."""

import os
import shutil
import site
import sys
from collections.abc import Mapping
from pathlib import Path

from sr_lsp.base.errors import InputError
from sr_lsp.config.pyproject import folders_around
from sr_lsp.sandbox.environments import environments_of, may_be_shipped

_INHERITED = ("PATH", "LANG", "LC_ALL", "SYSTEMROOT", "PYTHONPATH", "LD_LIBRARY_PATH")
_FIXED = {
    "PYTHONHASHSEED": "0",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONUTF8": "1",
    "TZ": "UTC",
    "MPLBACKEND": "Agg",
    # Threads do not survive a fork.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


def find_interpreter(chosen: str | None, near: Path) -> tuple[str, str]:
    """The interpreter for a file or folder, and how it was chosen."""
    if chosen:
        path = Path(chosen).expanduser()
        found = _python_in(path) if path.is_dir() else shutil.which(path)
        if not found:
            raise InputError(
                f"{chosen} is not a Python interpreter. Give --python the path of one.",
                cure="python",
            )
        return str(Path(found).absolute()), "the python setting"
    names = ("VIRTUAL_ENV", "CONDA_PREFIX")
    active = {name: Path(os.environ[name]) for name in names if os.environ.get(name)}
    folders, remark = folders_around(near), ""
    for folder in folders:
        homes = list(environments_of(folder))
        # Of a project's several, the user has picked the one that is active.
        for name, home in active.items():
            is_its_own = home in homes or folder == home.parent
            if is_its_own and (found := _python_in(home)):
                return found, name
        for home in homes:
            if found := _python_in(home):
                if not may_be_shipped(home, Path(found), folders[-1]):
                    return found, "the project's own"
                remark = f"; {home} may have come with the project, so only --python can choose it"
    for name, home in active.items():
        if found := _python_in(home):
            return found, name + remark
    return sys.executable, f"sr-lsp's own{remark}"


def environment(scratch: str, extra: Mapping[str, str]) -> dict[str, str]:
    """Nothing is inherited that could hold a secret."""
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    if "PYTHONPATH" in inherited:
        entries = inherited["PYTHONPATH"].split(os.pathsep)
        inherited["PYTHONPATH"] = os.pathsep.join(str(Path(each).absolute()) for each in entries)
    homes = dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"), scratch)
    return {**inherited, "PYTHONUSERBASE": site.getuserbase(), **extra, **homes, **_FIXED}


def _python_in(home: Path) -> str | None:
    candidates = (home / name for name in ("bin/python", "Scripts/python.exe", "python.exe"))
    return next((str(each.absolute()) for each in candidates if os.path.isfile(each)), None)  # noqa: PTH113
