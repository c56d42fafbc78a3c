"""Each snippet of docs/models.md, against a stand-in with that service's habits."""

import json
import re
import threading
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from sr_lsp.cli.main import main
from sr_lsp.config.settings import user_config_path
from tests.support.helpers import ROOT, refine
from tests.support.scripted import PASS, Refusal, Stream, critique, renames

pytestmark = pytest.mark.usefixtures("project")

SOURCE = "def f():\n    s = load()\n    t = parse(s)\n    return s, t\n"
ANSWERS = [critique(), renames(s="text", t="tree"), PASS]
KEY = "sk-never-shown"
SNIPPETS = dict(
    re.findall(r"(?s)```toml\n# ([\w -]+).*?\n(.*?)```", (ROOT / "docs/models.md").read_text())
)


def refusing(*rules):
    """Each rule is a test of the request, and the error for a request that meets it."""
    return lambda request: next(
        (Refusal(400, said) for wrong, said in rules if wrong(request)), None
    )


def room(request):
    return request.get("max_tokens") or request["max_completion_tokens"]


REFUSALS = {
    "OpenAI": refusing(
        (
            lambda request: "max_tokens" in request,
            {
                "error": {
                    "message": "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'."
                }
            },
        ),
        (
            lambda request: "temperature" in request,
            {"error": {"message": "Unsupported value: 'temperature'."}},
        ),
        (
            lambda request: room(request) > 4096,
            {
                "error": {
                    "message": "max_tokens is too large. This model supports at most 4096 completion tokens."
                }
            },
        ),
    ),
    "LM Studio": refusing(
        (
            lambda request: "json_object" in str(request),
            {"error": "'response_format.type' must be 'json_schema' or 'text'"},
        ),
    ),
    "vLLM": refusing(
        (
            lambda request: room(request) > 6000,
            {
                "message": "'max_tokens' is too large. This model's maximum context length is 6000 tokens"
            },
        ),
    ),
    "Gemini": refusing(
        (
            lambda request: "json_schema" in str(request),
            [
                {
                    "error": {
                        "message": 'Invalid JSON payload received. Unknown name "additionalProperties"'
                    }
                }
            ],
        ),
    ),
}
STREAMS = {
    "llama-server": lambda text, _: Stream([{"reasoning_content": "Hm."}, text]),
    "Ollama": lambda text, _: Stream([{"reasoning": "Hm.", "content": ""}, text]),
    "vLLM": lambda text, _: Stream([f"<think>Hm.</think>{text}"]),
    "Azure OpenAI": lambda text, _: Stream([{"choices": []}, text, {"choices": [{"delta": None}]}]),
    "Anthropic": lambda text, _: Stream([f"Here it is:\n```json\n{text}\n```"]),
    "Gemini": lambda text, request: (
        Stream([text]) if room(request) > 4000 else Stream([""], "length")
    ),
}


@pytest.mark.parametrize("service", SNIPPETS)
def test_each_snippet(server, capsys, monkeypatch, service):
    url = urlsplit(re.search(r'"(http.*?)"', SNIPPETS[service])[1])
    user_config_path().parent.mkdir()
    here = server.url.removesuffix("/v1")
    user_config_path().write_text(SNIPPETS[service].replace(f"{url.scheme}://{url.netloc}", here))
    monkeypatch.setenv("SR_LSP_API_KEY", KEY)
    answers = list(ANSWERS)

    def answer(request):
        if refusal := REFUSALS.get(service, refusing())(request):
            return refusal
        stream = STREAMS.get(service, lambda text, _: Stream([text]))(answers[0], request)
        del answers[: stream.finish == "stop"]
        return stream

    server.answer = answer
    Path("sample.py").write_text(SOURCE)
    assert main(["refine", "sample.py", "--no-run", "--write"]) == 0
    assert "return text, tree" in Path("sample.py").read_text()
    assert set(server.paths) == {f"{url.path}/chat/completions"}
    assert server.headers[-1]["Authorization"] == f"Bearer {KEY}"


def test_azures_dated_api(server, capsys, monkeypatch):
    monkeypatch.setenv("SR_LSP_API_KEY", KEY)
    url = f"{server.url}/deployments/d?api-version=2024-10-21"
    refine(server, capsys, SOURCE, ANSWERS, "--base-url", url, "--model", "d", "--no-run")
    assert server.paths[0] == "/v1/deployments/d/chat/completions?api-version=2024-10-21"
    assert server.headers[0]["api-key"] == KEY


ERROR_EVENT = {
    "error": {"code": 502, "message": f"upstream lost {KEY}"},
    "choices": [{"delta": {}}],
}
FAULTS = {
    "401": (Refusal(401, {"error": {"message": f"Wrong key {KEY}"}}), 1, "SR_LSP_API_KEY"),
    "key as 400": (
        Refusal(400, [{"error": {"message": "API key not valid"}}]),
        1,
        "SR_LSP_API_KEY",
    ),
    "402": (Refusal(402, {"error": {"message": "No credits"}}), 1, "Add credit"),
    "404": (Refusal(404, {"detail": "Not Found"}), 1, "404 (Not Found)"),
    "429": (Refusal(429, {"error": "Slow down"}), 3, "quota"),
    "503": (Refusal(503, "<html>Down</html>"), 3, "Try again later"),
    "dropped": (Stream(['{"sco'], finish=None), 3, "breaking off"),
    "error event": (Stream(["{", ERROR_EVENT], finish="error"), 3, "upstream lost [key]"),
    "declined": (Stream([{"refusal": "I cannot."}]), 1, "declined (I cannot.)"),
    "filtered": (Stream([""], finish="content_filter"), 1, "content filter"),
    "stall": (Stream([PASS], release=threading.Event()), 1, "request-seconds"),
    "web page": (Refusal(200, "Sign in", {"Content-Type": "text/html"}), 1, "OpenAI-compatible"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_one_message_and_keeps_the_best_so_far(server, capsys, monkeypatch, name):
    fault, attempts, cure = FAULTS[name]
    monkeypatch.setenv("SR_LSP_API_KEY", KEY)
    monkeypatch.setenv("SR_LSP_REQUEST_SECONDS", "3" if name == "stall" else "60")
    server.answer = lambda _: fault
    result = refine(server, capsys, SOURCE, ANSWERS[:2], "--no-run", "--report", "run.html")
    assert (result["verdict"], result["stop_reason"]) == ("proved", "model-error")
    assert cure in result["error"]
    assert len(server.requests) == 2 + attempts
    assert KEY not in json.dumps(result) + Path("run.html").read_text()


@pytest.mark.parametrize("name", ["429", "503", "dropped", "error event"])
def test_a_passing_fault_is_retried(server, capsys, name):
    result = refine(server, capsys, SOURCE, [FAULTS[name][0], *ANSWERS], "--no-run")
    assert (result["stop_reason"], result["usage"]["calls"]) == ("pass", 3)


@pytest.mark.parametrize(
    "said",
    [
        "However, the model is loaded with context length of only 900 tokens",
        "The input token count (3400) exceeds the maximum number of tokens allowed (900).",
        "prompt is too long: 3400 tokens > 900 maximum",
    ],
)
def test_an_overflow_offers_the_blocks_that_fit(server, capsys, said):
    Path("sample.py").write_text("def f(rows):\n" + "    rows.append(len(rows) * 1000)\n" * 100)
    server.answer = lambda _: Refusal(400, {"error": said})
    assert main(["refine", "sample.py", "--base-url", server.url, "--no-run"]) == 4
    assert "These parts fit: sample.py:2-" in capsys.readouterr().err
    assert len(server.requests) == 1


def test_a_proxy_is_used_for_other_hosts_and_named_when_it_fails(server, capsys, monkeypatch):
    for name in ("NO_PROXY", "no_proxy", "HTTP_PROXY", "ALL_PROXY", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", server.url.replace("//", "//me:secret@").removesuffix("/v1"))
    flags = "--base-url", "http://model.invalid/v1", "--model", "m", "--no-run"
    assert refine(server, capsys, SOURCE, ANSWERS, *flags)["changed"]
    assert server.paths[0] == "http://model.invalid/v1/chat/completions"
    server.__exit__()
    assert main(["refine", "sample.py", *flags]) == 4
    said = capsys.readouterr().err
    assert "through the proxy" in said
    assert "secret" not in said
