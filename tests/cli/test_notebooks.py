"""Notebooks in `score`, `refine` and `verify`, and through the protocol's notebook sync."""

import json
import subprocess

import nbformat
import pytest

from sr_lsp.base.cells import Cell, as_python
from sr_lsp.cli.main import main
from sr_lsp.syntax.cells import depended_on, problems_in
from sr_lsp.syntax.module import Module
from tests.support.lsp_client import RICH, Editor
from tests.support.notebooks import LOAD, OUTPUT, RENAMED, UNRELATED, WORK, notebook
from tests.support.scripted import PASS, block, critique, renames


@pytest.fixture
def book(project):
    (project / "sales.csv").write_text("ann,3\nbo,4\n")
    (path := project / "my sales.v2.ipynb").write_text(notebook(LOAD, UNRELATED, WORK), "utf-8")
    return path


def refine(server, *words):
    return main(["refine", *map(str, words), "--base-url", server.url, "--model", "scripted"])


@pytest.mark.parametrize(
    ("source", "python"),
    [
        ("%time f()\nx = !ls \\\n  -l\nlen?\n", "#time f()\n# = !ls \\\n  #l\n#en?\n"),
        ('x = ("%d"\n  % 3)\ny = """\n!a"""', None),
        ("%%bash\necho $x", "#%bash\n#cho $x"),
        ("%%time\nf()", "#%time\nf()"),
    ],
)
def test_magics_read_as_comments_of_their_own_length(source, python):
    assert as_python(source) == (python or source)


def test_a_cell_depends_on_what_gives_or_changes_its_names():
    before = [
        "import random, os\nrandom.seed(0)\nos.remove(path)",
        "xs = [1]; ys = [2]\nn = 0\nn += 1\nn += 1",
        "def grow():\n    return n\nxs.append(grow())\nprint(xs)\nys.append(3)",
        "this is not Python",
    ]
    assert depended_on(Cell(before, "", ()), "random.choice(xs)").splitlines() == [
        *("import random, os", "random.seed(0)", "xs = [1]", "n = 0", "n += 1", "n += 1"),
        *("def grow():", "    return n", "xs.append(grow())"),
    ]


@pytest.mark.parametrize(
    ("new", "said"),
    [
        ("y = 1\ny.real", "is a magic"),
        ("#ls\ny = 1\ny.imag", "last expression"),
        ("#ls\nlater = y = 1\ny.real", "uses the name `later`"),
        ("#ls\nimport os\ny = [later for later in 'a']\ny.real", ""),
    ],
)
def test_a_rewrite_leaves_alone_what_no_run_of_the_cell_shows(new, said):
    cell = Cell(["import os"], "!ls\ny = 1\ny.real", ["print(later)"])
    found = " ".join(problems_in(cell, Module(cell.python), Module(new)))
    assert said in found and bool(said) == bool(found)


def test_score_reads_the_cells(book, capsys):
    assert main(["score", ".", "--format", "json"]) == 0
    *_, last = json.loads(capsys.readouterr().out)["files"]
    assert last["path"] == f"{book.name}:cell_4"
    assert [(each["quote"], each["line"]) for each in last["findings"]] == [("foo", 3)]


@pytest.mark.parametrize("saved", [str, lambda e: "\ufeff" + e.replace("\n", "\r\n")])
def test_refine_changes_only_the_cell_and_sends_no_output(book, server, saved):
    book.write_bytes(saved(book.read_text("utf-8")).encode())
    server.replies += [critique(), renames(foo="cents"), PASS]
    assert refine(server, book) == main(["apply"]) == 0
    assert book.read_bytes().decode() == saved(notebook(LOAD, UNRELATED, RENAMED))
    nbformat.validate(nbformat.reads(book.read_text("utf-8-sig"), 4))
    sent = json.dumps(server.requests)
    assert "csv.reader" in sent and OUTPUT not in sent and "socket" not in sent


def test_a_cell_is_written_once_though_another_ranks_between_its_functions(book, server):
    def function(name, steps):
        return f"def {name}(rows):\n    foo = 0\n" + "    foo += rows.pop()\n" * steps + "    return foo\n"  # fmt: skip

    cells = f"{function('first', 9)}\n{function('third', 3)}", function("second", 6)
    book.write_text(notebook(*cells), "utf-8")
    server.replies += [critique(), renames(foo="cents"), PASS] * 3
    assert refine(server, book, "--top", 3, "--jobs", 1, "--no-run", "--write") == 0
    assert book.read_text("utf-8") == notebook(*(e.replace("foo", "cents") for e in cells))


def test_a_rewritten_cell_is_run_after_what_it_needs_and_its_patch_applies(book, server, capfd):
    cell = "total = 0\nfor row in rows:\n    total += int(row[1])\nprint(total)\ntotal"
    better = cell.replace("total += int(row[1])", "total = total + int(row[-1])  # In cents.")
    book.write_text(notebook(LOAD, UNRELATED, cell), "utf-8")
    server.replies += [block(better.replace("-1", "1][:0] + '1'")), block(better)]
    assert refine(server, f"{book}:4", "--instruction", "Spell it out.", "--format", "diff") == 0
    subprocess.run(["git", "apply"], input=capfd.readouterr().out.encode(), check=True)
    assert book.read_text("utf-8") == notebook(LOAD, UNRELATED, better)


@pytest.mark.parametrize(
    ("cells", "verdict"),
    [
        ([RENAMED], "proved"),
        (
            [WORK.replace("foo += int(row[1]) * scale", "foo = foo + int(row[-1]) * scale")],
            "tested",
        ),
        ([WORK.replace("in rows", "in rows[1:]")], "different"),
        ([WORK.replace("echo", "rm")], "unverified"),
        ([WORK, "x = 1"], "unverified"),
    ],
)
def test_verify_gives_each_changed_cell_a_verdict(book, capsys, cells, verdict):
    book.with_name("new.ipynb").write_text(notebook(LOAD, UNRELATED, *cells, indent=2), "utf-8")
    main(["verify", book.name, "new.ipynb", "--format", "json"])
    (row,) = json.loads(capsys.readouterr().out)["functions"]
    assert (row["function"], row["verdict"]) == (f"cell_{3 + len(cells)}", verdict)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"cells": [', "not a sound notebook"),
        ('{"nbformat": 3}', "format 3"),
        (notebook("1").replace('"python"', '"R"'), "in R"),
    ],
)
def test_what_is_no_python_notebook_is_refused(book, server, capsys, text, said):
    book.write_text(text)
    assert refine(server, book) == 2
    assert said in capsys.readouterr().err and not server.requests


def test_a_cell_is_refined_in_an_editor_among_the_cells_as_they_now_are(book, server):
    settings = {"baseUrl": server.url, "model": "scripted", "noRun": True}
    uris = [f"vscode-notebook-cell:{book.as_uri()[7:]}#{at}" for at in range(2)]
    with Editor(settings, RICH) as editor:
        editor.uri, editor.version, editor.text = uris[1], 1, WORK
        cells = [{"kind": 2, "document": each} for each in uris]
        whole = {"uri": book.as_uri(), "notebookType": "jupyter-notebook", "version": 1}
        texts = [
            {"uri": uri, "languageId": "python", "version": 1, "text": text}
            for uri, text in zip(uris, ["%pwd\nrows = ()", WORK], strict=True)
        ]
        opened = {"notebookDocument": whole | {"cells": cells}, "cellTextDocuments": texts}
        editor.notify("notebookDocument/didOpen", **opened)
        where = {"start": {"line": 1, "character": 7}, "end": {"line": 1, "character": 9}}
        typed = {"document": {"uri": uris[0], "version": 2}, "changes": [{"range": where, "text": "['typed']"}]}  # fmt: skip
        change = {"cells": {"textContent": [typed]}}
        editor.notify("notebookDocument/didChange", notebookDocument=whole, change=change)
        assert editor.quoted(editor.diagnostics(bool)[0]["range"]) == "foo"
        server.replies += [critique(), renames(foo="cents"), PASS]
        run = editor.finished(editor.run("Self-Refine selection: readability", 2))
        shown = editor.expect("sr-lsp/review", lambda review: review["reveal"])["params"]
        assert shown["proposal"]["text"] == RENAMED and "rows = ['typed']" in server.prompt(0)
        editor.command("sr-lsp.accept", run=run)
        assert editor.apply_edit() == RENAMED
