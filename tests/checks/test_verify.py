import json
import subprocess
import sys

import pytest

from sr_lsp.cli.main import main
from tests.support.cases import cases
from tests.support.helpers import code, verify, versions

pytestmark = pytest.mark.usefixtures("project")


@cases("checks/verdicts.toml", "different")
def test_different(marked):
    evidence = verify(*versions(marked))
    assert evidence.verdict == "different", evidence.reason
    assert evidence.counterexample.old != evidence.counterexample.new


@cases("checks/verdicts.toml", "tested")
def test_tested(marked):
    evidence = verify(*versions(marked))
    assert evidence.verdict == "tested", evidence.reason


@cases("checks/verdicts.toml", "unverified")
def test_unverified(marked, reason):
    evidence = verify(*versions(marked))
    assert evidence.verdict == "unverified"
    assert reason in evidence.reason


def test_a_counterexample_is_shrunk():
    evidence = verify(*versions("def f(row: list[int]):\n    return sum(«row→row[:2]»)"))
    assert evidence.counterexample.input == "f([0, 0, 1])"


SECRET = "import zlib\ndef f(word):\n    return «1→2» if zlib.crc32(word.encode()) == 0x5CA2E8E5 else 0\n"


def test_a_doctest_is_an_input():
    marked = SECRET.replace("    return", '    """>>> f("secret")"""\n    return')
    assert verify(*versions(marked)).counterexample.input == "f('secret')"


def test_the_projects_tests_give_inputs_and_leave_the_tree_alone(project):
    old, new = versions(SECRET)
    (project / "sample.py").write_text("raise SystemExit('the buffer is not saved')\n")
    (project / "test_sample.py").write_text(
        "from sample import f\ndef test_f():\n    f('sec' + 'ret')\n"
    )
    assert verify(old, new).counterexample.input == "f('<hidden-1: 6 letters>')"
    assert {each.name for each in project.iterdir()} == {
        "pyproject.toml",
        "sample.py",
        "test_sample.py",
    }


@pytest.mark.parametrize(
    ("already_failing", "verdict"), [(False, "different"), (True, "unverified")]
)
def test_a_project_test_counts_unless_it_already_failed(project, already_failing, verdict):
    (project / "test_sample.py").write_text(
        code(f"""
            import sample
            def test_f(monkeypatch):
                monkeypatch.setattr(sample, "IS_ON", True)
                assert sample.f() == 1 and not {already_failing}
        """)
    )
    (project / "sample.py").touch()
    marked = "IS_ON = False\ndef f():\n    if IS_ON:\n        return «1→2»\n"
    assert verify(*versions(marked)).verdict == verdict


def test_a_package_is_imported_with_its_siblings(project):
    (package := project / "src" / "shop").mkdir(parents=True)
    (package / "__init__.py").write_text("from .prices import total\n")
    (package / "items.py").write_text(
        "class Item:\n    def __init__(self, cents: int):\n        self.cents = cents\n"
    )
    marked = "from .items import Item\ndef total(items: list[Item]):\n    return «sum→max»([0, *(each.cents for each in items)])"
    assert (
        "Item(cents=" in verify(*versions(marked), path=package / "prices.py").counterexample.input
    )


@pytest.mark.parametrize(
    ("change", "status"), [("n + n", 0), ("n * n", 1), ("2 * n if n == n else 0", 3), ("(", 2)]
)
def test_the_commands_exit_status_and_json(project, capsys, change, status):
    (project / "old.py").write_text("def f(n: int):\n    return 2 * n\n")
    (project / "new.py").write_text(f"def f(n: int):\n    return {change}\n")
    assert main(["verify", "old.py", "new.py", "--format", "json"]) == status
    if status != 2:
        report = json.loads(capsys.readouterr().out)
        assert report["inputs"] > 0
        assert (report["counterexample"] is not None) is (status == 1)


def test_given_samples_are_run(project, capsys):
    old, new = versions("print(«1→2» if hash(input()) == hash('open' + ' sesame!') else 0)")
    for name, text in (("old.py", old), ("new.py", new), ("samples/1.txt", "open sesame!\n")):
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_text(text)
    assert main(["verify", "old.py", "new.py", "--stdin-dir", "samples"]) == 1
    assert "open sesame!" in capsys.readouterr().out


def test_saved_tests_pass_on_the_code_and_catch_a_change(project):
    old, new = versions("def f(row: list[int]):\n    return «max(row)→max(list(row))»\n")
    (project / "old.py").write_text(old)
    (project / "new.py").write_text(new)
    assert main(["verify", "old.py", "new.py", "--save-tests", "test_saved.py"]) == 0
    pytest_run = [sys.executable, "-B", "-m", "pytest", "-q", "test_saved.py"]
    assert subprocess.run(pytest_run, capture_output=True).returncode == 0
    (project / "old.py").write_text(old.replace("max(row)", "max(row) + 1"))
    assert subprocess.run(pytest_run, capture_output=True).returncode == 1


@pytest.mark.parametrize(
    ("reading", "verdict"),
    [("[eval(word) for word in input().split()]", "unverified"), ("eval(input())", "tested")],
)
def test_a_name_that_evaluated_input_may_spell_is_not_cleared_by_a_run(project, reading, verdict):
    marked = f"«a→base» = 5\nprint(«a→base», {reading})\n"
    assert verify(*versions(marked), stdin=["3\n"]).verdict == verdict


def test_tests_are_saved_for_a_file_in_another_encoding(project):
    marked = "# coding: latin-1\ndef f(n: int):\n    é = 2\n    return «n * é→é * n»\n"
    for name, text in zip(("old.py", "new.py"), versions(marked), strict=True):
        (project / name).write_text(text, "latin-1")
    assert main(["verify", "old.py", "new.py", "--save-tests", "test_saved.py"]) == 0
    assert "subject.f(" in (project / "test_saved.py").read_text("utf-8")
