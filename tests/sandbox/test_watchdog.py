import asyncio
import sys

import pytest

from sr_lsp.sandbox import watchdog


@pytest.mark.parametrize(("megabytes", "is_ended"), [(1, False), (300, True)])
def test_a_process_that_holds_too_much_is_ended(megabytes, is_ended):
    async def status():
        waits = 30 if is_ended else 0.3
        program = f"import time; held = b'x' * {megabytes} * 10**6; time.sleep({waits})"
        process = await asyncio.create_subprocess_exec(sys.executable, "-c", program)
        watching = asyncio.create_task(watchdog.watch_memory(process.pid, 200 * 10**6))
        await process.wait()
        watching.cancel()
        return process.returncode

    assert bool(asyncio.run(status())) == is_ended


@pytest.mark.parametrize(("work", "is_idle"), [("time.sleep(60)", True), ("while 1: pass", False)])
def test_a_process_is_idle_only_if_its_children_are(monkeypatch, work, is_idle):
    monkeypatch.setattr(watchdog, "_IDLE_SECONDS", 0.5)
    monkeypatch.setattr(watchdog, "_STIR", 0.005)
    child = [sys.executable, "-c", f"import time\n{work}"]
    program = (
        f"import subprocess; child = subprocess.Popen({child!r}); print(); input(); child.kill()"
    )

    async def is_found_idle():
        pipes = {"stdin": asyncio.subprocess.PIPE, "stdout": asyncio.subprocess.PIPE}
        process = await asyncio.create_subprocess_exec(sys.executable, "-uc", program, **pipes)
        await process.stdout.readline()
        idle = asyncio.create_task(watchdog.until_idle(process.pid))
        done, _ = await asyncio.wait([idle], timeout=30 if is_idle else 1.2)
        await process.communicate(b"\n")
        return bool(done)

    assert asyncio.run(is_found_idle()) == is_idle
