"""The whole path on the smallest real model: download, convert, serve, refine. Form, not quality."""

import asyncio
import json
import subprocess
import sys

import psutil
import pytest
from helpers import ROOT

from sr_lsp.model.chat import Message, Request
from sr_lsp.model.host import ModelHost, Preparation
from sr_lsp.settings import Settings

pytestmark = pytest.mark.real_model

SMALLEST = "HuggingFaceTB/SmolLM2-135M-Instruct"
REFINE = [
    sys.executable,
    "-m",
    "sr_lsp",
    "refine",
    str(ROOT / "examples/orders.py"),
    "--model",
    SMALLEST,
]


def test_the_loop_runs_on_a_real_model():
    output = subprocess.check_output([*REFINE, "--format", "json", "--max-iterations", "1"])
    (result,) = json.loads(output)["results"]
    critique = result["iterations"][0]
    assert result["model"] == SMALLEST
    assert set(critique["scores"]) == {"naming", "comments", "structure"}
    assert {finding["quote"] for finding in critique["findings"]} >= {"d", "o"}
    assert result["usage"]["calls"] >= 2
    assert result["usage"]["output_tokens"] > 0
    assert result["verdict"] == ("proved" if result["changed"] else None)


def test_the_converted_model_writes_sense_and_is_unloaded_when_idle():
    async def agree(_cost):
        return True

    async def talk():
        host = ModelHost(idle_seconds=0)
        async with host.model(Settings(model=SMALLEST), Preparation(agree, lambda *_: None)) as (
            model,
            _,
        ):
            (runtime,) = host.runtimes()
            question = Message("user", "What is the capital of France?")
            reply = await model.complete(Request([question], 20, 0), lambda _: None)
        await asyncio.wait_for(runtime.process.wait(), 30)
        return reply.text

    assert "Paris" in asyncio.run(talk())


def test_the_runtime_ends_with_a_parent_that_is_killed():
    with subprocess.Popen(REFINE, stderr=subprocess.PIPE, text=True) as parent:
        next(line for line in parent.stderr if line.startswith("Model:"))
        (child,) = psutil.Process(parent.pid).children()
        parent.kill()
    psutil.wait_procs([child], timeout=10)
    assert not child.is_running() or child.status() == psutil.STATUS_ZOMBIE
