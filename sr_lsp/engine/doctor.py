"""What is configured, and whether the sandbox and the model work."""

import platform
import re
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from sr_lsp import __version__
from sr_lsp.base.errors import InputError, ModelError
from sr_lsp.checks.site import isolation_of
from sr_lsp.config.pyproject import folders_around
from sr_lsp.config.rubrics.find import folders, rubric_files
from sr_lsp.config.settings import NAMES, Settings, SettingsNear, ignored_in, user_config_path
from sr_lsp.loop.replies import BadReplyError, answer_in, json_object, object_schema
from sr_lsp.model.chat import Message, Request
from sr_lsp.model.embedded.catalog import find_weights
from sr_lsp.model.embedded.process import require_runtime
from sr_lsp.model.host import ModelHost, Preparation, served_models
from sr_lsp.sandbox.interpreter import find_interpreter
from sr_lsp.sandbox.process import CannotRunError, Sandbox

_Line = Callable[[str, str], None]
"""Is given a label and what was found."""
_ANSWER_TOKENS = 1000
"""Far more than it needs, for a model whose thinking cannot be told from its answer."""


async def examine(settings_near: SettingsNear, line: _Line) -> None:
    line("sr-lsp", f"{__version__} on Python {platform.python_version()}")
    config = user_config_path()
    line("config file", f"{config}{'' if config.exists() else ' (absent)'}")
    settings = settings_near(Path.cwd())
    for name in NAMES:
        if name in settings.origins:
            value = (
                "set"
                if name in ("api_key", "critic_api_key", "env")
                else re.sub(r"(?<=//)[^/]*@|\?.*", "", str(getattr(settings, name)))
            )
            line(name.replace("_", "-"), f"{value}, from {settings.origins[name]}")
    for folder in folders_around(Path.cwd()):
        if patterns := ignored_in(folder):
            line("ignore", f"{patterns}, from {folder / 'pyproject.toml'}")
    await _try_the_sandbox(settings, line)
    line("rubrics", ", ".join(rubric_files(folders(Path.cwd()))))
    line("prompts", f"for a {settings.profile_name} model")
    if not settings.base_url:
        require_runtime()
        weights = find_weights(settings.model)
        if weights.files:
            line("model", f"embedded, not downloaded yet. {weights.cost()}")
            line("answer", "not tried: the first `sr-lsp refine` downloads the model")
            return
        line("weights", str(weights.path))
    for base_url, each in {e.base_url: e for e in (settings, settings.critic) if e}.items():
        if base_url:
            await _list_the_models(
                each, "models" if base_url == settings.base_url else "critics", line
            )
    await _try_the_model(settings, line)


async def _try_the_sandbox(settings: Settings, line: _Line) -> None:
    python, origin = find_interpreter(settings.python, Path.cwd())
    line("interpreter", f"{python} ({origin})")
    if settings.no_run:
        return
    try:
        version, isolation = await isolation_of(Sandbox(python))
    except CannotRunError as error:
        raise InputError(
            f"Code cannot be checked: {error}. Name another interpreter with --python."
        ) from error
    line("sandbox", f"Python {version}, isolated by {isolation}")


async def _list_the_models(settings: Settings, label: str, line: _Line) -> None:
    try:
        line(label, ", ".join(sorted(await served_models(settings))) or "none are listed")
    except ModelError:  # Not every server has a list. If it is down, the question will say so.
        line(label, "the server gave no list")


async def _try_the_model(settings: Settings, line: _Line) -> None:
    async def never(_cost: str) -> bool:
        return False

    host, how = ModelHost(), Preparation(never, on_ready=lambda which: line("model", which))
    question = [Message("user", 'Reply with the JSON object {"ready": true}.')]
    try:
        async with host.model(settings, how) as model:
            for runtime in host.runtimes():
                line("runtime", runtime.summary)
            started = time.monotonic()
            request = Request(
                question, _ANSWER_TOKENS, 0, object_schema({"ready": {"type": "boolean"}})
            )
            reply = await model.complete(request, lambda _text: None)
            if settings.critic:
                await model.complete(replace(request, is_critique=True), lambda _text: None)
    finally:
        await host.close()
    try:
        json_object(answer_in(reply.text, ""), ["ready"])
        form = "in the JSON that was asked for"
    except BadReplyError:
        form = "but not in the JSON that was asked for: try a stronger model"
    line("answer", f"came in {time.monotonic() - started:.1f} s, {form}")
