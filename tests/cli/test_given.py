"""What the user gives is taken as it was meant, or refused with the cause."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from sr_lsp.cli.given import text_of
from sr_lsp.cli.main import main
from tests.support.helpers import lay_out

pytestmark = pytest.mark.usefixtures("project")

ROW = {"review": "The soup was fine.", "target": "furious"}


def run(server, given):
    return main(["run", "sentiment", "--base-url", server.url, "--input", given])


def test_neither_a_name_nor_a_key_depends_on_its_case(server):
    lay_out({"IN.JSONL": json.dumps({"Review": ROW["review"], " Target": "furious", "stars": 3})})
    run(server, "IN.JSONL")
    assert "furious" in server.prompt(0)
    assert "stars" not in server.prompt(0)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("reviews.json", None, "no such file"),
        ("my reviews.txt", None, "no such file"),
        ("../data/reviews", None, "no such file"),
        ("in.jsonl", None, "No such file"),
        ("in.jsonl", b'{"review": "a", "traget": "b"}', "in.jsonl:1: unknown key traget"),
        ("in.jsonl", b'{"review": "a", "Review": "b"}', "gives review twice"),
        ("in.jsonl", json.dumps(ROW).encode("utf-16-le"), "UTF-16"),
        ("in.json", json.dumps([ROW], indent=2).encode(), "holds records"),
        ("in.txt", json.dumps(ROW).encode(), "holds records"),
        ("in.csv", b"review,target\na,b", "holds records"),
        ("in.txt", "Fine.".encode("utf-16-le"), "UTF-16"),
        ("in.txt", "Café".encode("latin-1"), "not UTF-8"),
    ],
)
def test_a_slip_is_named_before_the_model_is_asked(server, capsys, name, content, cause):
    if content:
        Path(name).write_bytes(content)
    assert run(server, name) == 2
    assert cause in capsys.readouterr().err
    assert server.requests == []


@pytest.mark.parametrize("text", ["Fine.", "TCP/IP", "3.14", "U.S.A.", "I like Node.js", "a" * 999])
def test_a_text_is_not_taken_for_a_name(text):
    assert text_of(text, "--input") == text


@pytest.mark.parametrize(
    "data", ["é\n".encode("utf-16"), "é\n".encode("latin-1"), "é\r\n".encode("utf-8-sig")]
)
def test_a_sample_reaches_the_script_as_its_bytes(capsys, data):
    script = "import sys\ndata = sys.stdin.buffer.read()\nprint(%s)\n"
    lay_out({"old.py": script % "data.hex()"})
    # The sample is told by a checksum, so that no made-up input can hit on it.
    check = f"sum(data) == {sum(data)} and len(data) == {len(data)} or data.hex()"
    lay_out({"new.py": script % check, "samples/.keep": ""})
    Path("samples/1.txt").write_bytes(data)
    flags = ["--stdin-dir", "samples", "--format", "json"]
    assert main(["verify", "old.py", "new.py", *flags]) == 1
    assert data.hex() in capsys.readouterr().out


def test_a_saved_test_passes_the_same_bytes():
    script = "import sys\nsys.stdout.buffer.write(%s)\n"
    lay_out({"old.py": script % "sys.stdin.buffer.read()", "samples/.keep": ""})
    lay_out({"new.py": script % "bytes(sys.stdin.buffer.read())"})
    Path("samples/1.txt").write_bytes(b"caf\xe9\r\n")
    flags = ["--stdin-dir", "samples", "--save-tests", "pinned.py"]
    assert main(["verify", "old.py", "new.py", *flags]) == 0
    assert r"b'caf\xe9\r\n'" in Path("pinned.py").read_text()
    subprocess.run([sys.executable, "-m", "pytest", "-q", "pinned.py"], check=True)
