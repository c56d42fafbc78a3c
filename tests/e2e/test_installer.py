"""The extension's installer, on wheels made here and with no index."""

import os
import subprocess
import sys
import zipfile

import pytest

from tests.support.helpers import ROOT

pytestmark = pytest.mark.editor


def wheel(folder, name, *requirements):
    path, info = folder / f"{name}-1-py3-none-any.whl", f"{name}-1.dist-info"
    metadata = ["Metadata-Version: 2.1", f"Name: {name}", "Version: 1"]
    metadata += (f"Requires-Dist: {each}" for each in requirements)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(f"{name}.py", "")
        archive.writestr(f"{info}/METADATA", "\n".join(metadata))
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr(f"{info}/RECORD", "")
    return path


@pytest.mark.parametrize("needed", ["present", "absent"])
def test_only_the_runtime_may_be_missing(tmp_path, needed):
    wheel(tmp_path, "present")
    server, home = wheel(tmp_path, "server", needed, "xllamacpp"), tmp_path / "store" / "home"
    status = subprocess.call(
        [sys.executable, ROOT / "vscode-client/server/install.py", server, home],
        env=os.environ | {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(tmp_path)},
    )
    if needed == "present":
        assert subprocess.call([home / "bin/python", "-c", "import server, present"]) == status == 0
    else:
        assert (status, list(home.parent.iterdir())) == (1, [])
