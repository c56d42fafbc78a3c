"""Models that think before they answer, and servers that cut a prompt in silence."""

import asyncio

import pytest

from sr_lsp.base.errors import ContextOverflowError, ModelError
from sr_lsp.cli.main import main
from sr_lsp.model.chat import Message, Request
from sr_lsp.model.endpoint import Endpoint
from tests.support.scripted import Refusal, Stream

HELLO = [Message("user", "Hello")]


def talk(server, *conversations, effort=None, name="scripted"):
    async def each():
        endpoint = Endpoint(server.url, name, None, 32_768, 60, effort)
        try:
            return [await endpoint.complete(Request(e, 50, 0), str) for e in conversations][-1]
        finally:
            await endpoint.close()

    return asyncio.run(each())


def limits(server):
    return [each["max_tokens"] for each in server.requests]


STARVED = {
    "apart": Stream([{"reasoning_content": "Hm. " * 50}], "length"),
    "in the text": Stream(["<think>" + "Hm. " * 50], "length"),
    "hidden": Stream([""], "length"),
    "with part of the answer": Stream([{"reasoning": "Hm."}, "The answ"], "length"),
}


@pytest.mark.parametrize("shown", STARVED)
def test_the_room_grows_until_the_answer_fits_and_is_remembered(server, shown):
    server.answer = lambda request: "Yes." if request["max_tokens"] > 20_000 else STARVED[shown]
    assert talk(server, HELLO, HELLO).text == "Yes."
    assert limits(server) == [50, 8050, 24_050, 24_050]


def test_every_attempt_is_counted(server):
    server.replies += [STARVED["hidden"], "Yes."]
    reply = talk(server, HELLO)
    assert (reply.complete, reply.input_tokens, reply.output_tokens) == (True, 200, 20)


def test_an_answer_that_is_itself_too_long_gets_no_more_room(server):
    server.replies.append(Stream([{"reasoning": "Hm."}, "word " * 60], "length"))
    assert not talk(server, HELLO).complete


@pytest.mark.parametrize(
    ("ceiling", "said"),
    [
        (None, ""),
        (8192, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]"),
        (8192, "max_tokens: 24050 > 8192, which is the maximum allowed for m-20251001"),
        (10_000, "This model's maximum context length is 10000 tokens"),
    ],
)
def test_thinking_that_never_fits_is_one_error(server, ceiling, said):
    server.answer = lambda request: (
        Refusal(400, {"error": said})
        if ceiling and request["max_tokens"] > ceiling
        else STARVED["apart"]
    )
    with pytest.raises(ModelError, match="Lower reasoning-effort"):
        talk(server, HELLO)
    assert 0 <= (ceiling or 60_050) - limits(server)[-1] < 50
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    ("effort", "limit"), [(None, 50), ("none", 50), ("low", 8050), ("high", 24_050)]
)
def test_the_effort_is_sent_with_room_for_it(server, effort, limit):
    server.replies.append("Yes.")
    talk(server, HELLO, effort=effort)
    assert (server.requests[0].get("reasoning_effort"), limits(server)) == (effort, [limit])


@pytest.mark.parametrize(
    "said", ['"m" does not support thinking', "Unsupported value: 'reasoning_effort'"]
)
def test_an_effort_that_is_refused_is_not_dropped_in_silence(server, said):
    server.replies.append(Refusal(400, {"error": {"message": said}}))
    with pytest.raises(ModelError, match="remove reasoning-effort, which is low"):
        talk(server, HELLO, effort="low")


@pytest.mark.parametrize("status", [400, 404])
def test_a_wrong_name_gets_the_servers_own_list(server, status):
    server.models = [*(f"other-{at}" for at in range(20)), "coder-3"]
    server.replies.append(Refusal(status, {"error": "No such model"}))
    with pytest.raises(ModelError, match=r"its models: coder-3, other-.*9 more"):
        talk(server, HELLO, name="coder-2")


@pytest.mark.usefixtures("project")
def test_doctor_lists_the_models_and_passes_one_that_thinks(server, capsys, monkeypatch):
    monkeypatch.setenv("SR_LSP_NO_RUN", "1")
    server.models, flags = ["b", "a"], ["doctor", "--base-url", server.url]
    assert main(flags) == 2
    assert "SR_LSP_MODEL: a, b." in capsys.readouterr().err
    server.replies += [STARVED["apart"], '{"ready": true}']
    assert main([*flags, "--model", "a"]) == 0
    printed = capsys.readouterr().out
    assert "models         a, b\n" in printed
    assert "s, in the JSON" in printed


def words(*counts):
    roles = ["system", *["user", "assistant"] * 9]
    return [Message(role, " word" * count) for role, count in zip(roles, counts, strict=False)]


def from_ollama(tokens):
    chunk = {"system_fingerprint": "fp_ollama", "choices": [{"delta": {"content": "Yes."}}]}
    return Stream([chunk], prompt_tokens=tokens)


@pytest.mark.parametrize(
    ("counts", "reply"),
    [
        ((300, 4200, 0, 47), Stream(["Yes."], prompt_tokens=347)),
        ((30, 4200, 0, 20), from_ollama(50)),
        ((300, 1000, 500, 3000), Stream(["Yes."], prompt_tokens=3800)),
    ],
)
def test_dropped_messages_are_noticed_whatever_is_left(server, counts, reply):
    server.replies.append(reply)
    with pytest.raises(ContextOverflowError, match="OLLAMA_CONTEXT_LENGTH") as raised:
        talk(server, words(*counts))
    assert raised.value.context_tokens == 4096


def test_a_small_loss_shows_against_the_count_of_an_earlier_call(server):
    server.replies += [from_ollama(3900), from_ollama(3950)]
    with pytest.raises(ContextOverflowError):
        talk(server, words(300, 250, 3000, 350), words(300, 250, 3000, 350, 200, 100))


@pytest.mark.parametrize(
    ("text", "tokens"),
    [(f"# {'-' * 78}\n" * 200, 600), ("[1, 2, 3]," * 400, 1000), ("Unquestionably " * 900, 900)],
    ids=["banners", "a guessed count", "long words"],
)
def test_a_text_of_few_tokens_is_no_cut(server, text, tokens):
    server.replies.append(from_ollama(tokens))
    assert talk(server, [Message("user", text)]).complete
