"""Install the server's wheel into a new private environment: install.py WHEEL FOLDER

sr-lsp itself always comes from that file. Only its dependencies come from a package index.
"""

import email
import os
import subprocess
import sys
import tempfile
import venv
import zipfile
from pathlib import Path

RUNTIME = "xllamacpp"


def install(wheel: Path, home: Path) -> None:
    home.parent.mkdir(parents=True, exist_ok=True)
    # The folder appears whole or not at all, even if two windows install at once.
    with tempfile.TemporaryDirectory(prefix="installing-", dir=home.parent) as scratch:
        staged = Path(scratch, "environment")
        venv.create(staged, with_pip=True, symlinks=os.name != "nt")
        python = staged / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
        pip = [str(python), "-m", "pip", "install", "--disable-pip-version-check", "--no-input"]
        if subprocess.call([*pip, "--only-binary", RUNTIME, str(wheel)]):
            print("Trying again without the embedded model's runtime.", flush=True)
            others = [each for each in requirements(wheel) if not each.startswith(RUNTIME)]
            for arguments in (others, ["--no-deps", str(wheel)]):
                if subprocess.call([*pip, *arguments]):
                    sys.exit("pip failed. Check the network, and any proxy or index settings.")
        if not home.exists():
            staged.rename(home)


def requirements(wheel: Path) -> list[str]:
    with zipfile.ZipFile(wheel) as archive:
        name = next(each for each in archive.namelist() if each.endswith(".dist-info/METADATA"))
        listed = email.message_from_bytes(archive.read(name)).get_all("Requires-Dist", [])
    return [each for each in listed if "extra ==" not in each]


if __name__ == "__main__":
    install(Path(sys.argv[1]), Path(sys.argv[2]))
