import pytest

from sr_lsp.base.errors import InputError
from sr_lsp.config import settings


@pytest.fixture
def load(project, monkeypatch):
    def load(given=None, *, in_project="", in_config=""):
        (project / "pyproject.toml").write_text(f"[tool.sr-lsp]\n{in_project}")
        (config := project / "config.toml").write_text(in_config, encoding="utf-8")
        monkeypatch.setattr(settings, "user_config_path", lambda: config)
        return settings.load_settings(given or {}, "the editor", project / "sample.py")

    return load


def test_the_strongest_source_wins(load, monkeypatch):
    monkeypatch.setenv("SR_LSP_MAX_SECONDS", "2")
    monkeypatch.setenv("SR_LSP_MAX_TOKENS", "2")
    loaded = load(
        {"maxTokens": 1},
        in_project="max-seconds = 3\nmax-iterations = 3",
        in_config="\ufeffversion = 1\nmax-iterations = 4\ncontext-tokens = 4",
    )
    assert (
        loaded.max_tokens,
        loaded.max_seconds,
        loaded.max_iterations,
        loaded.context_tokens,
    ) == (1, 2, 3, 4)


@pytest.mark.parametrize(
    "line",
    [
        'base-url = "http://example.test"',
        'api-key = "k"',
        'model = "a/b"',
        'python = "x"',
        "no-run = false",
    ],
)
def test_a_repository_cannot_choose_what_is_reached_or_run(load, line):
    with pytest.raises(InputError, match="may not set"):
        load(in_project=line)


def test_a_key_goes_only_to_its_own_endpoint(load):
    config = 'base-url = "https://one.test/v1"\napi-key = "k"'
    assert load({"baseUrl": "https://one.test/v1/"}, in_config=config).api_key == "k"
    assert load({"baseUrl": "https://two.test/v1"}, in_config=config).api_key is None


def test_the_critics_key_goes_only_to_its_own_endpoint(load):
    config = 'critic-base-url = "https://one.test/v1"\ncritic-api-key = "k"'
    assert load(in_config=config).critic.api_key == "k"
    assert load({"criticBaseUrl": "https://two.test/v1"}, in_config=config).critic.api_key is None


def test_no_run_turns_validators_off(load):
    config = 'validators.house = ["ruff"]'
    assert load(in_config=config).validator_for("house") == ("ruff",)
    assert load({"noRun": True}, in_config=config).validator_for("house") is None


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("modle = 'x'", "Did you mean model"),
        ("max-tokens = 'many'", "whole number"),
        ("profile = 'smal'", "Did you mean small"),
        ("version = 2", "Upgrade"),
        ("= 1", "not valid TOML"),
    ],
)
def test_a_mistake_is_never_a_silent_default(load, config, message):
    with pytest.raises(InputError, match=message):
        load(in_config=config)
