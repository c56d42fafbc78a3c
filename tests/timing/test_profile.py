"""From a command to its hot functions, their hints, and a race of the whole command."""

import json
import shlex
import sys
from collections import Counter

import pytest

from sr_lsp.cli.main import main
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.timing.hot import ranked, with_its_helpers
from tests.support.helpers import code
from tests.support.lsp_client import Editor
from tests.support.scripted import block, critique

APP = code("""
    import time


    def is_known(name, known):
        return name in known


    def fresh(names: list[str]):
        known = []
        for name in names:
            if not is_known(name, known):
                known.append(name)
        return len(known)


    def main():
        with open("runs.txt", "a") as runs:
            runs.write("once")
        names, until = [str(each) for each in range(600)], time.process_time() + 1.0
        while time.process_time() < until:
            count = fresh(names)
        print(count)


    if __name__ == "__main__":
        main()
        with open(__file__) as source:
            print("known.app" + "end" in source.read())
""")
COMMAND = [sys.executable, "app.py"]


def test_time_in_a_library_goes_to_the_innermost_function_of_the_project(project):
    (project / "app.py").write_text(APP)
    (project / "test_app.py").write_text("def test():\n    pass\n")
    app, test, library = (str(project / e) for e in ("app.py", "test_app.py", "../library.py"))
    stacks = Counter(
        {
            ((test, 2), (app, 21), (app, 11), (app, 5)): 5,
            ((test, 2), (app, 21), (app, 11), (app, 5), (library, 9)): 2,
            ((test, 2), (app, 19)): 2,
            ((test, 2), (library, 9)): 1,
        }
    )
    hot = ranked(stacks, Snapshot.of(project))
    assert [(e.name, round(e.share, 2), round(e.total, 2)) for e in hot] == [
        ("is_known", 0.7, 0.7),
        ("main", 0.2, 0.9),
        ("fresh", 0, 0.7),
    ]
    unit, group = with_its_helpers(hot[0], hot)
    assert ([e.name for e in group], unit.name) == (["is_known", "fresh"], "lines 4-13")


def test_a_profile_is_json_a_flame_graph_and_hints_that_follow_their_lines(project, capfd):
    (project / "app.py").write_text(APP)
    assert main(["profile", "--format", "json", "--out", "flames.json", "--", *COMMAND]) == 0
    out, err = capfd.readouterr()
    first = json.loads(out)["functions"][0]
    assert (first["function"], first["lines"][0]["line"], "600\nTrue" in err) == (
        "is_known",
        5,
        True,
    )
    assert "speedscope" in json.loads((project / "flames.json").read_text())["$schema"]
    with Editor({}) as editor:
        editor.open(project / "app.py", "# Moved.\n" + APP)
        hot, *_ = editor.diagnostics(lambda found: any(e["code"] == "profile" for e in found))
        assert hot["range"]["start"]["line"] == 5 and "app.py`" in hot["message"]
        action = editor.actions(5, 4)["Self-Refine: optimize this function"]
        assert action["command"]["arguments"][0]["task"] == "optimization"


def test_a_process_that_turns_into_python_late_is_profiled(project, capfd):
    """As under pyenv's shims and `poetry run`."""
    (project / "app.py").write_text(APP + "    raise SystemExit(5)\n")
    late = f"sleep 0.4; exec {shlex.join(COMMAND)}"
    assert main(["profile", "--format", "json", "--", "sh", "-c", late]) == 5
    assert json.loads(capfd.readouterr().out)["functions"][0]["function"] == "is_known"


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["profile", "--", "no-such-program"], 2, "Cannot start no-such-program"),
        (["profile", "--", sys.executable, "-c", "exit(7)"], 7, "ended with status 7"),
        (["refine", "--workload", "a | b"], 2, "sh -c"),
        (["refine", "--workload", "a", "--task", "readability"], 2, "Drop --task"),
        (["refine", "--workload", "a", "--no-run"], 2, "no-run is set"),
        (["refine"], 2, "Name what to refine"),
    ],
)
def test_a_slip_is_explained(project, capfd, words, status, said):
    assert main(words) == status
    assert said in "".join(capfd.readouterr())


@pytest.mark.slow
@pytest.mark.parametrize("is_seen", [False, True])
def test_a_workload_is_refined_and_then_run_whole(project, server, capfd, is_seen):
    """The program reads its own source, which no call of a function shows."""
    (project / "app.py").write_text(APP)
    unit = APP[APP.index("def is_known") : APP.index("def main")]
    adds = "known.add(name)" if is_seen else "known.add(name)  # Not known.append."
    faster = unit.replace("known = []", "known = set()").replace("known.append(name)", adds)
    server.replies += [critique(aspects=("algorithm", "waste")), block(faster)]
    flags = ["--base-url", server.url, "--model", "m", "--format", "json", "--write"]
    status = main(["refine", "--workload", shlex.join(COMMAND), "--max-iterations=1", *flags])
    out, err = capfd.readouterr()
    assert '"workload": {' in out, err
    (result,), whole = json.loads(out)["results"], json.loads(out)["workload"]
    assert "app.py::is_known, with fresh" in err
    assert "recorded calls of fresh" in result["timing"]["workload"]
    assert (project / "runs.txt").read_text() == "once"
    assert (whole["verdict"] == "different", status == 1) == (is_seen, is_seen)
    assert ((project / "app.py").read_text() == APP) == is_seen
    assert is_seen or whole["race"]["pairs"] >= 6
