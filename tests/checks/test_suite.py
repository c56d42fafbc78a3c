"""The project's own tests: which are chosen, how they are run, and what is said of them."""

import asyncio
import json
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from sr_lsp.base.errors import InputError
from sr_lsp.checks import suite
from sr_lsp.checks.suite import reach, runs
from sr_lsp.config.settings import load_settings
from sr_lsp.sandbox.process import Worker
from sr_lsp.syntax.module import Module
from tests.support.helpers import code, site_of, versions

SAMPLE = "def f(n):\n    return n + «1→2»\ndef g():\n    return 0\n"
OLD, WRONG = versions(SAMPLE)
RIGHT = OLD.replace("n + 1", "1 + n")
FRONT = "import sample\ndef front():\n    return sample.f(1)\n"


def case(*bodies, head="import front"):
    tests = "".join(f"    def test_{at}(self):\n        {e}\n" for at, e in enumerate(bodies))
    return f"import unittest\n{head}\nclass T(unittest.TestCase):\n{tests}"


def can_enclose():
    if not shutil.which("unshare"):
        return False
    command = ["unshare", "--user", "--map-current-user", "--mount", "true"]
    return not subprocess.run(command, capture_output=True).returncode


enclosed = pytest.mark.skipif(not can_enclose(), reason="needs user namespaces")


@pytest.fixture
def lay(project, monkeypatch, tmp_path_factory):
    home = tmp_path_factory.mktemp("maps")
    monkeypatch.setattr(reach, "_home", lambda: home)

    def write(files):
        for name, text in files.items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_text(text)

    write({"sample.py": OLD, "front.py": FRONT})
    return write


@pytest.fixture
def surveys(monkeypatch):
    """For each worker that is started, the files that it surveys, or None for a run by name."""
    started, real = [], runs._messages

    def noted(sandbox, subject, request):
        files = sorted(Path(each).name for each in request["targets"])
        started.append(files if request["only"] is None else None)
        return real(sandbox, subject, request)

    monkeypatch.setattr(runs, "_messages", noted)
    return started


def checked(*candidates, **sandbox):
    """The original's run, and what each candidate showed."""
    site = site_of("sample.py", **sandbox)

    def subject(text):
        return site.subject(Module(text), "tests") | {"watched": {"f": 1}}

    async def run():
        found = [await suite.run_on_original(site, subject(OLD), ["f"])]
        for each in candidates:
            original = await suite.run_on_original(site, subject(OLD), ["f"])
            found.append(
                await suite.run_on_candidate(site, (subject(OLD), subject(each)), original)
            )
        return found

    return asyncio.run(run())


def test_tests_are_found_by_what_they_reach_and_the_original_runs_once(lay, surveys):
    lay({"test_a.py": case("assert front.front() == 2", "pass")})
    original, first, second = checked(RIGHT, RIGHT + "\n")
    assert (original.runner, original.trouble) == ("unittest", "")
    assert first.tests == second.tests == {"test_a.py::T::test_0"}
    assert surveys == [["test_a.py"], None, None, None]


@pytest.mark.parametrize(
    ("change", "again"),
    [
        (
            {"front.py": FRONT.replace("f(1)", "f(2)") + "def idle():\n    return 0\n"},
            ["test_a.py"],
        ),
        ({"test_b.py": case("pass", head="import front; X = 1")}, ["test_a.py", "test_b.py"]),
        ({"data.txt": "longer"}, ["test_a.py", "test_b.py"]),
        ({"front.py": FRONT + "def idle():\n    return 1\n"}, None),
    ],
    ids=["a function on the way", "the top of a module", "a file that is read", "neither"],
)
@pytest.mark.slow
def test_what_is_remembered_is_dropped_with_what_it_rests_on(lay, surveys, change, again):
    lay({"front.py": FRONT + "def idle():\n    return 0\n", "data.txt": ""})
    lay({"test_a.py": case("front.front()"), "test_b.py": case("open('data.txt').close()")})
    checked()
    lay(change)
    surveys.clear()
    (original,) = checked()
    assert original.passing == ["test_a.py::T::test_0"]
    assert surveys[0] == again


def test_a_test_that_comes_to_reach_the_code_is_not_missed(lay):
    lay({"test_a.py": case("assert front.front() == 2")})
    lay({"front.py": FRONT.replace("sample.f(1)", "2")})
    assert "Of the project's 1 test, none was seen to reach this code." in checked()[0].trouble
    lay({"front.py": FRONT})
    assert checked(WRONG)[1].failure.input == "the test test_a.py::T::test_0"


@pytest.mark.parametrize("damage", ["{", '{"version": 2}'])
@pytest.mark.slow
def test_the_map_is_private_and_a_damaged_one_is_made_again(lay, damage):
    lay({"test_a.py": case("front.front()")})
    checked()
    (stored,) = reach._home().iterdir()
    assert json.loads(stored.read_text())["version"] == 1
    assert os.name == "nt" or stat.S_IMODE(stored.stat().st_mode) == 0o600
    stored.write_text(damage)
    assert checked()[0].passing


@pytest.mark.slow
def test_a_test_that_crashes_or_hangs_costs_no_other(lay):
    bodies = "front.front()", "os._exit(0)", "while True: pass", "front.front()", "1 / 0"
    lay({"test_sample.py": case(*bodies, head="import front, os")})
    (original,) = checked(test_seconds=2)
    assert original.passing == ["test_sample.py::T::test_0", "test_sample.py::T::test_3"]
    for cause in ("it ends the interpreter", "it does not end in 1 s", "it fails (ZeroDivision"):
        assert f"since on the original {cause}" in original.trouble


@pytest.mark.slow
def test_a_search_that_runs_out_of_time_says_so_and_goes_on_later(lay):
    head = "import front, time\ndef burn():\n    end = time.process_time() + 0.06\n    while time.process_time() < end: pass"
    lay({"test_a.py": case(*["burn()"] * 8, head=head), "test_b.py": case("front.front()")})
    (first,) = checked(test_seconds=0.35)
    assert not first.tests and "ran out before all of test_a.py, test_b.py" in first.trouble
    (second,) = checked(test_seconds=0.35)
    assert (second.passing, second.trouble) == (["test_b.py::T::test_0"], "")


@pytest.mark.slow
def test_a_broken_conftest_stops_only_its_own_folder(lay):
    test = "import front\ndef test_it():\n    front.front()\n"
    lay({"a/conftest.py": "1 / 0", "a/test_a.py": test, "b/test_b.py": test})
    (original,) = checked(variables={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
    assert original.passing == ["b/test_b.py::test_it"]
    assert "a/test_a.py, since on the original pytest stopped (ZeroDivision" in original.trouble


@pytest.mark.slow
def test_a_failing_subtest_is_a_failure(lay):
    lay({"tests.py": case("with self.subTest(): assert front.front() == 2")})
    assert checked(WRONG)[1].failure.new == "fails: AssertionError"


@pytest.mark.slow
def test_djangos_tests_run_without_their_database_server(lay):
    pytest.importorskip("django")
    settings = "SECRET_KEY = 'x'\nINSTALLED_APPS = ['shop']\nDATABASES = {'default': {'ENGINE': 'django.db.backends.postgresql', 'HOST': '127.0.0.1'}}"
    tests = """
        import front
        from django.test import TestCase
        from shop.models import Item
        class T(TestCase):
            def test_it(self):
                self.assertEqual(Item.objects.create(pk=front.front()), Item.objects.get(pk=2))
    """
    lay({"manage.py": "DJANGO_SETTINGS_MODULE = 'conf'", "conf.py": settings})
    lay({"shop/__init__.py": "", "shop/tests.py": code(tests)})
    lay({"shop/models.py": "from django.db import models\nclass Item(models.Model): pass"})
    original, right = checked(RIGHT)
    assert (original.runner, right.tests) == ("Django's runner", {"shop/tests.py::T::test_it"})
    assert "on SQLite, in place of django.db.backends.postgresql" in original.trouble


@pytest.mark.parametrize(
    ("command", "test"),
    [
        ("MODE=on python -m unittest checks", "the test checks.py::T::test_0"),
        ("python script.py", "the test-command"),
        pytest.param("sh -c 'python script.py'", "the test-command", marks=enclosed),
    ],
)
@pytest.mark.slow
def test_the_users_command_is_run(lay, command, test):
    lay(
        {
            "checks.py": case(
                "assert front.front() == 2 and os.environ['MODE']", head="import front, os"
            )
        }
    )
    lay({"script.py": "import front\nassert front.front() == 2"})
    assert checked(WRONG, test_command=command)[1].failure.input == test


def test_a_command_that_does_not_start_is_reported(lay):
    (original,) = checked(test_command="no-such-program")
    assert "test-command, since on the original it fails (FileNotFoundError" in original.trouble


def test_a_repository_cannot_choose_the_command(project):
    (project / "pyproject.toml").write_text('[tool.sr-lsp]\ntest-command = "make"')
    with pytest.raises(InputError, match="may not set test-command"):
        load_settings({}, "flags", project)


@pytest.mark.parametrize("command", ["make 'test", "make && make test", " "])
def test_a_command_must_be_one(tmp_path, command):
    with pytest.raises(InputError, match="test-command"):
        load_settings({"test-command": command}, "flags", tmp_path)


PROCESS = "assert subprocess.check_output([sys.executable, '-c', 'import front; print(front.front())']) == b'2\\n'"


@enclosed
def test_a_process_that_a_test_starts_sees_the_candidate(lay):
    lay({"test_a.py": case(PROCESS, head="import subprocess, sys")})
    subprocess.run([sys.executable, "-m", "compileall", "-q", "."], check=True)
    _, right, wrong = checked(RIGHT, WRONG)
    assert not (right.failure or right.tests) and "start a process" in right.troubles[0]
    assert wrong.failure.input == "the test test_a.py::T::test_0"


def test_without_the_kernel_no_process_starts_and_the_cause_is_given(lay):
    lay({"test_a.py": case(PROCESS, "open('out', 'w')", head="import subprocess, sys, sample")})
    (original,) = checked(system_isolation=False)
    assert original.trouble.count("which is not allowed here since") == 2
    assert not Path("out").exists()


@enclosed
def test_tests_change_only_a_copy_and_leave_no_process(lay, project, tmp_path_factory):
    (outside := tmp_path_factory.mktemp("outside") / "data").write_text("real")
    (project / "link").symlink_to(outside)
    marker = f"987.{os.getpid()}"
    body = f"""
        front.front()
        open('data', 'w').write('changed'); os.remove('front.py'); os.mkdir('made')
        assert subprocess.check_output(['cat', 'data']) == b'changed'
        for each in ('echo x > ', 'rm ', 'chmod 0 ', 'touch ', 'truncate -s0 '):
            assert subprocess.call(each + {str(outside)!r}, shell=True)
        assert subprocess.call('echo x > link', shell=True)
        self.assertRaises(PermissionError, socket.socket)
        subprocess.Popen(['sleep', {marker!r}], start_new_session=True)
    """
    lay(
        {
            "data": "real",
            "test_a.py": case(body.strip(), head="import front, os, socket, subprocess"),
        }
    )
    before = outside.stat()[:], sorted(project.iterdir())
    (original,) = checked()
    assert original.passing, original.trouble
    assert (outside.stat()[:], sorted(project.iterdir())) == before
    assert Path("data").read_text() == outside.read_text() == "real"
    left = [e for e in psutil.process_iter(["cmdline"]) if marker in (e.info["cmdline"] or ())]
    assert not psutil.wait_procs(left, timeout=10)[1]


@pytest.mark.other_python
@pytest.mark.parametrize("variable", ["OLD_PYTHON", "NEW_PYTHON"])
def test_other_pythons_tell_what_each_test_reaches(lay, variable):
    lay({"test_a.py": case("assert front.front() == 2", "front.sample.g()", "front.front()")})
    original, wrong = checked(WRONG, python=os.environ[variable])
    assert original.passing == ["test_a.py::T::test_0", "test_a.py::T::test_2"]
    assert wrong.failure.input == "the test test_a.py::T::test_0"


@pytest.mark.slow
def test_what_varies_in_the_original_is_learnt_once_for_all_candidates(lay, surveys):
    head = "import sample, datetime"
    lay({"test_a.py": case("sample.f(datetime.datetime.now().microsecond / 7)", head=head)})
    checked(RIGHT, RIGHT + "\n")
    assert len(surveys) == 5


@enclosed
def test_the_enclosure_ends_with_a_worker_that_is_killed(lay):
    site = site_of("sample.py")

    async def left():
        async with Worker(site.sandbox, site.subject(Module(OLD), "tests")) as worker:
            await worker.start()
            process = psutil.Process(worker._process.pid)
            (first,) = process.children()
            process.kill()
            psutil.wait_procs([first], timeout=3)
            return first.is_running() and first.status() != psutil.STATUS_ZOMBIE

    assert not asyncio.run(left())


@pytest.mark.slow
def test_a_test_with_very_many_cases_is_sampled_and_that_is_said(lay):
    test = "import front, pytest\n@pytest.mark.parametrize('n', range(400))\ndef test_it(n):\n    n > 395 and front.front()\n"
    lay({"test_a.py": test})
    (original,) = checked(variables={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
    assert original.passing == ["test_a.py::test_it[396]", "test_a.py::test_it[398]"]
    assert "more than 200 cases" in original.trouble


@pytest.mark.slow
def test_a_temporary_file_has_the_same_name_in_each_run(lay, surveys):
    lay(
        {
            "test_a.py": case(
                "sample.f(zlib.crc32(os.path.basename(tempfile.mkdtemp()).encode()))",
                head="import sample, os, tempfile, zlib",
            )
        }
    )
    assert checked(RIGHT)[1].tests and len(surveys) == 3


@pytest.mark.parametrize(
    "text",
    [
        case("pass", "assert self.n == 2") + "    @classmethod\n    def setUpClass(cls):\n        cls.n = front.front()\n",
        "import front, pytest\n@pytest.fixture(scope='session')\ndef n():\n    return front.front()\ndef test_0(n): pass\ndef test_1(n): assert n == 2\n",
        case("pass", "assert N == 2", head="import front\nN = front.front()"),
    ],
    ids=["a class", "a session", "an import"],
)  # fmt: skip
@pytest.mark.slow
def test_what_is_set_up_for_a_test_counts_as_reached_by_it(lay, text):
    lay({"test_a.py": text})
    _, wrong = checked(WRONG, variables={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
    assert wrong.failure.input.endswith("test_1")


@pytest.mark.slow
def test_a_test_that_once_failed_by_chance_is_not_lost(lay, tmp_path_factory):
    (busy := tmp_path_factory.mktemp("machine") / "busy").touch()
    body = f"assert not os.path.exists({str(busy)!r}) and front.front() == 2"
    lay({"test_a.py": case(body, head="import front, os")})
    assert not checked()[0].passing
    busy.unlink()
    original, wrong = checked(WRONG)
    assert wrong.failure and not original.trouble


def test_a_large_file_whose_tests_all_need_the_network_is_given_up(lay, monkeypatch):
    monkeypatch.setattr(runs, "_PATIENCE", 2)
    online = ["socket.create_connection(('127.0.0.1', 9))"] * 12
    lay(
        {
            "test_a.py": case(*online, head="import socket, sample"),
            "test_b.py": case("front.front()"),
        }
    )
    (original,) = checked()
    assert original.passing == ["test_b.py::T::test_0"]
    assert "its first 2 tests were all stopped or skipped" in original.trouble


def test_a_call_that_races_with_other_threads_is_not_compared(lay):
    head = code("""
        import sample, threading
        class Rival(int):
            def __add__(self, other):
                (thread := threading.Thread(target=print, args=("meanwhile",))).start()
                return thread.join() or 2
            __radd__ = __add__
    """)
    racing = "(t := threading.Thread(target=sample.f, args=(Rival(1),))).start(); t.join()"
    lay({"test_a.py": case(racing, "sample.f(Rival(1))", head=head)})
    assert checked(RIGHT)[1].tests == {"test_a.py::T::test_1"}
