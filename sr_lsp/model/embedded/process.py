"""Start and stop the runtime's process."""

import asyncio
import contextlib
import json
import os
import secrets
import sys
import tempfile
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import platformdirs

from sr_lsp.base.errors import ModelError

_FOR_WINDOWS = (
    "Install Microsoft's Visual C++ Redistributable (`winget install Microsoft.VCRedist.2015+.x64`)"
)
_SHARING = {"GOMP_SPINCOUNT": "10000", "KMP_BLOCKTIME": "0"}
"""A thread that waits for another soon gives up its core, which that other may be waiting for."""


@dataclass(frozen=True)
class Runtime:
    base_url: str
    token: str
    summary: str
    process: asyncio.subprocess.Process
    states: Path
    """The folder in which it saves and finds its state."""
    identity: str
    """Of the weights and the runtime, on both of which a state depends."""

    @property
    def is_running(self) -> bool:
        return self.process.returncode is None

    async def stop(self) -> None:
        await _end(self.process)


def require_runtime() -> None:
    if not find_spec("xllamacpp"):
        raise ModelError(
            "The embedded model's runtime is not installed. Run `pip install xllamacpp`, or name "
            "a server with --base-url.",
            cure="model",
        )


async def require_it_to_load() -> None:
    """Before a download, which would be in vain."""
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-c", "import xllamacpp"),
        stdin=asyncio.subprocess.DEVNULL,
        stderr=asyncio.subprocess.PIPE,
    )
    _, said = await process.communicate()
    if process.returncode:
        why = _last_line(said) or f"status {process.returncode}"
        cure = _FOR_WINDOWS if "DLL load failed" in why else "Install xllamacpp again"
        raise ModelError(
            f"The embedded model's runtime does not load ({why}). {cure}, or name a server with "
            "--base-url.",
            cure="model",
        )


def _last_line(said: bytes) -> str:
    return said.decode(errors="replace").strip().rpartition("\n")[2]


async def start_runtime(weights: Path, context_tokens: int) -> Runtime:
    token = secrets.token_urlsafe()
    states = platformdirs.user_cache_path("sr-lsp") / "prefixes-1"
    with contextlib.suppress(OSError):  # The fixed prompts are then read in each run.
        states.mkdir(parents=True, exist_ok=True, mode=0o700)
    options = {"weights": str(weights), "context_tokens": context_tokens, "token": token}
    options["states"] = f"{states}{os.sep}"
    with tempfile.TemporaryFile() as log:
        # -P keeps the working folder, which is the user's project, off the import path.
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", str(Path(__file__).with_name("runtime.py"))),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=log,
            env=_SHARING | os.environ,
            start_new_session=True,
        )
        assert process.stdin and process.stdout
        try:
            process.stdin.write(json.dumps(options).encode() + b"\n")
            line = await process.stdout.readline()
        except BaseException:
            await _end(process)
            raise
        if not line:
            await _end(process)
            log.seek(0)
            said = _last_line(log.read())
            await require_it_to_load()
            raise ModelError(
                f"The embedded model did not start ({said or f'status {process.returncode}'}). "
                f"If {weights} is damaged, delete it; otherwise name a server with --base-url.",
                cure="model",
            )
    answer = json.loads(line)
    summary = f"{answer['threads']} threads, {answer['features']}"
    found = weights.stat()
    identity = f"{weights.resolve()} {found.st_size} {found.st_mtime_ns} {answer['version']}"
    return Runtime(f"{answer['address']}/v1", token, summary, process, states, identity)


async def _end(process: asyncio.subprocess.Process) -> None:
    with contextlib.suppress(ProcessLookupError):
        process.kill()
    if process.stdin:
        process.stdin.close()
    await process.wait()
