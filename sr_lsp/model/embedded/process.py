"""Start and stop the runtime's process."""

import asyncio
import contextlib
import json
import secrets
import sys
import tempfile
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from sr_lsp.base.errors import ModelError


@dataclass(frozen=True)
class Runtime:
    base_url: str
    token: str
    summary: str
    process: asyncio.subprocess.Process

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


async def start_runtime(weights: Path, context_tokens: int) -> Runtime:
    token = secrets.token_urlsafe()
    options = {"weights": str(weights), "context_tokens": context_tokens, "token": token}
    with tempfile.TemporaryFile() as log:
        # -P keeps the working folder, which is the user's project, off the import path.
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", str(Path(__file__).with_name("runtime.py"))),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=log,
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
            said = log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise ModelError(
                f"The embedded model did not start ({said or f'status {process.returncode}'}). "
                f"If {weights} is damaged, delete it; otherwise name a server with --base-url.",
                cure="model",
            )
    answer = json.loads(line)
    summary = f"{answer['threads']} threads, {answer['features']}"
    return Runtime(f"{answer['address']}/v1", token, summary, process)


async def _end(process: asyncio.subprocess.Process) -> None:
    with contextlib.suppress(ProcessLookupError):
        process.kill()
    if process.stdin:
        process.stdin.close()
    await process.wait()
