"""Scoring, refining and verifying a whole repository."""

import io
import json
import re
import subprocess
import threading
from pathlib import Path

import pytest

from sr_lsp.analysis import file_score as report
from sr_lsp.cli.main import main
from tests.support.scripted import PASS, Refusal, Stream, block, critique, renames

CLEAN = "def clean(price):\n    return price\n"


def murky(name, extra=0):
    body = "    s = load()\n    t = parse(s)\n" + "    log(t)\n" * extra
    return f"def {name}():\n{body}    return s, t\n"


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def git(*arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


def commit(files):
    write(files)
    git("add", "-A")
    git("commit", "-m", "change")


def run(capsys, *arguments, status=0):
    assert main([*arguments, *["--format", "json"] * ("--format" not in arguments)]) == status
    return json.loads(capsys.readouterr().out)


def renamer(request):
    prompt = request["messages"][-1]["content"]
    if "Act on your findings" in prompt:
        return renames(s="text", t="tree")
    return critique() if "Unclear names" in prompt else PASS


@pytest.fixture
def repository(project):
    git("init", "-b", "main")
    two = f"{murky('worst', 5)}\n\n{murky('second', 3)}\n\n{CLEAN}"
    commit({"shop/a.py": two, "shop/b.py": murky("third")})
    return project


@pytest.fixture
def flags(server):
    server.answer = renamer
    return "--base-url", server.url, "--no-run"


def test_score_respects_ignore_files_and_ranks(repository, capsys):
    ignored = ["build/x.py", "shop/gen_1.py", "shop/deep/x.py", "old/x.py", "mine.py", "env/x.py"]
    write(dict.fromkeys(ignored, "print 1") | {"shop/gen_kept.py": CLEAN, "env/pyvenv.cfg": ""})
    write({".gitignore": "build/\ngen_*\n\\\n", "shop/.gitignore": "!gen_kept.py\n/deep"})
    write({"pyproject.toml": 'tool.sr-lsp.ignore = ["old"]', ".git/info/exclude": "mine.py"})
    for folder in (".", "shop"):
        found = run(capsys, "score", folder)
        assert [each["path"] for each in found["files"]] == [
            "shop/a.py",
            "shop/b.py",
            "shop/gen_kept.py",
        ]
    assert [each["name"] for each in found["worst"]] == ["worst", "second", "third"]
    assert "Python 2" in run(capsys, "score", "build", status=2)["files"][0]["error"]


def test_fail_under_and_sarif(repository, capsys):
    score = run(capsys, "score", ".")["score"]
    run(capsys, "score", ".", f"--fail-under={score}")
    (sarif,) = run(capsys, "score", "shop/b.py", "--fail-under=0.9", "--format", "sarif", status=1)[
        "runs"
    ]
    assert sarif["results"][0]["ruleId"] in [
        each["id"] for each in sarif["tool"]["driver"]["rules"]
    ]
    assert sarif["results"][0]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "shop/b.py"},
        "region": {"startLine": 2, "startColumn": 5, "endColumn": 6},
    }


def test_only_changed_content_is_scored_again(repository, capsys, monkeypatch):
    first, scored, real = run(capsys, "score", "."), [], report.report_on
    monkeypatch.setattr(report, "report_on", lambda *given: scored.append(given[0]) or real(*given))
    Path("shop/b.py").rename("shop/c.py")
    write({"shop/d.py": f"# {repository}\n"})
    assert run(capsys, "score", ".")["files"][1] == first["files"][1] | {"path": "shop/c.py"}
    assert scored == ["shop/d.py"]


def test_many_cores_give_what_one_does(project, capsys):
    write({f"{name}.py": f"# {project}\n#{'.' * 300_000}\n{murky(name)}" for name in "ab"})
    found = run(capsys, "score", ".")["files"]
    assert [(each["path"], each["units"][0]["name"]) for each in found] == [
        ("a.py", "a"),
        ("b.py", "b"),
    ]


def test_the_top_units_go_side_by_side_into_one_patch(repository, server, flags, capsysbinary):
    together, running, most = threading.Barrier(2, timeout=60), [], []

    def answer(request):
        running.append(request)
        most.append(len(running))
        if len(most) <= 2:
            together.wait()
        running.remove(request)
        return renamer(request)

    server.answer = answer
    assert main(["refine", ".", "--top", "3", "--jobs", "2", "--format", "diff", *flags]) == 0
    subprocess.run(["git", "apply"], input=capsysbinary.readouterr().out, check=True)
    assert max(most) == 2
    assert [Path(f"shop/{name}.py").read_text().count("text = load()") for name in "ab"] == [2, 1]


def test_an_interrupted_run_resumes(repository, server, flags, capsys):
    arguments = "refine", ".", "--top", "2", "--jobs", "1", "--write", *flags
    server.answer = lambda request: (
        renamer(request) if len(server.requests) < 5 else Refusal(401, {})
    )
    assert [each["written"] for each in run(capsys, *arguments, status=4)["results"]] == [False]
    server.answer = renamer
    del server.requests[:]
    results = run(capsys, *arguments)["results"]
    assert [(each["unit"], each["written"]) for each in results] == [
        ("worst", True),
        ("second", True),
    ]
    assert len(server.requests) == 2


def test_the_token_budget_holds_for_the_whole_run(repository, server, flags, capsys):
    server.answer = lambda request: Stream([renamer(request)], prompt_tokens=len(str(request)) // 4)
    assert main(["refine", "shop", "--total-tokens", "5000", *flags]) == 0
    assert "The token budget is spent" in capsys.readouterr().err
    assert 0 < len(server.requests) < 10


def test_one_bad_file_or_unit_does_not_stop_the_rest(repository, server, flags, capsys):
    write({"shop/0.py": "print 1"})
    server.answer = lambda request: "No." if "def worst" in str(request) else renamer(request)
    results = run(capsys, "refine", "shop", *flags, status=4)["results"]
    assert [each["unit"] for each in results if each["changed"]] == ["second", "third"]


def test_each_hunk_can_be_asked_about(repository, flags, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("what\nn\ny\nq\n"))
    before = Path("shop/a.py").read_text()
    assert main(["refine", "shop", "-i", *flags]) == 0
    assert re.search(r"shop/a.py::worst, 2 of \d: rename `t` to `tree`", capsys.readouterr().err)
    assert Path("shop/a.py").read_text() == re.sub(r"\bt\b", "tree", before, count=7)
    assert Path("shop/b.py").read_text() == murky("third")


def test_with_no_hunk_to_ask_about_it_says_why(project, server, capsys):
    write({"m.py": CLEAN})
    server.answer = renamer
    assert main(["refine", "m.py", "-i", "--base-url", server.url]) == 0
    assert "Nothing better was found for clean." in capsys.readouterr().out


def test_two_rewrites_share_one_new_import(project, server, capsys):
    write({"m.py": "def f(size):\n    return size**0.5\n\n\ndef g(size):\n    return size**0.5\n"})
    for name in "fg":
        rewritten = f"import math\ndef {name}(size):\n    return math.sqrt(size)"
        server.replies += [critique(findings=[("size**0.5", "structure")]), block(rewritten), PASS]
        server.replies.append(block(rewritten))  # It is asked for a form that can be proved.
    run(
        capsys,
        "refine",
        "m.py",
        "--base-url",
        server.url,
        "--no-run",
        "--write",
        "--allow-unverified",
    )
    assert re.findall(r"import math|sqrt", Path("m.py").read_text()) == [
        "import math",
        "sqrt",
        "sqrt",
    ]


def test_changed_takes_the_functions_of_this_branch(repository, flags, capsys):
    git("checkout", "-b", "side")
    git("mv", "shop/b.py", "shop/moved.py")
    commit({"shop/a.py": Path("shop/a.py").read_text().replace("second()", "second(*, path=1)")})
    write({"new.py": murky("fresh")})
    results = run(capsys, "refine", ".", "--changed", "main", *flags)["results"]
    assert [each["unit"] for each in results] == ["fresh", "second"]
    assert main(["refine", ".", "--changed", "nowhere", *flags]) == 2
    assert "Check that nowhere exists" in capsys.readouterr().err


def test_verify_checks_every_function_that_a_branch_changed(repository, capsys):
    old = {
        "renamed": "t = n + 1\n    return t",
        "tidied": "return n + n",
        "broken": "return max(n, 0)",
        "untouched": "return n",
    }
    new = old | {
        "renamed": "u = n + 1\n    return u",
        "tidied": "return 2 * n",
        "broken": "return n",
    }
    texts = [
        "".join(f"def {name}(n: int):\n    {body}\n" for name, body in side.items())
        for side in (old, new | {"added": "return n"})
    ]
    commit({"sums.py": texts[0]})
    assert run(capsys, "verify", "--git", "main") == {
        "verdict": None,
        "functions": [],
        "unchecked": [],
    }
    git("checkout", "-b", "side")
    commit({"sums.py": texts[1]})
    Path("shop/b.py").unlink()
    found = run(capsys, "verify", "--git", "main", status=1)["functions"]
    assert {each["function"]: each["verdict"] for each in found} == {
        "<module>": "different",
        "renamed": "proved",
        "tidied": "tested",
        "broken": "different",
    }
