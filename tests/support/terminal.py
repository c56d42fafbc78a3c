"""An editor in a tmux of its own, set up as the manual says, and used by keyboard."""

import contextlib
import re
import subprocess
import tempfile
from pathlib import Path

from tests.support.helpers import ROOT, until


def snippet(heading):
    """The first block of code under that heading of the manual."""
    page = (ROOT / "docs" / "other-editors.md").read_text(encoding="utf-8")
    return re.search(rf"(?s)## {heading}\n.*?```\w+\n(.*?)```", page)[1]


class Terminal:
    def __init__(self, socket):
        self._tmux = ["tmux", "-u", "-f", "/dev/null", "-S", str(socket)]

    def tmux(self, *arguments):
        return subprocess.check_output([*self._tmux, *arguments], encoding="utf-8")

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def type(self, text):
        self.press("-l", text)

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def shows(self, text):
        until(lambda: text in self.screen())


@contextlib.contextmanager
def terminal(*command):
    with tempfile.TemporaryDirectory() as folder:  # A socket's path must be short.
        running = Terminal(Path(folder, "tmux"))
        running.tmux("new-session", "-d", "-x", "200", "-y", "50", *command)
        try:
            yield running
        finally:
            print(running.screen())  # pytest shows it after a failure.
            running.tmux("kill-server")
