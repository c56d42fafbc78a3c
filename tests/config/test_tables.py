"""A stored file that was edited by hand is read as meant, or refused with the true cause."""

import asyncio

import pytest

from sr_lsp.base.errors import InputError
from sr_lsp.config.settings import load_settings
from sr_lsp.engine.saved import read_run
from sr_lsp.evaluate.dataset import draw
from sr_lsp.project.consent import answers_path, may_run

RUN = '{"type": "run", "version": 1}\n{"type": "result"}\n'


def settings(path):
    return load_settings({}, "", path)


def problems(path):
    return draw([path], None, 0)


@pytest.mark.parametrize(
    ("read", "text", "cause"),
    [
        (settings, '[tool.sr-lsp]\nversion = "1"', "no quotes"),
        (settings, "[tool.sr-lsp]\nno-run =\u00a0true", "Replace the no-break space"),
        (settings, "[tool.sr-lsp]\nprofile = \u201csmall\u201d", "quotation mark"),
        (read_run, RUN + '{"type": "decision", "accepted": true,}\n', ":3 is not a JSON object"),
        (read_run, f"[{RUN}]", "a list"),
        (problems, '{"ID": 1, "Code": "", "tests": []}', "1 holds no code"),
        (problems, '{"id": 1, "code": "a", "functon": "f"}', "Did you mean function"),
    ],
)
def test_the_cause_is_named(project, read, text, cause):
    (path := project / "pyproject.toml").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=cause):
        read(path)


def test_a_run_that_was_cut_short_keeps_its_result(tmp_path):
    (path := tmp_path / "run.jsonl").write_text(RUN + '{"type": "deci')
    assert read_run(path) == {"type": "result", "accepted": None}


@pytest.mark.parametrize("text", ['{"may_run": {"/a": false,}}', '{"may_run": {"/a": "no"}}', "[]"])
def test_damaged_answers_grant_nothing_and_are_not_written_over(tmp_path, text):
    async def allow(_question, choices):
        return choices[0]

    answers_path().parent.mkdir()
    answers_path().write_text(text)
    with pytest.raises(InputError, match=r"projects\.json"):
        asyncio.run(may_run(tmp_path, allow))
    assert answers_path().read_text() == text
