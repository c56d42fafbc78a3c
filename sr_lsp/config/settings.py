"""Settings from flags or the editor, the environment, the project and the user's config file."""

import contextlib
import functools
import os
import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal, get_args, get_type_hints
from urllib.parse import urlsplit

import platformdirs

from sr_lsp.base.errors import InputError
from sr_lsp.config.pyproject import folders_around, table_in
from sr_lsp.config.tables import checked, nearest, read_toml, require_format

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
    editor_model: str | None = None
    critic_base_url: str | None = None
    critic_model: str | None = None
    critic_api_key: str | None = field(default=None, repr=False)
    profile: Literal["small", "capable"] | None = None
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = (
        None
    )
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
    test_command: str | None = None
    test_seconds: float = 60
    live_findings: bool = True
    ignore: tuple[str, ...] = ()
    """The user's own patterns. A project's count from its folder: see `ignored_in`."""
    validators: dict[str, tuple[str, ...]] = field(default_factory=dict)
    save_runs: str | None = None
    origins: Mapping[str, str] = field(default_factory=dict, compare=False)
    """Where each setting that is not a default came from."""

    @property
    def profile_name(self) -> Literal["small", "capable"]:
        return self.profile or ("capable" if self.base_url or self.editor_model else "small")

    @property
    def context(self) -> int:
        return self.context_tokens or (32_768 if self.base_url or self.editor_model else 8192)

    def validator_for(self, rubric: str) -> tuple[str, ...] | None:
        """Such a command may load the project's code, so no-run stops it too."""
        return None if self.no_run else self.validators.get(rubric)

    @property
    def critic(self) -> "Settings | None":
        """The settings for the model that critiques, if that is another."""
        if self.critic_base_url in (None, self.base_url):
            key = (self.critic_base_url and self.critic_api_key) or self.api_key
            critic = replace(self, model=self.critic_model, api_key=key, editor_model=None)
            return critic if self.critic_model else None
        return replace(
            self,
            base_url=self.critic_base_url,
            model=self.critic_model,
            api_key=self.critic_api_key,
            editor_model=None,
        )


SettingsNear = Callable[[Path], Settings]
"""From a file or folder to the settings that hold for it."""

NAMES = tuple(each.name for each in fields(Settings) if each.name != "origins")
_HINTS = get_type_hints(Settings)


def user_config_path() -> Path:
    return platformdirs.user_config_path("sr-lsp", appauthor=False) / "config.toml"


def load_settings(given: Mapping[str, Any], origin: str, near: Path) -> Settings:
    """Those that hold for a file or folder. Of all sources, `given` is the strongest."""
    projects = [_project(folder) for folder in folders_around(near)]
    layers = [*_bans(near), (origin, _layer(given, origin)), _environment(), *projects, _user()]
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


def settings_by_path(given: Mapping[str, Any], origin: str) -> SettingsNear:
    """For one command, which may span many projects. Each folder is looked into once."""
    by_place = functools.cache(functools.partial(load_settings, given, origin))

    def near(path: Path) -> Settings:
        is_plain_file = os.path.isfile(path) and not path.is_symlink()  # noqa: PTH113
        return by_place(path.parent if is_plain_file else path)

    return near


def _layer(table: Mapping[str, Any], source: str) -> dict[str, Any]:
    layer = {}
    for key, value in table.items():
        name = _name_of(key)
        if name not in NAMES:
            cure = nearest(name.replace("_", "-"), (each.replace("_", "-") for each in NAMES))
            raise InputError(f"{source}: unknown setting {key}. {cure}")
        if value is not None and value != "":
            layer[name] = _valid(name, value, f"{source}: {key}")
    return layer


def _name_of(key: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", key).lower()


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
    if name == "test_command":
        try:
            words = shlex.split(value)
        except ValueError as error:
            raise InputError(f"{where} cannot be split into words: {error}.") from error
        if not words or {"&&", "||", "|", ";", ">", "<"} & {*words}:
            raise InputError(f"{where} must be one command. For a shell, write sh -c '...'.")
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


def ignored_in(folder: Path) -> tuple[str, ...]:
    """The patterns of the folder's own `pyproject.toml`."""
    return tuple(_part(folder, "ignore").get("ignore", ()))


def forbids_running(path: Path) -> bool:
    """For a file that a check of another would start, such as a caller or a test."""
    return bool(_bans(path))


def _bans(near: Path) -> list[tuple[str, dict[str, Any]]]:
    """No other source lifts a project's no-run, nor does a nested repository or a link."""
    places = (Path(os.path.normpath(near.absolute())), Path(os.path.realpath(near)))
    return [
        (str(folder / "pyproject.toml"), {"no_run": True})
        for folder in dict.fromkeys(each for place in places for each in (place, *place.parents))
        if _part(folder, "no_run").get("no_run")
    ]


def _part(folder: Path, name: str) -> dict[str, Any]:
    """One setting of a project whose others are not in force."""
    table = {key: value for key, value in table_in(folder).items() if _name_of(key) == name}
    return _layer(table, str(folder / "pyproject.toml"))


def _project(folder: Path) -> tuple[str, dict[str, Any]]:
    layer = _file_layer(table_in(folder), path := folder / "pyproject.toml")
    for name in sorted(layer.keys() - _PROJECT_MAY_SET):
        if name != "no_run" or not layer[name]:
            raise InputError(
                f"{path}: a project may not set {name.replace('_', '-')}. "
                f"Move it to {user_config_path()}."
            )
    layer.pop("ignore", None)
    return str(path), layer


def _user() -> tuple[str, dict[str, Any]]:
    path = user_config_path()
    return str(path), _file_layer(read_toml(path), path) if path.is_file() else {}


def _file_layer(table: Mapping[str, Any], path: Path) -> dict[str, Any]:
    require_format(table.get("version", _FORMAT_VERSION), _FORMAT_VERSION, path, "settings")
    return _layer({key: value for key, value in table.items() if key != "version"}, str(path))
