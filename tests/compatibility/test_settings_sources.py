import re
import shutil
import sys
from pathlib import Path

import pytest

import sr_lsp
from tests.compatibility.promises import ACRONYM_PASS, STORED, TITLE

READY = '{"ready": true}'
PROJECT_MAY_SET = {
    *("profile", "max-iterations", "max-seconds", "max-tokens", "no-run", "live-findings"),
    "ignore",
}
ONLY_IN_FILES = {"env", "ignore", "validators"}
SETTINGS = {
    *PROJECT_MAY_SET,
    *ONLY_IN_FILES,
    *("base-url", "model", "api-key", "critic-base-url", "critic-model", "critic-api-key"),
    *("context-tokens", "request-seconds", "candidates", "python", "setup-module"),
    *("no-project-tests", "allow-native", "save-runs"),
}


def assert_shown_from(origin, names, printed):
    """`doctor` has a line for each setting, which says where it came from."""
    assert [name for name in names if not re.search(f"(?m)^{name}.*from .*{origin}", printed)] == []


def test_both_stored_files_are_read(command, server, config_folder):
    stored = (STORED / "config.toml").read_text()
    (config_folder / "config.toml").write_text(
        stored.replace("http://localhost:11434/v1", server.url)
    )
    server.answer = lambda request: READY
    printed = command("doctor", "--python", sys.executable).out
    assert_shown_from("config.toml", SETTINGS - {"python"}, printed)
    assert [each["model"] for each in server.requests] == ["writer", "critic"]
    assert server.headers[0]["Authorization"] == "Bearer key-of-the-writer"

    shutil.copy(STORED / "pyproject.toml", ".")
    printed = command("doctor", "--python", sys.executable).out
    assert_shown_from("pyproject.toml", PROJECT_MAY_SET, printed)


def test_every_variable_is_read(command, server, monkeypatch):
    values = {
        **dict.fromkeys(["base-url", "critic-base-url"], server.url),
        **dict.fromkeys(["model", "critic-model", "api-key", "critic-api-key"], "word"),
        **dict.fromkeys(["setup-module", "save-runs"], "word"),
        **dict.fromkeys(["context-tokens", "request-seconds", "max-seconds", "max-tokens"], "9000"),
        **dict.fromkeys(["max-iterations", "candidates"], "2"),
        **dict.fromkeys(["no-run", "no-project-tests", "allow-native", "live-findings"], "true"),
        "profile": "small",
        "python": sys.executable,
    }
    for name, value in values.items():
        monkeypatch.setenv(f"SR_LSP_{name.upper().replace('-', '_')}", value)
    server.answer = lambda request: READY
    assert_shown_from("environment", SETTINGS - ONLY_IN_FILES, command("doctor").out)


def test_flags_beat_variables_which_beat_the_project_which_beats_the_user(
    asking, server, config_folder, team_rubrics, monkeypatch
):
    def profile_used(*flags):
        """The stored rubric gives each profile a temperature of its own."""
        server.requests.clear()
        asking(["Totals double."], "run", "every-text-key", "--input", "x", *flags)
        return {0.1: "small", 0.6: "capable"}[server.requests[0]["temperature"]]

    server.answer = lambda request: '{"scores": {"brevity": 5}, "verdict": "PASS", "findings": []}'
    (config_folder / "config.toml").write_text('profile = "small"')
    assert profile_used() == "small"
    Path("pyproject.toml").write_text('[tool.sr-lsp]\nprofile = "capable"')
    assert profile_used() == "capable"
    monkeypatch.setenv("SR_LSP_PROFILE", "small")
    assert profile_used() == "small"
    assert profile_used("--profile", "capable") == "capable"


@pytest.mark.parametrize(
    "line",
    [
        'base-url = "http://localhost:11434/v1"',
        'python = "python3"',
        'validators = { house = ["ruff"] }',
        "no-run = false",
        "max-iterations = true",
        "colour = 1",
    ],
)
def test_what_a_project_may_not_say_is_an_error(command, line):
    Path("pyproject.toml").write_text(f"[tool.sr-lsp]\n{line}")
    assert line.split()[0] in command("score", "shop.py", status=2).err


def test_ignored_paths_are_passed_over():
    shutil.copy(STORED / "pyproject.toml", ".")
    Path("shop_pb2.py").write_text("a = 1\n")
    assert [each["path"] for each in sr_lsp.score(".")["files"]] == ["shop.py"]


def test_a_validator_reads_each_draft(asking, server, config_folder):
    (config_folder / "config.toml").write_text('[validators]\nacronym = ["grep", "-x", "SLOT"]')
    replies = ["SLOOT", ACRONYM_PASS, "SLOT", ACRONYM_PASS]
    assert asking(replies, "run", "acronym", "--input", TITLE).out == "SLOT\n"
