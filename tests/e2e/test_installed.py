"""sr-lsp as users install it: outside the checkout, with only its own dependencies."""

import json
import shutil
import subprocess
import sys
import venv

import pytest

from tests.support.helpers import ROOT
from tests.support.scripted import PASS, block, critique

pytestmark = pytest.mark.install

SOURCE = "def total(prices: list[int]):\n    return sum([price for price in prices])\n"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    made = tmp_path_factory.mktemp("environment")
    venv.create(made, with_pip=True)
    return made


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_runs_its_main_job(home, server, project, source):
    if source == "wheel":
        subprocess.run([sys.executable, "-m", "pip", "wheel", "--no-deps", ROOT], check=True)
        (package,) = project.glob("*.whl")
    else:
        shutil.copytree(
            ROOT, copy := home / "clone", ignore=shutil.ignore_patterns(".*", "node_modules")
        )
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for step in (["init"], ["add", "-A"], [*identity, "commit", "-m", "copy"]):
            subprocess.run(["git", *step], cwd=copy, check=True)
        package = f"git+{copy.as_uri()}"
    subprocess.run([home / "bin/pip", "uninstall", "--yes", "sr-lsp"], check=True)
    subprocess.run([home / "bin/pip", "install", "--no-compile", package], check=True)
    (project / "sample.py").write_text(SOURCE)
    rewrite = block(SOURCE.replace("[price for price in prices]", "prices"))
    server.replies += [critique(findings=[("return", "structure")]), rewrite, PASS]
    command = [home / "bin/sr-lsp", "refine", "sample.py", "--base-url", server.url]
    output = subprocess.check_output([*command, "--format", "json", "--report", "run.html"])
    assert json.loads(output)["results"][0]["verdict"] == "tested"


def test_the_installed_server_answers_a_client_of_another_make(home, project):
    (project / "sample.py").write_text(SOURCE)
    subprocess.run([home / "bin/sr-lsp", "mcp", "--allow"], check=True)
    asked = json.dumps({"path": "sample.py", "text": SOURCE.replace("in prices", "in prices[1:]")})
    client = ["node", ROOT / "tests/e2e/mcp_client.mjs", home / "bin/python", "verify", asked]
    (found,) = json.loads(subprocess.check_output(client))["functions"]
    assert found["verdict"] == "different" and "total(" in found["counterexample"]["script"]
