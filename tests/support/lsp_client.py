"""A small LSP client over pipes, which shares no code with the server."""

import json
import queue
import re
import subprocess
import sys
import threading

CAPABILITIES = {
    "general": {"positionEncodings": ["utf-16"]},
    "window": {"workDoneProgress": True, "showDocument": {"support": True}, "showMessage": {}},
    "workspace": {"applyEdit": True, "workspaceEdit": {"documentChanges": True}},
    "textDocument": {
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}}
    },
}
RICH = CAPABILITIES | {"experimental": {"srLspReview": True}}
_PATIENCE = 60


def offset_in(text, position, codec="utf-16-le"):
    lines = re.findall(r"[^\r\n]*(?:\r\n?|\n|\Z)", text)
    units = lines[position["line"]].encode(codec)[: position["character"] * len("a".encode(codec))]
    return len("".join(lines[: position["line"]]) + units.decode(codec))


class Editor:
    def __init__(
        self,
        options,
        capabilities=CAPABILITIES,
        program=(sys.executable, "-m", "sr_lsp"),
        stderr=None,
        **more,
    ):
        self.process = subprocess.Popen(
            [*program, "serve", "--stdio"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
        )
        self._incoming, self._unread, self._next_id = queue.Queue(), [], 0
        self._writing = threading.Lock()
        self.shown = []
        threading.Thread(target=self._read, daemon=True).start()
        self.result(
            self.request(
                "initialize", capabilities=capabilities, initializationOptions=options, **more
            )
        )
        self.notify("initialized")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.result(self.request("shutdown"))
            self.notify("exit")
            assert self.process.wait(_PATIENCE) == 0
        finally:
            self.process.kill()

    def open(self, path, text, language="python"):
        self.uri = path if isinstance(path, str) else path.as_uri()
        self.version, self.text = 1, text
        document = {"uri": self.uri, "languageId": language, "version": 1, "text": text}
        self.notify("textDocument/didOpen", textDocument=document)

    def type(self, text):
        self.version, self.text = self.version + 1, text
        document = {"uri": self.uri, "version": self.version}
        self.notify(
            "textDocument/didChange", textDocument=document, contentChanges=[{"text": text}]
        )

    def apply_edit(self):
        request, text = self.expect("workspace/applyEdit"), self.text
        (change,) = request["params"]["edit"]["documentChanges"]
        assert change["textDocument"]["version"] == self.version
        for edit in reversed(change["edits"]):
            start, end = (offset_in(self.text, edit["range"][end]) for end in ("start", "end"))
            text = text[:start] + edit["newText"] + text[end:]
        self.type(text)
        self.answer(request, {"applied": True})
        return text

    def quoted(self, where):
        return self.text[offset_in(self.text, where["start"]) : offset_in(self.text, where["end"])]

    def diagnostics(self, holds=lambda found: True):
        """The first for the current text that the condition holds for."""
        return self.expect(
            "textDocument/publishDiagnostics",
            lambda params: params["version"] == self.version and holds(params["diagnostics"]),
        )["params"]["diagnostics"]

    def actions(self, line=0, character=0, **context):
        at = {"line": line, "character": character}
        asked = self.request(
            "textDocument/codeAction",
            textDocument={"uri": self.uri},
            range={"start": at, "end": at},
            context={"diagnostics": [], **context},
        )
        return {action["title"]: action for action in self.result(asked)["result"]}

    def run(self, title, line=0, character=0):
        action = self.actions(line, character)[title]
        command = action if "arguments" in action else action["command"]
        return self.command(command["command"], **command["arguments"][0])

    def command(self, name, **argument):
        return self.request("workspace/executeCommand", command=name, arguments=[argument])

    def request(self, method, **params):
        self._next_id += 1
        self._send({"id": self._next_id, "method": method, "params": params or None})
        return self._next_id

    def notify(self, method, **params):
        self._send({"method": method, "params": params if method != "exit" else None})

    def answer(self, message, result):
        self._send({"id": message["id"], "result": result})

    def refuse(self, message, code=-32803, **error):
        self._send({"id": message["id"], "error": {"code": code, "message": "No.", **error}})

    def result(self, request_id):
        return self._first(
            lambda message: message.get("id") == request_id and "method" not in message
        )

    def finished(self, request_id):
        """Waits for the work that a command has started, and gives its run."""
        run = self.result(request_id)["result"]["run"]
        self.expect(
            "$/progress",
            lambda params: params["token"].startswith(run) and params["value"]["kind"] == "end",
        )
        return run

    def expect(self, method, holds=lambda params: True):
        return self._first(
            lambda message: message.get("method") == method and holds(message["params"])
        )

    def unread(self):
        """The methods of the messages that have come and that no test has expected."""
        self.actions()
        return {each["method"] for each in self._unread if "method" in each}

    def _first(self, wanted):
        while not (found := next(filter(wanted, self._unread), None)):
            self._unread.append(self._incoming.get(timeout=_PATIENCE))
        self._unread.remove(found)
        return found

    def _send(self, message):
        if message.get("params", True) is None:
            del message["params"]
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        with self._writing:
            self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            self.process.stdin.flush()

    def _read(self):
        while line := self.process.stdout.readline():
            while self.process.stdout.readline().strip():
                pass
            message = json.loads(self.process.stdout.read(int(line.split(b":")[1])))
            if message.get("method") == "window/workDoneProgress/create":
                self.answer(message, None)
            elif message.get("method") == "window/showDocument":
                self.shown.append(message["params"]["uri"])
                self.answer(message, {"success": True})
            self._incoming.put(message)
