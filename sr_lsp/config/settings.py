"""Settings from flags or the editor, the environment, the project and the user's config file."""

import contextlib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal, get_args, get_type_hints
from urllib.parse import urlsplit

import platformdirs

from sr_lsp.base.errors import InputError
from sr_lsp.config.tables import checked, nearest, read_toml, section

_FORMAT_VERSION = 1
_PROJECT_MAY_SET = {
    "max_iterations",
    "max_seconds",
    "max_tokens",
    "profile",
    "live_findings",
    "ignore",
}
"""A repository must not choose an endpoint, a key, a download or a program to start."""


@dataclass(frozen=True)
class Settings:
    base_url: str | None = None
    model: str | None = None
    api_key: str | None = field(default=None, repr=False)
    critic_base_url: str | None = None
    critic_model: str | None = None
    critic_api_key: str | None = field(default=None, repr=False)
    profile: Literal["small", "capable"] | None = None
    context_tokens: int | None = None
    request_seconds: float = 900
    max_iterations: int | None = None
    max_seconds: float | None = None
    max_tokens: int | None = None
    candidates: int | None = None
    no_run: bool = False
    python: str | None = None
    env: dict[str, str] = field(default_factory=dict, repr=False)
    setup_module: str | None = None
    allow_native: bool = False
    no_project_tests: bool = False
    live_findings: bool = True
    ignore: tuple[str, ...] = ()
    validators: dict[str, tuple[str, ...]] = field(default_factory=dict)
    save_runs: str | None = None
    origins: Mapping[str, str] = field(default_factory=dict, compare=False)
    """Where each setting that is not a default came from."""

    @property
    def profile_name(self) -> Literal["small", "capable"]:
        return self.profile or ("capable" if self.base_url else "small")

    @property
    def context(self) -> int:
        return self.context_tokens or (32_768 if self.base_url else 8192)

    def validator_for(self, rubric: str) -> tuple[str, ...] | None:
        """Such a command may load the project's code, so no-run stops it too."""
        return None if self.no_run else self.validators.get(rubric)

    @property
    def critic(self) -> "Settings | None":
        """The settings for the model that critiques, if that is another."""
        if self.critic_base_url in (None, self.base_url):
            key = (self.critic_base_url and self.critic_api_key) or self.api_key
            return (
                replace(self, model=self.critic_model, api_key=key) if self.critic_model else None
            )
        return replace(
            self,
            base_url=self.critic_base_url,
            model=self.critic_model,
            api_key=self.critic_api_key,
        )


NAMES = tuple(each.name for each in fields(Settings) if each.name != "origins")
_HINTS = get_type_hints(Settings)


def user_config_path() -> Path:
    return platformdirs.user_config_path("sr-lsp", appauthor=False) / "config.toml"


def load_settings(given: Mapping[str, Any], origin: str, near: Path) -> Settings:
    """Merge all sources. `given` is the strongest; `near` is a path in the project."""
    layers = [(origin, _layer(given, origin)), _environment(), _project(near), _user()]
    values: dict[str, Any] = {}
    origins: dict[str, str] = {}
    for source, layer in reversed(layers):
        for url, key in (("base_url", "api_key"), ("critic_base_url", "critic_api_key")):
            if len({values.get(url), layer.get(url)} - {None}) == 2:
                # The key so far was given for another endpoint.
                values.pop(key, None)
                origins.pop(key, None)
        values |= layer
        origins |= dict.fromkeys(layer, source)
    return Settings(**values, origins=origins)


def _layer(table: Mapping[str, Any], source: str) -> dict[str, Any]:
    layer = {}
    for key, value in table.items():
        name = re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", key).lower()
        if name not in NAMES:
            cure = nearest(name.replace("_", "-"), (each.replace("_", "-") for each in NAMES))
            raise InputError(f"{source}: unknown setting {key}. {cure}")
        if value is not None and value != "":
            layer[name] = _valid(name, value, f"{source}: {key}")
    return layer


def _valid(name: str, value: Any, where: str) -> Any:
    value = checked(_HINTS[name], value, where)
    if type(value) in (int, float) and not value > 0:
        raise InputError(f"{where} must be above zero.")
    if name.endswith("base_url"):
        with contextlib.suppress(ValueError):
            url = urlsplit(value.strip())
            if url.scheme in ("http", "https") and url.hostname and url.port != 0:
                return url.geturl().rstrip("/")
        raise InputError(f"{where} is not a web address. Write it like http://localhost:11434/v1.")
    if name.endswith("api_key") and not re.fullmatch(r"[!-~]+", value := value.strip()):
        raise InputError(f"{where} holds a space or a character that no key has. Paste it again.")
    if name == "validators" and not all(value.values()):
        raise InputError(f"{where} has an empty command. List the program and its arguments.")
    return value


def _environment() -> tuple[str, dict[str, Any]]:
    layer = {}
    for name in NAMES:
        variable = f"SR_LSP_{name.upper()}"
        if name not in ("env", "ignore", "validators") and (text := os.environ.get(variable)):
            layer[name] = _valid(name, _parsed(text, _HINTS[name]), variable)
    return "the environment", layer


def _parsed(text: str, hint: Any) -> Any:
    """The text as the hinted type, or unchanged for the check that follows to reject."""
    if hint is bool:
        return {"1": True, "true": True, "0": False, "false": False}.get(text.lower(), text)
    for kind in {int, float} & {hint, *get_args(hint)}:
        with contextlib.suppress(ValueError):
            return kind(text)
    return text


def _project(near: Path) -> tuple[str, dict[str, Any]]:
    near = near.absolute()
    for folder in (near, *near.parents):
        if (path := folder / "pyproject.toml").is_file():
            layer = _file_layer(section(read_toml(path), "tool").get("sr-lsp", {}), path)
            for name in sorted(layer.keys() - _PROJECT_MAY_SET):
                if name != "no_run" or not layer[name]:
                    raise InputError(
                        f"{path}: a project may not set {name.replace('_', '-')}. "
                        f"Move it to {user_config_path()}."
                    )
            return str(path), layer
    return "", {}


def _user() -> tuple[str, dict[str, Any]]:
    path = user_config_path()
    return str(path), _file_layer(read_toml(path), path) if path.is_file() else {}


def _file_layer(table: Any, path: Path) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise InputError(f"{path}: tool.sr-lsp must be a table.")
    if table.pop("version", _FORMAT_VERSION) != _FORMAT_VERSION:
        raise InputError(f"{path} is not in settings format {_FORMAT_VERSION}. Upgrade sr-lsp.")
    return _layer(table, str(path))
