"""`sr-lsp doctor`"""

import asyncio
import platform
import re
import time
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from sr_lsp import __version__
from sr_lsp.base.errors import InputError
from sr_lsp.checks.site import Site
from sr_lsp.cli.arguments import settings_from
from sr_lsp.config.rubrics.find import folders, rubric_files
from sr_lsp.config.settings import NAMES, Settings, user_config_path
from sr_lsp.loop.replies import BadReplyError, json_object, object_schema
from sr_lsp.model.chat import Message, Request
from sr_lsp.model.embedded.catalog import find_weights
from sr_lsp.model.embedded.process import require_runtime
from sr_lsp.model.host import ModelHost, Preparation
from sr_lsp.project.paths import project_of
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.sandbox.interpreter import find_interpreter
from sr_lsp.sandbox.process import CannotRunError, Sandbox, Worker
from sr_lsp.syntax.module import Module


def run(options: Namespace) -> int:
    _line("sr-lsp", f"{__version__} on Python {platform.python_version()}")
    config = user_config_path()
    _line("config file", f"{config}{'' if config.exists() else ' (absent)'}")
    settings = settings_from(options, Path.cwd())
    for name in NAMES:
        if name in settings.origins:
            value = (
                "set"
                if name in ("api_key", "critic_api_key", "env")
                else re.sub(r"(?<=//)[^/]*@|\?.*", "", str(getattr(settings, name)))
            )
            _line(name.replace("_", "-"), f"{value}, from {settings.origins[name]}")
    asyncio.run(_try_the_sandbox(settings))
    _line("rubrics", ", ".join(rubric_files(folders(Path.cwd()))))
    _line("prompts", f"for a {settings.profile_name} model")
    if not settings.base_url:
        require_runtime()
        weights = find_weights(settings.model)
        if weights.files:
            _line("model", f"embedded, not downloaded yet. {weights.cost()}")
            if weights.why:
                _line("", f"It is chosen since {weights.why}.")
            _line("answer", "not tried: the first `sr-lsp refine` downloads the model")
            return 0
        _line("weights", str(weights.path))
    asyncio.run(_try_the_model(settings))
    return 0


async def _try_the_sandbox(settings: Settings) -> None:
    root = project_of(Path("any.py"))
    python, origin = find_interpreter(settings.python, root)
    _line("interpreter", f"{python} ({origin})")
    if settings.no_run:
        return
    empty = Site(root / "empty.py", Sandbox(python), Snapshot.around(root / "empty.py")).subject(
        Module(""), "program"
    )
    async with Worker(Sandbox(python), empty | {"framework": None}) as worker:
        try:
            await worker.start()
        except CannotRunError as error:
            raise InputError(
                f"Code cannot be checked: {error}. Name another interpreter with --python."
            ) from error
        _line("sandbox", f"Python {worker.ready['python']}, isolated by {worker.isolation}")


async def _try_the_model(settings: Settings) -> None:
    async def never(_cost: str) -> bool:
        return False

    host, how = ModelHost(), Preparation(never, on_ready=lambda which: _line("model", which))
    question = [Message("user", 'Reply with the JSON object {"ready": true}.')]
    try:
        async with host.model(settings, how) as model:
            for runtime in host.runtimes():
                _line("runtime", runtime.summary)
            started = time.monotonic()
            request = Request(question, 30, 0, object_schema({"ready": {"type": "boolean"}}))
            reply = await model.complete(request, lambda _text: None)
            if settings.critic:
                await model.complete(replace(request, is_critique=True), lambda _text: None)
    finally:
        await host.close()
    try:
        json_object(reply.text, ["ready"])
        form = "in the JSON that was asked for"
    except BadReplyError:
        form = "but not in the JSON that was asked for: try a stronger model"
    _line("answer", f"came in {time.monotonic() - started:.1f} s, {form}")


def _line(label: str, value: str) -> None:
    print(f"{label:<15}{value}", flush=True)
