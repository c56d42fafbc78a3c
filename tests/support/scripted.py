"""A real HTTP server on loopback that plays back replies. For control flow and faults only."""

import json
import math
import select
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Stream:
    pieces: list
    """Text, deltas, or whole chunks."""
    finish: str | None = "stop"
    prompt_tokens: int = 100
    release: threading.Event | None = None
    """If given, nothing is written until it is set or the client hangs up."""


@dataclass
class Refusal:
    status: int
    body: object
    headers: dict = field(default_factory=lambda: {"Retry-After": "0.01"})


def critique(verdict="REVISE", score=2, findings=(), aspects=("naming", "comments", "structure")):
    listed = [
        {"quote": quote, "aspect": aspect, "problem": "It is unclear.", "fix": "Make it clear."}
        for quote, aspect in findings
    ]
    return json.dumps(
        {"scores": dict.fromkeys(aspects, score), "verdict": verdict, "findings": listed}
    )


def critique_saying(*findings):
    """Each is a quote, an aspect, a problem and a fix."""
    listed = [dict(zip(("quote", "aspect", "problem", "fix"), e, strict=True)) for e in findings]
    return json.dumps(json.loads(critique()) | {"findings": listed})


PASS = critique("PASS", 5)


def renames(**names):
    return json.dumps({"renames": [{"old": old, "new": new} for old, new in names.items()]})


def block(code):
    return f"```python\n{code.strip()}\n```"


class ScriptedServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.replies, self.requests, self.headers, self.paths = [], [], [], []
        self.answer = lambda request: Refusal(400, {"error": "the script has run out"})
        """Gives the reply once `replies` is empty."""
        self.models = ["scripted"]
        self.waiting, self.hung_up = threading.Event(), threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def prompt(self, index=-1):
        return "\n".join(message["content"] for message in self.requests[index]["messages"])


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self._refuse(Refusal(200, {"data": [{"id": name} for name in self.server.models]}))

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.paths.append(self.path)
        self.server.headers.append(dict(self.headers))
        replies = self.server.replies
        reply = replies.pop(0) if replies else self.server.answer(request)
        if isinstance(reply, Refusal):
            self._refuse(reply)
        else:
            self._stream(Stream([reply]) if isinstance(reply, str) else reply)

    def _refuse(self, refusal):
        self.send_response(refusal.status)
        for name, value in {"Content-Type": "application/json", **refusal.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(refusal.body).encode())

    def _stream(self, stream):
        while stream.release and not stream.release.is_set():
            self.server.waiting.set()
            if select.select([self.connection], [], [], 0.01)[0]:
                self.server.hung_up.set()
                return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        deltas = [
            {"content": piece} if isinstance(piece, str) else piece for piece in stream.pieces
        ]
        chunks = [
            delta if "choices" in delta else {"choices": [{"index": 0, "delta": delta}]}
            for delta in deltas
        ]
        chunks[-1]["choices"][0]["finish_reason"] = stream.finish
        usage = {"prompt_tokens": stream.prompt_tokens, "completion_tokens": 10}
        try:
            for chunk in [*chunks, {"choices": [], "usage": usage}]:
                self.wfile.write(f": still here\n\ndata: {json.dumps(chunk)}\n\n".encode())
        except OSError:
            self.server.hung_up.set()


def with_odds(text, *odds):
    tokens = [{"token": "x", "logprob": math.log(each), "top_logprobs": []} for each in odds]
    choice = {"index": 0, "delta": {"content": text}, "logprobs": {"content": tokens}}
    return Stream([{"choices": [choice]}])
