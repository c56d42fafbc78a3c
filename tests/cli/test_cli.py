import json
import subprocess
from pathlib import Path

import pytest

from sr_lsp.base.errors import InputError
from sr_lsp.cli.main import main
from sr_lsp.project.files import read_source
from tests.support.helpers import refine
from tests.support.scenario import dead_endpoint
from tests.support.scripted import PASS, block, critique, renames

pytestmark = pytest.mark.usefixtures("project")

SOURCE = "def f(n):\n    t = g(n)\n    return t\n"
REPLIES = [critique(), renames(t="result", n="size"), PASS]


@pytest.mark.parametrize(
    "template",
    [
        b"def f():\r\n    %s = g()\r\n    return %s\r\n# end\n",
        b"# coding: latin-1\n# na\xefve\ndef f():\n    %s = g()\n    return %s",
        b"\xef\xbb\xbfdef f():\n    %s = g()\n    return %s\n",
    ],
)
def test_write_and_patch_change_no_other_byte(server, capsysbinary, project, template):
    path, expected = project / "sample.py", template % (b"result", b"result")
    for flags in (["--write"], ["--format", "diff"]):
        path.write_bytes(template % (b"t", b"t"))
        path.chmod(0o750)
        server.replies += [critique(), renames(t="result"), PASS]
        assert main(["refine", "sample.py", "--base-url", server.url, *flags]) == 0
        output = capsysbinary.readouterr().out
        if "diff" in flags:
            subprocess.run(["git", "apply", "-"], input=output, check=True, capture_output=True)
        else:
            assert path.stat().st_mode & 0o777 == 0o750
        assert path.read_bytes() == expected


def test_nothing_is_written_unless_asked(server, capsys, project):
    assert refine(server, capsys, SOURCE, REPLIES)["changed"]
    assert (project / "sample.py").read_text() == SOURCE


@pytest.mark.parametrize(("flags", "parameter"), [([], "n"), (["--allow-interface"], "size")])
def test_write_changes_the_interface_only_when_asked(server, capsys, project, flags, parameter):
    refine(server, capsys, SOURCE, REPLIES, "--write", *flags)
    assert (project / "sample.py").read_text() == (
        f"def f({parameter}):\n    result = g({parameter})\n    return result\n"
    )


@pytest.mark.parametrize(("flags", "written"), [([], False), (["--allow-unverified"], True)])
def test_write_skips_what_is_unverified(server, capsys, flags, written):
    replies = [critique(), renames(t="result"), PASS]
    result = refine(
        server,
        capsys,
        "def f():\n    t = 1\n    return locals()\n",
        replies,
        "--write",
        "--no-run",
        *flags,
    )
    assert (result["verdict"], result["written"]) == ("unverified", written)


def test_several_units_of_a_file_add_up(server, project):
    one = "def f():\n    t = g()\n    return t\n"
    (project / "two.py").write_text(one + one.replace("f(", "h("))
    server.replies += [critique(), renames(t="result"), PASS, critique(), renames(t="answer"), PASS]
    assert main(["refine", ".", "--base-url", server.url, "--write"]) == 0
    assert (project / "two.py").read_text().split().count("answer") == 2
    assert (project / "two.py").read_text().split().count("result") == 2


def test_a_file_that_changed_meanwhile_is_not_overwritten(project):
    (path := project / "sample.py").write_text("a = 1\n")
    source = read_source(path)
    path.write_text("a = 2\n")
    with pytest.raises(InputError, match="changed after it was read"):
        source.write("b = 1\n")
    assert path.read_text() == "a = 2\n"


def test_the_text_report(server, capsys, project):
    (project / "sample.py").write_text(SOURCE + "# [red]\x1b[2J\n")
    server.replies += REPLIES
    assert main(["refine", "sample.py:2", "--base-url", server.url]) == 0
    output = capsys.readouterr().out
    for part in (
        "`t` does not say",
        "+    result = g(size)",
        "interface change",
        "0.00",
        "tokens in",
        "[red]",
    ):
        assert part in output
    assert "\x1b" not in output


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        (b"", ["absent.py"], "Cannot read"),
        (b"print 'old'\n", ["sample.py"], "Python 2"),
        (b"def f(:\n", ["sample.py"], "sample.py:1"),
        (b"\0\1", ["sample.py"], "binary"),
        (b"a = 1\n# na\xefve\n", ["sample.py"], "not valid utf-8"),
        (b"", ["sample.py"], "holds no code"),
        (b"a = 1\n", ["sample.py:5-9"], "from 1 to 1"),
        (b"def mean(): pass\n", ["sample.py::maen"], "Did you mean mean"),
        (b"a = 1\n", ["sample.py", "--task", "optimisation"], "Did you mean optimization"),
        (b"a = 1\n", ["sample.py", "--max-iterations", "0"], "above zero"),
        (b"a = 1\n", ["sample.py", "--base-url", "localhost:1"], "not a web address"),
        (b"a = 1\n", ["sample.py", "--model", "gpt-4o"], "--base-url"),
    ],
)
def test_bad_input_exits_2_with_one_message(capsys, project, content, arguments, message):
    (project / "sample.py").write_bytes(content)
    assert main(["refine", *arguments]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_a_dead_endpoint_exits_4(capsys, project):
    (project / "sample.py").write_text(SOURCE)
    assert main(["refine", "sample.py", "--base-url", dead_endpoint(), "--model", "any"]) == 4
    assert "cannot be reached" in capsys.readouterr().err


def test_score_goes_on_past_a_file_that_it_cannot_read(capsys, project):
    (project / "bad.py").write_text("def f(:\n")
    (project / "good.py").write_text(SOURCE)
    assert main(["score", ".", "--format", "json"]) == 2
    bad, good = json.loads(capsys.readouterr().out)["files"]
    assert "bad.py:1" in bad["error"]
    assert (good["meaningful_variable_ratio"], good["function_units"]) == (0, 1)
    assert [(each["line"], each["column"]) for each in good["findings"]] == [(1, 7), (2, 5)]


def test_doctor_says_where_settings_came_from(server, capsys, monkeypatch):
    monkeypatch.setenv("SR_LSP_BASE_URL", server.url)
    monkeypatch.setenv("SR_LSP_API_KEY", "sk-123")
    server.replies.append('{"ready": true}')
    assert main(["doctor"]) == 0
    output = capsys.readouterr().out
    assert f"{server.url}, from the environment" in output
    assert "s, in the JSON" in output
    assert "sk-123" not in output


COUNT = "def count(items):\n    return sum(1 for _ in items)\n"
BY_LENGTH = block("def count(items):\n    return len(items)")


def test_an_open_caveat_goes_back_to_the_model_and_is_not_written(server, capsys):
    first = critique(findings=[("sum(1 for _ in items)", "structure")])
    result = refine(server, capsys, COUNT, [first, BY_LENGTH, BY_LENGTH, PASS], "--write")
    assert "It differs when `items` is a one-shot iterator. On count(iter(" in server.prompt(2)
    assert (result["verdict"], result["hunks"][0]["checked"]) == ("tested", False)
    assert Path("sample.py").read_text() == COUNT
