"""Which Python runs the project's code, and with what in its environment."""

import os
import shutil
import site
import sys
from collections.abc import Mapping
from pathlib import Path

from sr_lsp.base.errors import InputError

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


def find_interpreter(chosen: str | None, root: Path) -> tuple[str, str]:
    """The interpreter, and how it was chosen."""
    if chosen:
        path = Path(chosen).expanduser()
        found = _python_in(path) if path.is_dir() else shutil.which(path)
        if not found:
            raise InputError(
                f"{chosen} is not a Python interpreter. Give --python the path of one."
            )
        return str(Path(found).absolute()), "the python setting"
    homes = {name: os.environ.get(name) for name in ("VIRTUAL_ENV", "CONDA_PREFIX")}
    for origin, home in {**homes, "the project's .venv": str(root / ".venv")}.items():
        if home and (found := _python_in(Path(home))):
            return found, origin
    return sys.executable, "sr-lsp's own"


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
    return next((str(each.absolute()) for each in candidates if each.is_file()), None)
