"""The answers in `refine -i` that do more than take or leave a hunk."""

import io

from sr_lsp.cli.main import main
from tests.support.scripted import PASS, block, critique, renames

SOURCE = "def total(rows):\n    s = sum(rows)\n    return s * s\n"


def test_again_goes_on_from_the_proposal_and_writes_the_new_one(server, project, monkeypatch):
    (path := project / "sample.py").write_text(SOURCE)
    wanted = "def total(rows):\n    side = sum(rows)\n    return side * side\n"
    server.replies += [critique(), renames(s="amount"), PASS, block(wanted)]
    monkeypatch.setattr("sys.stdin", io.StringIO("again\nCall it side\ny\n"))
    assert main(["refine", "sample.py", "-i", "--no-run", "--base-url", server.url]) == 0
    asked = server.requests[-1]["messages"][-1]["content"]
    assert "Call it side" in asked and "amount * amount" in asked
    assert path.read_text() == wanted


def test_all_that_are_checked_leaves_the_unchecked_hunk_on_show(
    server, project, monkeypatch, capsys
):
    (path := project / "sample.py").write_text(SOURCE)
    server.answer = lambda _: PASS
    unproved = block("def total(rows):\n    return sum(rows) ** 2\n")
    server.replies += [unproved]
    monkeypatch.setattr("sys.stdin", io.StringIO("a\n"))
    flags = ["-i", "--no-run", "--instruction", "Shorten it", "--base-url", server.url]
    main(["refine", "sample.py", *flags])
    assert "Not written without --allow-unverified" in capsys.readouterr().err
    assert path.read_text() == SOURCE
