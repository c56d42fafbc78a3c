import asyncio
import threading

import pytest

from sr_lsp.base.errors import ContextOverflowError, ModelError
from sr_lsp.model.chat import Message, Request
from sr_lsp.model.endpoint import Endpoint
from tests.support.scripted import Refusal, Stream


def ask(server, replies, *, key=None, prompt="Hello", times=1, seconds=60):
    async def talk():
        endpoint = Endpoint(server.url, "scripted", key, 8000, seconds)
        request = Request([Message("user", prompt)], 50, 0.7, {"type": "object"})
        try:
            return [await endpoint.complete(request, lambda _: None) for _ in range(times)][-1]
        finally:
            await endpoint.close()

    server.replies += replies
    return asyncio.run(talk())


def test_a_stream_is_joined_and_counted(server):
    reply = ask(server, [Stream([{"content": None}, "a", {"tool_calls": None}, "b"])])
    assert (reply.text, reply.complete, reply.input_tokens, reply.output_tokens) == (
        "ab",
        True,
        100,
        10,
    )


def test_refused_parameters_are_stepped_down_and_remembered(server):
    complaints = [
        "max_tokens is unsupported",
        "temperature must be 1",
        "no json_schema",
        "no json_object",
    ]
    ask(server, [*(Refusal(400, {"error": each}) for each in complaints), "{}", "{}"], times=2)
    assert server.requests[-1].keys() == {
        "model",
        "messages",
        "stream",
        "stream_options",
        "max_completion_tokens",
    }
    assert '{"type": "object"}' in server.prompt()


def test_nothing_meant_for_openai_goes_to_another_endpoint(server, monkeypatch):
    for name in ("API_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: private")
    ask(server, ["{}"])
    assert "private" not in str(server.headers)


def test_an_error_names_the_cure_and_hides_the_key(server):
    with pytest.raises(ModelError, match=r"401 \(bad \[key\]\).*SR_LSP_API_KEY"):
        ask(server, [Refusal(401, {"error": {"message": "bad sk-123"}})], key="sk-123")
    assert server.headers[0]["Authorization"] == "Bearer sk-123"


def test_retries_are_bounded(server):
    with pytest.raises(ModelError, match="429"):
        ask(server, [Refusal(429, {"error": "slow down"})] * 9)
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    "reply",
    [
        Stream(["{}"], prompt_tokens=2048),
        Refusal(400, {"error": {"type": "exceed_context_size_error", "n_ctx": 2048}}),
    ],
)
def test_a_prompt_that_is_cut_or_refused_is_an_overflow(server, reply):
    with pytest.raises(ContextOverflowError) as raised:
        ask(server, [reply], prompt="word " * 6000)
    assert raised.value.context_tokens == 2048


def test_cancelling_hangs_up(server):
    async def talk():
        endpoint = Endpoint(server.url, "scripted", None, 8000, 60)
        call = asyncio.create_task(endpoint.complete(Request([], 5, 0), lambda _: None))
        await asyncio.to_thread(server.waiting.wait, 30)
        call.cancel()
        assert await asyncio.to_thread(server.hung_up.wait, 30)
        await endpoint.close()

    server.replies.append(Stream(["late"], release=threading.Event()))
    asyncio.run(talk())
