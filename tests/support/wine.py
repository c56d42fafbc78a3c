"""Windows' own Python under Wine, with sr-lsp installed in it from a wheel."""

import os
import subprocess
import sys
from pathlib import Path

from tests.support.helpers import ROOT

_FOR_WINDOWS = ["--platform=win_amd64", "--python-version=3.11", "--only-binary=:all:"]
_BY_MARKERS = ["colorama", "pywin32", "tzdata"]
"""pip judges markers by the system that it runs on."""


def installed(home, scratch, *packages):
    """The command that starts that Python. `home` is a conda environment for win-64."""
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", scratch, ROOT], check=True)
    (wheel,), target = scratch.glob("*.whl"), Path(home, "Lib", "site-packages")
    install = [*pip, "install", "--upgrade", "--target", target, *_FOR_WINDOWS]
    subprocess.run([*install, wheel, *_BY_MARKERS, *packages], check=True)
    _add_the_random_numbers_of_windows_10(home, scratch)
    os.environ.update(WINEDEBUG="-all", WINEPREFIX=str(Path(home).resolve().with_name("wine")))
    return ["wine", str(Path(home, "python.exe"))]


def _add_the_random_numbers_of_windows_10(home, scratch):
    """Rust extensions such as pydantic's call a function that Wine 8 has under an older name."""
    (exports := scratch / "exports.def").write_text(
        "EXPORTS\nProcessPrng = advapi32.SystemFunction036\n"
    )
    library = Path(home, "bcryptprimitives.dll")
    subprocess.run(["x86_64-w64-mingw32-ld", "--shared", "-e0", "-o", library, exports], check=True)
