"""The server's speed and memory on a 5,000-line file, beside its peers in the same run.

    python -m venv peer && peer/bin/pip install jedi-language-server
    python benchmarks/server.py peer/bin/jedi-language-server

jedi-language-server needs an older pygls, hence its own environment. The refinement that runs
during the second code action series uses the model of your settings; by default, the embedded one.
"""

import argparse
import contextlib
import inspect
import itertools
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import libcst
import psutil

Message = dict[str, Any]
LINES, STARTS, REQUESTS, JEDI_REQUESTS, EDITS = 5000, 15, 2000, 5, 40
SECONDS_TO_LOAD = 8
ACTIONS = {
    "textDocument": {
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}}
    }
}
EMPTY = """
from pygls.lsp.server import LanguageServer
server = LanguageServer("empty", "0")
server.feature("textDocument/codeAction")(lambda params: [])
server.start_io()
"""


class Peer:
    def __init__(self, command: list[str], folder: Path) -> None:
        began, self._numbers = time.perf_counter(), itertools.count()
        self.uri = (folder / "sample.py").as_uri()
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, cwd=folder
        )
        self.request("initialize", capabilities=ACTIONS, initializationOptions={"noRun": True})
        self.initialize = time.perf_counter() - began
        self.send("initialized")

    def send(self, method: str, number: int | None = None, **params: Any) -> None:
        message = {"jsonrpc": "2.0", "method": method, "params": params}
        body = json.dumps(message if number is None else message | {"id": number}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def wait(self, wanted: Callable[[Message], bool]) -> Message:
        while True:
            size = int(self.process.stdout.readline().split(b":")[1])
            while self.process.stdout.readline().strip():
                pass
            if wanted(message := json.loads(self.process.stdout.read(size))):
                return message

    def request(self, method: str, **params: Any) -> Message:
        self.send(method, number := next(self._numbers), **params)
        return self.wait(lambda message: message.get("id") == number and "method" not in message)

    def open(self, text: str) -> None:
        document = {"uri": self.uri, "languageId": "python", "version": 0, "text": text}
        self.send("textDocument/didOpen", textDocument=document)

    def actions(self, line: int) -> list[Message]:
        where = {"textDocument": {"uri": self.uri}, "range": lines(line, line)}
        reply = self.request("textDocument/codeAction", **where, context={"diagnostics": []})
        return reply.get("result") or []  # jedi fails at some places.

    def findings(self, line: int, inserted: str, version: int) -> None:
        self.send(
            "textDocument/didChange",
            textDocument={"uri": self.uri, "version": version},
            contentChanges=[{"range": lines(line, line), "text": inserted}],
        )
        self.wait(lambda message: message.get("method") == "textDocument/publishDiagnostics")

    def megabytes(self) -> float:
        own = psutil.Process(self.process.pid)
        return sum(each.memory_info().rss for each in (own, *own.children(recursive=True))) / 1e6


def lines(first: int, last: int) -> Message:
    return {"start": {"line": first, "character": 0}, "end": {"line": last, "character": 0}}


def sample() -> str:
    """Real code: two modules of the standard library, cut at a definition."""
    text = (inspect.getsource(argparse) + inspect.getsource(inspect)).split("\n")
    end = next(at for at in range(LINES, len(text)) if text[at].startswith(("def ", "class ")))
    return "\n".join(text[:end]) + "\n"


def timed(work: Callable[..., object], *arguments: Any) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


@contextlib.contextmanager
def started(commands: dict[str, list[str]], folder: Path) -> Iterator[dict[str, Peer]]:
    peers = {name: Peer(command, folder) for name, command in commands.items()}
    try:
        yield peers
    finally:
        for peer in peers.values():
            peer.process.kill()
            peer.process.wait()


def report(title: str, figures: dict[str, float], unit: str) -> None:
    base = next(iter(figures.values()))
    cells = (f"{name} {value:.3g} {unit} ({value / base:.2f}x)" for name, value in figures.items())
    print(f"{title}: {', '.join(cells)}", flush=True)


def action_p95(peers: dict[str, Peer]) -> dict[str, float]:
    """The servers take turns, so that each meets the same load. jedi is too slow to take all."""
    times: dict[str, list[float]] = {name: [] for name in peers}
    for turn, line in enumerate(random.Random(0).choices(range(LINES), k=REQUESTS)):
        for name, peer in peers.items():
            if name != "jedi" or turn < JEDI_REQUESTS:
                times[name].append(timed(peer.actions, line))
    return {
        name: 1000 * statistics.quantiles(each, n=20, method="inclusive")[-1]
        for name, each in times.items()
    }


def edit_times(peers: dict[str, Peer], text: str) -> dict[str, float]:
    """A new line above a `return`, from the bottom up so that the places hold."""
    rows = text.split("\n")
    places = [at for at, row in enumerate(rows) if row.startswith("        return ")]
    times: dict[str, list[float]] = {name: [] for name in peers}
    for version, at in enumerate(sorted(random.Random(0).sample(places, EDITS), reverse=True), 1):
        for name, peer in peers.items():
            times[name].append(timed(peer.findings, at, "        q = 1\n", version))
    parses = [timed(libcst.parse_module, text) for _ in range(7)]
    return {
        name: 1000 * statistics.median(each) for name, each in ({"libcst": parses} | times).items()
    }


def main(jedi: str, folder: Path) -> None:
    commands = {
        "empty": [sys.executable, "-c", EMPTY],
        "sr-lsp": [sys.executable, "-m", "sr_lsp", "serve"],
        "jedi": [jedi],
    }
    starts: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(STARTS):
        with started(commands, folder) as peers:
            for name, peer in peers.items():
                starts[name].append(1000 * peer.initialize)
    report("initialize", {name: statistics.median(each) for name, each in starts.items()}, "ms")

    text = sample()
    with started(commands, folder) as peers:
        analysing = {name: peers[name] for name in ("sr-lsp", "jedi")}
        for name, peer in peers.items():
            peer.open(text)
            if name in analysing:
                peer.wait(lambda message: "diagnostics" in message.get("params", ()))
        time.sleep(1)
        report("idle, file open", {name: peer.megabytes() for name, peer in peers.items()}, "MB")
        report("code actions, p95", action_p95(peers), "ms")
        report("findings after an edit, median", edit_times(analysing, text), "ms")

        ours, at = peers["sr-lsp"], text.split("\n").index("class HelpFormatter(object):") + 10
        order = {"uri": ours.uri, "range": lines(at, at)}
        ours.send("workspace/executeCommand", -1, command="sr-lsp.refine", arguments=[order])
        time.sleep(SECONDS_TO_LOAD)
        quick = {name: peers[name] for name in ("empty", "sr-lsp")}
        report("code actions during a refinement, p95", action_p95(quick), "ms")
        if not any("cancel" in action["title"] for action in ours.actions(0)):
            sys.exit("The refinement ended too soon, so the last line does not count.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(str(Path(sys.argv[1]).absolute()), Path(scratch))
