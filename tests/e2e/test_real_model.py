"""The whole path on the smallest real model: download, convert, serve, refine. Form, not quality."""

import asyncio
import json
import subprocess
import sys
from urllib.parse import urlsplit

import platformdirs
import psutil
import pytest

from sr_lsp.base.errors import ContextOverflowError
from sr_lsp.config.settings import Settings
from sr_lsp.model.chat import Message, Request
from sr_lsp.model.embedded.catalog import find_weights
from sr_lsp.model.endpoint import Endpoint
from sr_lsp.model.host import ModelHost, Preparation
from tests.support.helpers import ROOT, is_alive, until
from tests.support.scenario import dead_endpoint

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
    assert critique["scores"] == {}
    assert {finding["quote"] for finding in critique["findings"]} >= {"d", "o"}
    assert result["usage"]["calls"] >= 2
    assert result["usage"]["output_tokens"] > 0
    assert result["verdict"] == ("proved" if result["changed"] else None)


def test_a_later_run_does_not_read_the_fixed_prompt_again():
    command = [*REFINE, "--format", "json", "--max-iterations", "1"]
    subprocess.run(command, check=True, capture_output=True)
    states = platformdirs.user_cache_path("sr-lsp") / "prefixes-1"
    saved = {each: each.stat().st_mtime_ns for each in states.iterdir()}
    (result,) = json.loads(subprocess.check_output(command))["results"]
    assert saved and saved == {each: each.stat().st_mtime_ns for each in states.iterdir()}
    assert result["usage"]["cached_tokens"] > 0.8 * result["usage"]["input_tokens"]


def test_the_client_against_llama_server(monkeypatch):
    url = dead_endpoint()
    command = ["llama-server", "-m", find_weights(SMALLEST).path, "-c", "2048", "--api-key", "key"]
    with subprocess.Popen(
        [*command, "--host", "127.0.0.1", "--port", str(urlsplit(url).port)]
    ) as server:
        try:
            refine = [*REFINE[:-2], "--base-url", url, "--profile", "small", "--format", "json"]
            until(lambda: b"401" in subprocess.run(refine, capture_output=True).stderr)
            monkeypatch.setenv("SR_LSP_API_KEY", "key")
            (result,) = json.loads(subprocess.check_output([*refine, "--max-iterations=1"]))[
                "results"
            ]
            assert result["usage"]["calls"] >= 2 and result["error"] is None

            async def overflow():
                request = Request([Message("user", "word " * 3000)], 10, 0)
                await Endpoint(url, "any", "key", 32_768, 60).complete(request, lambda _: None)

            with pytest.raises(ContextOverflowError) as raised:
                asyncio.run(overflow())
            assert raised.value.context_tokens == 2048
        finally:
            server.kill()


def test_the_converted_model_writes_sense_and_is_unloaded_when_idle():
    async def agree(_cost):
        return True

    async def talk():
        host = ModelHost(idle_seconds=0)
        async with host.model(Settings(model=SMALLEST), Preparation(agree)) as model:
            (runtime,) = host.runtimes()
            question = Message("user", "What is the capital of France?")
            reply = await model.complete(Request([question], 20, 0), lambda _: None)
        await asyncio.wait_for(runtime.process.wait(), 30)
        return reply.text

    assert "Paris" in asyncio.run(talk())


def test_the_runtime_ends_with_a_parent_that_is_killed():
    with subprocess.Popen(REFINE, stderr=subprocess.PIPE, text=True) as parent:
        next(line for line in parent.stderr if line.startswith("Model:"))
        children = psutil.Process(parent.pid).children()
        parent.kill()
    assert children
    until(lambda: not any(map(is_alive, children)))
