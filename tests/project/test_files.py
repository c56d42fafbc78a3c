"""Files as people save them: each gives a clean file's result, with every other byte intact."""

import errno
import json
import os
import subprocess
from pathlib import Path

import pytest

from sr_lsp.base import limits
from sr_lsp.cli.main import main
from tests.support.helpers import refine, versions
from tests.support.scripted import PASS, block, critique, renames

pytestmark = pytest.mark.usefixtures("project")

MARKED = (
    'class Box:\n    def f(self):\n        «t→size» = len("""a\n  b""")\n        return «t→size»\n'
)
RENAME = [critique(), renames(t="size"), PASS]
LAYOUTS = {
    "clean": lambda text: text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "mixed": lambda text: text.replace("\n", "\r\n", 2).encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "latin-1": lambda text: f"# coding: latin-1\n{text}x = 'naïve'\n".encode("latin-1"),
    "gbk": lambda text: f"# -*- coding: gbk -*-\n{text.replace('Box', '盒子')}".encode("gbk"),
    "tabs": lambda text: text.replace("    ", "\t").encode(),
    "two spaces": lambda text: text.replace("    ", "  ").encode(),
    "form feed": lambda text: f"\f\nx = 'a\u2028b\f'\n\f\n{text}".encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "emoji": lambda text: text.replace("):\n        ", "):\n        '🐍é'; ").encode(),
    "odd spacing": lambda text: f"{text}while(0) : pass\nassert(\n  1 ), '\\x41'\n".encode(),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("way", ["edits", "rewrite"])
def test_every_layout_is_kept(server, capsys, layout, way):
    old, new = map(LAYOUTS[layout], versions(MARKED))
    replies = RENAME
    if way == "rewrite":
        lead = "'🐍é'; " * (layout == "emoji")
        method = f'def f(self):\n    {lead}size = len("""a\n  b""")\n    return size'
        replies = [
            critique(findings=[("return t", "structure")]),
            block(method),
            critique("PASS", 5),
        ]
        replies[0] = replies[0].replace('"naming": 2', '"naming": 1')
        replies.insert(1, renames())
    result = refine(server, capsys, old, replies, "--write", "--no-run")
    assert (result["verdict"], Path("sample.py").read_bytes()) == ("proved", new)
    assert result["before"] | {"comments_per_line": 0} == {
        "meaningful_variable_ratio": 0.5,
        "comments_per_line": 0,
        "function_units": 1,
        "complexity": 1,
        "nesting": 0,
        "cognitive_complexity": 0,
    }


@pytest.mark.parametrize("flags", [["--write"], ["--format", "diff"]])
def test_a_symlink_to_a_path_with_spaces_and_accents(server, capsysbinary, project, flags):
    old, new = versions(MARKED)
    real = project / "mon café" / "le prix.py"
    real.parent.mkdir()
    real.write_text(old)
    Path("link.py").symlink_to(real)
    server.replies += RENAME
    assert main(["refine", "link.py", "--base-url", server.url, "--no-run", *flags]) == 0
    if "diff" in flags:
        subprocess.run(["git", "apply"], input=capsysbinary.readouterr().out, check=True)
    assert (Path("link.py").is_symlink(), real.read_text()) == (True, new)


def test_a_read_only_file_is_refused_before_the_model_is_asked(server, capsys):
    Path("sample.py").write_text(versions(MARKED)[0])
    Path("sample.py").chmod(0o444)
    assert main(["refine", "sample.py", "--base-url", server.url, "--write"]) == 2
    assert "read-only" in capsys.readouterr().err
    assert server.requests == []


def test_a_hard_link_is_never_split(server, capsys):
    Path("sample.py").write_text(versions(MARKED)[0])
    Path("twin.py").hardlink_to("sample.py")
    assert main(["refine", "sample.py", "--base-url", server.url, "--write"]) == 2
    assert "hard link" in capsys.readouterr().err
    assert (server.requests, Path("twin.py").samefile("sample.py")) == ([], True)


def test_a_full_disk_leaves_the_file_whole_and_the_result_shown(
    server, capsys, monkeypatch, project
):
    def full(_descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    Path("sample.py").write_text(old := versions(MARKED)[0])
    server.replies += RENAME
    assert (
        main(["refine", "sample.py", "--base-url", server.url, "--write", "--format", "json"]) == 2
    )
    output = capsys.readouterr()
    assert "No space left" in output.err
    assert "+        return size" in json.loads(output.out)["results"][0]["diff"]
    assert Path("sample.py").read_text() == old
    assert sorted(each.name for each in project.iterdir()) == ["pyproject.toml", "sample.py"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"try: pass\nexcept OSError, error: pass\n", "Python 2"),
        (b"raise ValueError, 'no'\n", "Python 2"),
        (b"x = ur'a'\n", "Python 2"),
        (b"x = 10L\n", "Python 2"),
        (b"\x89PNG\r\n\x1a\n\0", "binary"),
        (b"# coding: rot13\n", "encoding"),
        (b"# coding: klingon\n", "unknown encoding: klingon"),
        (b"# na\xefve\n", "Save it as UTF-8"),
        ("a = 1\n".encode("utf-16"), "UTF-16"),
        (b"#" * (limits.FILE_BYTES + 1), "over the limit of 10 MB"),
        (b"def f(a):\n    return " + b"a + " * 300 + b"a\n", "the limit is 200"),
        (b"def f(a):\n" + b"    a()\n" * 3000, "the limit is 3,000. These parts fit: sample.py:2-"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_refined_gets_its_cause(server, capsys, content, cause):
    Path("sample.py").write_bytes(content)
    assert main(["refine", "sample.py", "--base-url", server.url]) == 2
    assert cause in capsys.readouterr().err
    assert server.requests == []


def test_a_block_that_is_offered_can_be_refined_by_itself(server, capsys, monkeypatch):
    loop = "    for row in rows:\n        if len(row) == 0:\n            continue\n        total += len(row)\n"
    filler = (
        "    if total < 0:\n" + "        total += len(str(rows).strip().lower()) * 1000\n" * 200
    )
    source = f"def f(rows: list[str]):\n    total = 0\n{loop}{filler}    return total\n"
    Path("sample.py").write_text(source)
    monkeypatch.setenv("SR_LSP_CONTEXT_TOKENS", "4000")
    assert main(["refine", "sample.py", "--base-url", server.url]) == 2
    assert "These parts fit: sample.py:8-" in capsys.readouterr().err

    better = "for row in rows:\n    if not row:\n        continue\n    total += len(row)"
    replies = [critique(findings=[("len(row) == 0", "structure")]), block(better), PASS]
    result = refine(server, capsys, source, replies, "--write", target="sample.py:3-6")
    assert (result["unit"], result["verdict"]) == ("lines 3-6", "tested")
    assert Path("sample.py").read_text() == source.replace("len(row) == 0", "not row")


LONG = "def f(a):\n    x = {'k':a}\n    «t→total_of_both» = g('one',\n          'two')\n    return «t→total_of_both» + «t→total_of_both»\n"


@pytest.mark.parametrize(
    ("name", "config", "quote"),
    [
        ("pyproject.toml", "[tool.black]\nline-length = 38", '"'),
        ("pyproject.toml", "[tool.black]\nline_length = 38\nskip-string-normalization = true", "'"),
        ("pyproject.toml", "[tool.ruff]\nline-length = 38\n[tool.ruff.format]", '"'),
        ("ruff.toml", "\ufeffline-length = 38\r\n", "'"),
    ],
)
def test_the_projects_formatter_lays_out_the_changed_lines_only(
    server, capsys, name, config, quote
):
    Path(name).write_bytes(config.encode())
    old = versions(LONG)[0].replace("\n", "\r\n").replace("    ", "  ")
    replies = [critique(), renames(t="total_of_both"), PASS]
    assert (
        refine(server, capsys, old.replace("f(a)", "f(a )"), replies, "--write")["verdict"]
        == "proved"
    )
    assert Path("sample.py").read_bytes().decode().split("\r\n") == [
        "def f(a ):",
        "  x = {'k':a}",
        "  total_of_both = g('one', 'two')".replace("'", quote),
        "  return total_of_both + total_of_both",
        "",
    ]


def test_a_line_that_a_rename_makes_too_long_is_wrapped(server, capsys):
    Path("pyproject.toml").write_text("[tool.black]\nline-length = 30")
    source = "def f():\n    t = g()\n    return h(t, t)"
    refine(server, capsys, source, [critique(), renames(t="reading_now"), PASS], "--write")
    assert (
        Path("sample.py")
        .read_text()
        .endswith("h(\n        reading_now,\n        reading_now,\n    )")
    )
