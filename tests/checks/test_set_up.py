"""Examples and set-up code, from the user and from a model."""

import hashlib
import json
import subprocess
import sys

import pytest

from sr_lsp.cli.main import main
from tests.support.helpers import code, lay_out, versions
from tests.support.scripted import block

DIGEST = hashlib.md5(b"open sesame").hexdigest()
VAULT = code("""
    import hashlib, json, urllib.request

    class Door:
        def __init__(self, word):
            self.word, self.me, self.uses = word, self, 3

    def opened(door, log=None):
        if hashlib.md5(str(door.word).encode()).hexdigest() == "DIGEST":
            CHANGE
        return None

    def enter(text):
        return [opened(Door(json.loads(text)["word"]))]
""").replace("DIGEST", DIGEST)
SAME = "return «door.uses + 1→1 + door.uses»"


def verified(capsys, change, *flags, source=VAULT):
    old, new = versions(source.replace("CHANGE", change))
    lay_out({"vault.py": old, "new.py": new})
    main(["verify", "vault.py", "new.py", "--format", "json", *flags])
    said = capsys.readouterr()
    assert said.out, said.err
    return json.loads(said.out)


def reached_by(found):
    return {each["source"]: each["lines"] for each in found["sources"] if each["lines"]}


def test_an_example_may_call_a_caller_and_each_unused_one_is_reported(project, capsys):
    examples = [
        "enter(json.dumps({'word': string.capwords('open sesame').lower()}))",
        "len('a')",
        "opened(nothing)",
    ]
    found = verified(capsys, SAME, *(e for each in examples for e in ("--example", each)))
    assert (found["verdict"], found["basis"]) == ("tested", "real objects")
    assert reached_by(found) == {"examples": [9]}
    idle, broken = found["notes"]
    assert "`len('a')` was not used: it calls none of the functions" in idle
    assert "`opened(nothing)` was not used" in broken
    assert "NameError" in broken


def test_an_example_of_a_method_may_leave_its_object_out(project, capsys):
    source = f"import hashlib\nclass Lock:\n    def fits(self, key):\n        return «1→2» if hashlib.md5(key).hexdigest() == '{DIGEST}' else 0\n"
    found = verified(capsys, "", "--example", "fits(b'open sesame')", source=source)
    assert found["counterexample"]["input"] == "Lock().fits(b'open sesame')"


def test_an_example_s_objects_are_varied(project, capsys):
    found = verified(
        capsys, "return door.uses «>→>=» 40", "--example", "opened(Door('open sesame'))"
    )
    assert found["verdict"] == "different"
    assert "door.uses is 40" in found["reason"]


def test_a_difference_on_an_example_has_a_script_that_shows_it(project, capsys):
    found = verified(capsys, "return door.uses «+→-» 1", "--example", "opened(Door('open sesame'))")
    run = subprocess.run(
        [sys.executable, "-c", found["counterexample"]["script"]], capture_output=True
    )
    assert run.stdout.split() == [b"4"]


@pytest.mark.parametrize(
    ("change", "set_up", "said"),
    [
        (
            "urllib.request.urlopen('http://127.0.0.1:9'«, timeout=5→»)",
            "from unittest import mock\nmock.patch('urllib.request.urlopen').start()\nopened(door)",
            "`urlopen` is given other arguments",
        ),
        (
            "log.execute('DELETE FROM t WHERE n «>→>=» 1')",
            "import sqlite3\ndb = sqlite3.connect(':memory:')\ndb.executescript('CREATE TABLE t (n); INSERT INTO t VALUES (1)')\nopened(door, db)",
            "INSERT INTO",
        ),
        (
            "open(log, 'a').write('«a→b»')",
            "import tempfile\n1 / 0\nwith tempfile.TemporaryDirectory() as folder:\n    opened(door, folder + '/log')",
            "log` differs afterwards",
        ),
    ],
    ids=["mock", "rows", "file"],
)
def test_what_the_code_does_to_a_set_up_s_things_is_compared(project, capsys, change, set_up, said):
    lay_out({"scene.py": f"door = Door('open sesame')\n{set_up}\n"})
    found = verified(capsys, change, "--setup", "scene.py")
    assert found["verdict"] == "different"
    assert said in found["reason"]


@pytest.mark.slow
def test_set_up_code_cannot_write_outside_the_sandbox(project, capsys):
    lay_out(
        {
            "scene.py": f"import os\nopen({str(project / 'mark')!r}, 'w')\nopened(Door('open sesame'))\n"
        }
    )
    found = verified(capsys, SAME, "--setup", "scene.py")
    assert found["verdict"] == "unverified"
    assert "The set-up code was not used: it tries to write to" in found["notes"][0]
    assert not (project / "mark").exists()


@pytest.mark.slow
def test_an_example_fixes_a_table_s_columns(project, capsys):
    source = "def busy(table):\n    name = table.columns[1]\n    return len(table[table[name] «>→>=» 50].groupby('city'))\n"
    example = "busy(pandas.DataFrame({'city': ['a'], 'load': [3], 'at': pandas.to_datetime(['2020-01-01'])}))"
    found = verified(capsys, "", "--example", example, source=source)
    assert found["verdict"] == "different"
    assert all(f"'{each}'" in found["counterexample"]["input"] for each in ("city", "load", "at"))


@pytest.mark.slow
def test_the_model_sees_the_lines_tries_again_and_what_helps_is_kept(project, capsys, server):
    server.replies += [
        block("opened(Door(unknown))"),
        "Here:\n" + block("opened(Door('open sesame'))"),
    ]
    found = verified(capsys, SAME, "--ask-model", "--base-url", server.url)
    assert (found["verdict"], reached_by(found)) == ("tested", {"set-up code": [9]})
    assert "9:         return 1 + door.uses" in server.prompt(0)
    assert "reached nothing new" in server.prompt(1)
    assert "NameError" in server.prompt(1)
    assert verified(capsys, "return door.uses «+→-» 1")["verdict"] == "different"


@pytest.mark.slow
def test_code_that_does_not_help_is_not_kept(project, capsys, server):
    server.replies += [block("opened(Door('no'))"), "I cannot.", "It is just too hard."]
    found = verified(capsys, SAME, "--ask-model", "--base-url", server.url)
    assert found["verdict"] == "unverified"
    assert found["notes"][-1].endswith("did not help.")
    main(["record", "--list", "--format", "json"])
    assert json.loads(capsys.readouterr().out)["files_with_set_up"] == 0


@pytest.mark.parametrize(
    ("flags", "said"),
    [(["--example", "f(1"], "is not Python"), (["--setup", "absent.py"], "absent.py")],
)
def test_a_mistake_is_named(project, capsys, flags, said):
    lay_out({"old.py": "def f(n):\n    return n\n"})
    assert main(["verify", "old.py", "old.py", *flags]) == 2
    assert said in capsys.readouterr().err
