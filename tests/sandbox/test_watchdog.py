"""The limit on memory where the system keeps none."""

import asyncio
import sys

import pytest

from sr_lsp.sandbox.watchdog import watch_memory


@pytest.mark.parametrize(("megabytes", "is_ended"), [(1, False), (300, True)])
def test_a_process_that_holds_too_much_is_ended(megabytes, is_ended):
    async def status():
        waits = 30 if is_ended else 0.3
        program = f"import time; held = b'x' * {megabytes} * 10**6; time.sleep({waits})"
        process = await asyncio.create_subprocess_exec(sys.executable, "-c", program)
        watching = asyncio.create_task(watch_memory(process.pid, 200 * 10**6))
        await process.wait()
        watching.cancel()
        return process.returncode

    assert bool(asyncio.run(status())) == is_ended
