"""`sr-lsp record`, and the checks that its calls seed."""

import asyncio
import hashlib
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from sr_lsp.checks.check import Checker
from sr_lsp.checks.recordings import spool
from sr_lsp.checks.recordings.store import Store
from sr_lsp.cli.main import main
from tests.support.helpers import ROOT, code, lay_out, rewrite, site_of, until, versions
from tests.support.scripted import block, critique

SECRET = "zebrafish7quokka"
SHOP = code("""
    import hashlib

    NOBODY = object()


    class Node:
        def __init__(self, name, parent=NOBODY):
            self.name, self.parent, self.children = name, parent, []
            if parent is not NOBODY:
                parent.children.append(self)


    def is_sealed(text):
        return hashlib.sha256(text.encode()).hexdigest().startswith("DIGEST")


    def label(node, weights):
        if node.parent is not NOBODY and is_sealed(node.parent.children[-1].name):
            return [node.name] * (weights[node.name] > 17)
        return []


    def overdue(db, days):
        rows = db.execute("SELECT name, days FROM bills ORDER BY name").fetchall()
        return [name for name, late in rows if late > days]


    def greeting(link):
        first, second = link.recv(64), link.recv(64)
        if is_sealed(first.decode()):
            return first + b":" + second
        return None
""").replace("DIGEST", hashlib.sha256(SECRET.encode()).hexdigest()[:7])
USE = code("""
    import socket, sqlite3, sys
    import shop

    secret = sys.argv[1]
    root = shop.Node("root")
    leaves = [shop.Node(f"leaf{n}", root) for n in range(8)]
    last = shop.Node(secret, root)
    for _ in range(500):
        shop.label(root, {})
    print(len(shop.label(last, {secret: 43 * 97})))

    db = sqlite3.connect(":memory:")
    db.execute("CREATE TABLE bills (name, days)")
    db.executemany("INSERT INTO bills VALUES (?, ?)", [(secret, 41), ("other", 30), ("third", 2)])
    shop.overdue(db, 30)

    near, far = socket.socketpair(type=socket.SOCK_DGRAM)
    far.send(secret.encode()), far.send(b"again")
    shop.greeting(near)
    sys.exit(5)
""")


@pytest.fixture
def shop(project, capfd):
    lay_out({"shop.py": SHOP, "use.py": USE})
    assert main(["record", "--", sys.executable, "use.py", SECRET]) == 5
    said = capfd.readouterr()
    assert said.out == "1\n"
    assert "of 5 functions kept" in said.err


def verified(capfd, was, now, *flags):
    assert was in SHOP
    Path("new.py").write_text(SHOP.replace(was, now))
    main(["verify", "shop.py", "new.py", "--format", "json", *flags])
    said = capfd.readouterr()
    assert "zebra" not in said.out + said.err
    assert "4171" not in said.out
    return json.loads(said.out)


def listed(capfd):
    assert main(["record", "--list", "--format", "json"]) == 0
    found = json.loads(capfd.readouterr().out)
    return found, {each["function"]: each for each in found["functions"]}


@pytest.mark.slow
def test_a_rare_call_with_cyclic_arguments_reaches_what_nothing_else_does(shop, capfd):
    change = (
        "[node.name] * (weights[node.name] > 17)",
        "[node.name][: max(weights[node.name] > 17, 0)]",
    )
    found = verified(capfd, *change)
    assert (found["verdict"], found["basis"]) == ("tested", "real objects"), found["reason"]
    assert [each["source"] for each in found["sources"] if each["lines"]] == ["recorded calls"]
    assert main(["record", "--clear"]) == 0
    capfd.readouterr()
    assert verified(capfd, *change)["basis"] == "isolation"


@pytest.mark.slow
def test_a_recorded_call_is_varied_and_its_values_are_never_shown(shop, capfd):
    found = verified(capfd, "> 17", ">= 17")
    assert found["verdict"] == "different"
    assert found["counterexample"]["input"].startswith("a recorded call of label(node: Node,")
    assert "<hidden-" in found["counterexample"]["new"]
    assert not found["counterexample"]["script"]


@pytest.mark.slow
def test_the_answers_of_a_socket_are_replayed_in_turn(shop, capfd):
    found = verified(capfd, 'first + b":" + second', 'second + b":" + first')
    assert (found["verdict"], found["basis"]) == ("different", "isolation")
    assert "a recorded call of greeting" in found["reason"]


@pytest.mark.slow
def test_another_query_is_checked_on_the_recorded_rows(shop, capfd):
    was = SHOP[SHOP.index("    rows = db") : SHOP.index("\n\ndef greeting")]
    now = '    return [e for e, in db.execute("SELECT name FROM bills WHERE days > ? ORDER BY 1", [days])]\n'
    found = verified(capfd, was, now)
    assert (found["verdict"], found["basis"]) == ("tested", "real objects"), found["reason"]
    assert verified(capfd, was, now.replace("> ?", ">= ?"))["verdict"] == "different"


@pytest.mark.slow
def test_recordings_survive_an_edit_and_a_renamed_parameter(shop, capfd):
    edited = f"# A new first line.\n{SHOP}".replace("weights", "table")
    lay_out({"shop.py": edited, "new.py": edited.replace("> 17", "> 10**6")})
    assert main(["verify", "shop.py", "new.py"]) == 1
    assert "a recorded call of label(node: Node, table: dict)" in " ".join(
        capfd.readouterr().out.split()
    )


def test_no_recorded_value_reaches_the_model_a_report_or_a_saved_run(shop, capfd, server):
    def reply(test):
        old = SHOP[SHOP.index("def label") : SHOP.index("\n\ndef overdue")]
        return block(old.replace("[node.name] * (weights[node.name] > 17)", test))

    server.replies += [
        critique(aspects=("algorithm", "waste")),
        reply("[weights, node.name.upper()]"),
        *[reply("[]")] * 3,
    ]
    kept = ["--save-runs", "runs", "--report", "run.html", "--max-iterations", "2"]
    flags = ["--base-url", server.url, "--task", "optimization", *kept]
    assert main(["refine", "shop.py::label", *flags]) == 0
    files = [Path("run.html"), *Path("runs").iterdir()]
    for text in (json.dumps(server.requests), *(each.read_text() for each in files)):
        assert "a recorded call of label" in text
        assert not re.findall(r"(?i).{0,99}(?:zebra|quokka|leaf\d|\b4171\b).{0,30}", text)


@pytest.mark.slow
def test_a_branch_is_checked_with_the_recordings(shop, capfd):
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for step in (["init"], ["add", "."], ["commit", "-m", "Begin"]):
        subprocess.run([*git, *step], check=True, capture_output=True)
    lay_out({"shop.py": SHOP.replace("> 17", "> 10**6")})
    assert main(["verify", "--git", "HEAD"]) == 1
    assert "a recorded call of label" in " ".join(capfd.readouterr().out.split())


@pytest.mark.slow
def test_a_cached_verdict_is_not_used_once_there_are_recordings(project):
    source = "import zlib\ndef f(n):\n    return 1 if zlib.crc32(b'%d' % n) == 3421780262 else 0\n"
    lay_out({"sample.py": source})
    checker, draft = (
        Checker(False, site_of("sample.py")),
        rewrite(source, "f", source[12:].replace("1 if", "2 if")),
    )
    assert asyncio.run(checker.evidence(draft)).verdict == "unverified"
    main(["record", "--", sys.executable, "-c", "import sample; sample.f(123456789)"])
    evidence = asyncio.run(checker.evidence(draft))
    assert evidence.verdict == "different"
    assert "123456789" not in evidence.reason


@pytest.mark.slow
def test_a_django_call_brings_its_rows(project, capfd):
    models = code("""
        from django.db import models
        class Bill(models.Model):
            code = models.CharField(max_length=40)
        def count():
            return «7→8» if Bill.objects.filter(code__regex="^Q.{9}Z$").exists() else 0
    """)
    settings = "SECRET_KEY = 'x'\nINSTALLED_APPS = ['app']\nDATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': ':memory:'}}"
    manage = code("""
        import os, django
        os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config")
        django.setup()
        from app.models import Bill, count
        with django.db.connection.schema_editor() as editor:
            editor.create_model(Bill)
        Bill.objects.create(code="Q123456789Z")
        count()
    """)
    old, new = versions(models)
    lay_out(
        {
            "app/__init__.py": "",
            "app/models.py": old,
            "new.py": new,
            "config.py": settings,
            "manage.py": manage,
        }
    )
    assert main(["record", "--", sys.executable, "manage.py"]) == 0
    assert main(["verify", "app/models.py", "new.py"]) == 1
    assert "a recorded call of count" in capfd.readouterr().out


@pytest.mark.other_python
@pytest.mark.parametrize("name", ["OLD_PYTHON", "NEW_PYTHON"])
def test_other_pythons_record_and_replay(project, capfd, name):
    lay_out({"shop.py": SHOP, "use.py": USE})
    assert main(["record", "--", os.environ[name], "use.py", SECRET]) == 5
    capfd.readouterr()
    assert (
        verified(capfd, "> 17", "> 10**6", "--python", os.environ[name])["verdict"] == "different"
    )


def test_the_list_has_counts_and_sizes_and_the_folder_is_private(shop, capfd, project):
    found, functions = listed(capfd)
    assert functions["label"]["calls"] == 501
    assert 2 <= functions["label"]["kept"] < 10
    assert functions["is_sealed"]["largest"] == {"text": len(SECRET)}
    assert not Path(found["folder"]).is_relative_to(project)
    assert os.name == "nt" or Path(found["folder"]).stat().st_mode & 0o077 == 0
    assert {each.name for each in project.rglob("*")} == {"pyproject.toml", "shop.py", "use.py"}


def test_the_store_keeps_to_its_limit_and_refuses_another_format(shop, capfd, project, monkeypatch):
    monkeypatch.setattr(spool, "MOST_BYTES", 1500)
    main(["record", "--", sys.executable, "use.py", SECRET])
    capfd.readouterr()
    found, functions = listed(capfd)
    assert functions["label"]["calls"] == 1002
    assert 0 < sum(each.stat().st_size for each in Path(found["folder"], "calls").iterdir()) <= 1500
    index = Store(project.resolve()).index
    index.write_text(index.read_text().replace('"version": 1', '"version": 22'))
    assert main(["record", "--list"]) == 2
    assert "is not in recordings format 1. Delete it" in capfd.readouterr().err
    assert (
        "No recorded call was used" in verified(capfd, "return []", "return list(())")["notes"][0]
    )


UNDISTURBED = code("""
    import asyncio, inspect, sys, weakref

    class Touchy:
        __slots__ = ("__weakref__",)
        def __getattr__(self, name): print("asked for", name); raise AttributeError(name)
        def __reduce_ex__(self, protocol): print("reduced")

    def plain(a, /, b=2, *rest, c, **more):
        "Its docstring."
        return "{a} {b}".format(**locals())

    def counting(items, touchy):
        for each in items:
            yield next(iter([each]))

    async def waiting(value):
        return await asyncio.sleep(0, value)

    def failing(value):
        return (value
            .missing())

    print(__name__, __file__, sys.argv, sys.path[0], sorted(globals()), sys.modules["sitecustomize"].OWN)
    print(plain(1, c=3), plain.__doc__, inspect.signature(plain))
    held = weakref.ref(touchy := Touchy())
    print([*counting((each for each in "ab"), touchy)], asyncio.run(waiting(4)))
    del touchy
    print(held())
    failing(None)
""")


def test_the_command_behaves_as_it_does_unrecorded(project, capfd, monkeypatch):
    lay_out({"script.py": UNDISTURBED, "site/sitecustomize.py": "OWN = 1"})
    monkeypatch.setenv("PYTHONPATH", str(project / "site"))
    usual = subprocess.run([sys.executable, "script.py", "x"], capture_output=True, text=True)
    assert main(["record", "--", sys.executable, "script.py", "x"]) == usual.returncode == 1
    said = capfd.readouterr()
    assert said.out == usual.stdout
    assert said.err.partition("sr-lsp: ")[0] == usual.stderr
    assert {"counting", "waiting", "failing"} <= listed(capfd)[1].keys()


@pytest.mark.skipif(os.name == "nt", reason="signals a process group")
def test_a_server_is_recorded_until_ctrl_c(project, tmp_path_factory):
    serve = "import pathlib, time\ndef handle(n): return n\nhandle(1)\npathlib.Path('up').touch()\ntime.sleep(60)"
    lay_out({"serve.py": serve})
    variables = {"XDG_DATA_HOME": str(tmp_path_factory.mktemp("data")), "PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-m", "sr_lsp", "record", "--", sys.executable, "serve.py"]
    with subprocess.Popen(
        command,
        env=os.environ | variables,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as running:
        until(Path("up").exists)
        os.killpg(running.pid, signal.SIGINT)
        assert "1 call of 1 function kept" in running.communicate()[1]
    assert running.returncode == 130


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ([], "Give a command"),
        (["--list", "--clear"], "Give a command"),
        (["--", "no-such-program"], "Cannot start no-such-program"),
    ],
)
def test_a_mistake_is_named(project, capfd, words, said):
    assert main(["record", *words]) == 2
    assert said in capfd.readouterr().err
