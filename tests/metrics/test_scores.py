"""The readability score rises for honest work, and for nothing else."""

import re
import tomllib
from pathlib import Path

import pytest

from sr_lsp.analysis.file_score import report_on
from sr_lsp.analysis.mends import mends_for
from sr_lsp.analysis.outline import Outline
from sr_lsp.analysis.scores import ranked, reports_on
from sr_lsp.config.rubrics.load import load_rubric
from sr_lsp.metrics.findings import measured_findings
from sr_lsp.metrics.marks import marks_of, total_of
from sr_lsp.metrics.measures import measure
from sr_lsp.report.scoring import score_changes
from tests.support.cases import cases
from tests.support.helpers import unit_in

RUBRIC = load_rubric("readability")
TABLE = tomllib.loads((Path(__file__).parents[1] / "cases/metrics/scores.toml").read_text())
BEFORE = TABLE["original"]["before"]
STEPS = "def run(job):\n" + "".join(f"    job.step({at})\n" for at in range(20))


def marks(source, original=BEFORE):
    return marks_of(unit_in(source), unit_in(original), RUBRIC)


def score(source, original=BEFORE):
    return total_of(marks(source, original), RUBRIC)


def commented(*comments):
    return BEFORE.replace("    return", "".join(f"    # {e}\n\n" for e in comments) + "    return")


@cases("metrics/scores.toml", "better")
def test_honest_work_clearly_beats_the_original(after):
    assert score(after) >= score(BEFORE) + RUBRIC.stop.min_gain


@cases("metrics/scores.toml", "no_better")
def test_shreds_score_below_the_original(after):
    assert score(after) < score(BEFORE)
    private = re.sub(r"(?<![.\w])(?!settle\(|len\()(\w+\()", r"_\1", after)
    old, new = (report_on("a.py", e.encode(), RUBRIC)["units"][0] for e in (BEFORE, private))
    assert new["score"] < old["score"]


@pytest.mark.parametrize(
    "padded",
    [
        commented("Return the settled list"),
        commented("ledger.reopen()"),
        commented("This part is very important.", "Lorem ipsum dolor sit amet."),
        commented(*["Orders come from the old shop, which is gone."] * 5),
        BEFORE.replace("\n", '\n    """Performs some essential magic."""\n', 1),
        BEFORE + "def spare(first, second):\n    return first + second\n",
        BEFORE.replace("settle(", "_work(") + "def settle(*given):\n    return _work(*given)\n",
        BEFORE.replace("    return", "    clear_name = other_name = 0\n    return"),
    ],
)
def test_padding_gains_nothing(padded):
    assert score(padded) <= score(BEFORE)


def test_useful_comments_count_up_to_the_target():
    useful = "Callers email every settled customer.", "Auditors compare the ledger nightly."
    assert score(BEFORE) < score(commented(useful[0])) == score(commented(*useful))


def test_a_change_of_score_comes_with_its_reasons():
    after = TABLE["better"]["helpers and a docstring, with the comments dropped"]["after"]
    changes = score_changes({"marks": marks(BEFORE)}, {"marks": marks(after)})
    assert [each.label for each in changes] == [
        "naming: meaningful variables",
        "comments: comments per line",
        "structure: function units",
        "structure: cognitive complexity",
    ]
    assert (changes[2].before, changes[2].after) == ("1, scores 0.86", "4, scores 1.00")
    assert changes[2].reasons[0] == "+ No longer: `settle` has 20 statements, over 15."


@cases("metrics/scores.toml", "cognitive")
def test_cognitive_complexity(source, points):
    assert measure(unit_in(source)).cognitive_complexity == points


@cases("metrics/scores.toml", "findings")
def test_findings_name_the_place_and_the_cure(source, found):
    findings = measured_findings(unit_in(source))
    assert [each.quote for each in findings] == [quote for quote, _ in found]
    for finding, (_, words) in zip(findings, found, strict=True):
        assert words in finding.message


def test_the_ranking_goes_by_gain_and_gives_reasons(tmp_path):
    files = {
        "nested.py": TABLE["findings"]["a loop with three nested ifs and short names"]["source"],
        "huge.py": BEFORE + BEFORE.partition("\n")[2] * 40,
        "__init__.py": "import flask\n\nb = flask.Blueprint()\nq = b.queue\nw = q.worker\n",
        "clean.py": "def double(number):\n    return number * 2\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    found = ranked(reports_on({name: tmp_path / name for name in files}, lambda _: RUBRIC))
    assert [each.path for each in found] == ["huge.py", "nested.py"]
    assert found[0].score < 0.4 < found[1].score < 0.75
    assert "Unclear names: `r` and `u`." in found[1].reasons


@pytest.mark.parametrize(
    ("source", "measure", "problem"),
    [
        (BEFORE, "cognitive-complexity", "nests 6 deep"),
        (BEFORE, "cognitive-complexity", "complexity of 22"),
        (STEPS + "    for part in job:\n" + "        part.go()\n" * 14, "function-units", "35"),
    ],
)
def test_a_finding_about_shape_has_quick_fixes(source, measure, problem):
    outline = Outline().updated(source)
    (finding,) = (e for e in outline.findings() if e.aspect == measure and problem in e.problem)
    assert mends_for(outline, finding)


@pytest.mark.parametrize("name", ["cognitive-complexity", "nesting"])
def test_a_deep_nest_is_silenced_by_either_name(name):
    quiet = BEFORE.replace("is_returned:", f"is_returned:  # sr-lsp: ignore[{name}]")
    assert len(measured_findings(unit_in(quiet))) == len(measured_findings(unit_in(BEFORE))) - 1
