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
    install = [*pip, "install", "--upgrade", "--no-compile", "--target", target, *_FOR_WINDOWS]
    subprocess.run([*install, wheel, *_BY_MARKERS, *packages], check=True)
    os.environ.update(WINEDEBUG="-all", WINEPREFIX=str(Path(home).with_name("wine")))
    return ["wine", str(Path(home, "python.exe"))]
