import json
import subprocess
import sys

import pytest

from sr_lsp.cli.main import main
from tests.support.helpers import code, verify, versions

pytestmark = pytest.mark.usefixtures("project")


DIFFERENT = {
    "a boundary": "def f(age):\n    return 'adult' if age «>=→>» 18 else 'minor'",
    "a type": "def f(row):\n    return «list→tuple»(row)",
    "a mutated argument": "def f(row):\n    «row = row + [0]→row += [0]»\n    return len(row)",
    "a global": "calls = []\ndef f(n):\n    «calls.append(n)→pass»\n    return n",
    "a mutable default": "def f(n, seen=[]):\n    «seen = list(seen)→pass»\n    seen.append(n)\n    return len(seen)",
    "a cache's key": "memo = {}\ndef f(n: int, m: int):\n    return «n + m→_memo.setdefault(n, n + m)»\n«→_memo = {}»",
    "a message": "def f(n):\n    if n < 0:\n        raise ValueError('«negative→bad»')",
    "a generator's items": "def f(row):\n    yield from «row→row[:3]»",
    "a hang": "def f(n: int):\n    while n «> 0→!= 0»:\n        n -= 2",
    "a file": "def f(text: str):\n    with open('out', 'w') as out:\n        out.write(text«→.strip()»)",
    "a log": "import logging\ndef f(n):\n    logging.«warning→error»('saw %s', n)",
    "a callback's order": "def f(row, notify):\n    for item in «row→reversed(row)»:\n        notify(item)",
    "a dataclass": "from dataclasses import dataclass\n@dataclass\nclass Box:\n    w: int\n    h: int\ndef f(box: Box):\n    return box.w * box.«h→w»",
    "an enum": "import enum\nclass Side(enum.Enum):\n    L = 1\n    R = 2\ndef f(side: Side):\n    return «side is Side.L→True»",
    "a pattern": "import re\ndef f(text):\n    if m := re.fullmatch(r'(\\d+)-([a-z]+)', text):\n        return m[«1→2»]",
    "a constant": "«RATE = 2→RATE = 3»\ndef f(n):\n    return n * RATE",
    "a top-level value": "LIMIT = «2→3»",
    "a signature": "def f(n«→, m=0»):\n    return n",
    "a kind": "«→async »def f(n):\n    return n",
    "an import": "«→import not_installed_anywhere»\ndef f(n):\n    return n",
    "an undefined name": "def f(n):\n    return «n→count»",
    "a script": "n = int(input())\nrows = [list(map(int, input().split())) for _ in range(n)]\nprint(«max→min»(a * b for a, b in rows))",
    "a returned function": "def f(step: int):\n    def add(n):\n        return n «+→-» step\n    return add",
    "a captured value": "def make(strict):\n    return lambda n: n * strict\ndef f():\n    return make(«True→False»)",
    "a state that takes calls": "class Bag(set):\n    def put(self, item):\n        self.add(item)\n    def take(self, item):\n        if item in self:\n            return «1→2»",
    "a folder": "import os\ndef f(top):\n    for _, folders, _ in os.walk(top):\n        if folders:\n            return «folders→None»",
    "a cached property": "import functools\nclass A:\n    @functools.cached_property\n    def size(self):\n        return «1→2»",
    "a handler": "def f(client):\n    try:\n        return client.fetch()\n    except ConnectionError:\n        return «None→[]»",
    "a sentinel": "UNSET = object()\ndef f(n: int, limit):\n    if limit is UNSET:\n        return «n→-n»\n    return min(n, limit)",
    "a hang on a thread": "import threading\ndef main():\n    n = int(input()) % 9\n    while n «> 0→!= 0»:\n        n -= 2\nthreading.Thread(target=main).start()",
    "an exit status": "import sys\nif int(input()) > 2:\n    sys.exit(«1→2»)",
}  # fmt: skip

TESTED = {
    "a rounding error": "def f(row: list[float]):\n    return sum(«row→reversed(row)»)",
    "an iterator's kind": "def f(row):\n    return «map(str, row)→(str(each) for each in row)»",
    "dates and ids": "import uuid\nfrom datetime import datetime\ndef f():\n    «return→made =» datetime.now(), uuid.uuid4()\n    «→return made»",
    "an inlined helper": "«def _twice(n): return 2 * n→»\ndef f(n: int):\n    return «_twice(n)→n + n»",
    "a method": "class A:\n    def __init__(self):\n        self.items = []\n    def add(self, item):\n        «self.items.append(item)→self.items.extend([item])»",
    "a class method": "class A:\n    @classmethod\n    def of(cls, *sizes, **named):\n        return cls(), «len(sizes)→sum(1 for _ in sizes)»",
    "another way to read": "import sys\n«input = sys.stdin.readline→»\nfor _ in range(int(input()) * 9):\n    print(input().strip())",
    "a count and a length": "n = int(input())\nrow = list(map(int, input().split()))\nprint(sum(row) / «n→len(row)»)",
    "a script on a thread": "import sys, threading\ndef main():\n    print(sum(«range(int(input()) % 9999)→list(range(int(input()) % 9999))»))\nthreading.Thread(target=main).start()\nsys.exit()",
    "a pool left open": "import concurrent.futures as cf\npool = cf.ThreadPoolExecutor(1)\nprint(pool.submit(abs, int(input())).result()«→ + 0»)",
    "a script that evaluates": "«n→size» = int(eval(input()))\nprint(«n→size» * 2)",
}  # fmt: skip

UNVERIFIED = {
    "always fails": ("def f(n):\n    return «n→(n + 0)».no.such().thing + object()", "fails on nearly all"),
    "never reached": ("def f(n: int):\n    return «1→2» if n != n else 0", "No input reached"),
    "a condition that goes one way": ("def f(n: int):\n    if n * n == «-1→-2»:\n        return 1", "No input reached"),
    "a loop that never turns": ("def f(n: int):\n    for _ in range(n - n - «1→2»):\n        print(n)", "No input reached"),
    "unsteady": ("import time\ndef f():\n    return time.monotonic_ns()«→ + 0»", "each run"),
    "a new reach": ("def f(n: int):\n    return «n→eval('n')»", "reaches for eval"),
    "a placeholder": ("def f(n: int):\n    «→# rest of the code unchanged»\n    return n«→ + 0»", "left out"),
}  # fmt: skip


@pytest.mark.parametrize("marked", DIFFERENT.values(), ids=DIFFERENT)
def test_different(marked):
    evidence = verify(*versions(marked))
    assert evidence.verdict == "different", evidence.reason
    assert evidence.counterexample.old != evidence.counterexample.new


@pytest.mark.parametrize("marked", TESTED.values(), ids=TESTED)
def test_tested(marked):
    evidence = verify(*versions(marked))
    assert evidence.verdict == "tested", evidence.reason


@pytest.mark.parametrize(("marked", "reason"), UNVERIFIED.values(), ids=UNVERIFIED)
def test_unverified(marked, reason):
    evidence = verify(*versions(marked))
    assert evidence.verdict == "unverified"
    assert reason in evidence.reason


def test_a_counterexample_is_shrunk():
    evidence = verify(*versions("def f(row: list[int]):\n    return sum(«row→row[:2]»)"))
    assert evidence.counterexample.input == "f([0, 0, 1])"


def test_an_input_that_nothing_suggests_earns_only_a_caveat():
    evidence = verify(*versions("def f(items):\n    return «sum(1 for _ in items)→len(items)»"))
    assert evidence.verdict == "tested"
    assert any("iterator" in caveat for caveat in evidence.runs.caveats)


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
    assert verify(old, new).counterexample.input == "f('secret')"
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
                monkeypatch.setattr(sample, "is_on", lambda: True)
                assert sample.f() == 1 and not {already_failing}
        """)
    )
    (project / "sample.py").touch()
    marked = "def is_on():\n    return False\ndef f():\n    if is_on():\n        return «1→2»\n"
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
