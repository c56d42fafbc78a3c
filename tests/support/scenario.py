"""The file and the replies with which both real editors are driven."""

import socket
import threading

from tests.support.scripted import PASS, Stream, critique, renames

SOURCE = (
    'def snakes():\r\n    s = "🐍🐍é"; t = len(s)\r\n    return s, t\r\n\r\n\r\nprint(snakes())\r\n'
)
ONE_HUNK = SOURCE.replace(" t ", " size ").replace(", t", ", size")
BOTH_HUNKS = ONE_HUNK.replace(" s ", " text ").replace("(s)", "(text)").replace(" s,", " text,")
REPLIES = [critique(findings=[("len(s)", "structure")]), renames(s="text", t="size"), PASS]


def held_back(server):
    """Script a run that waits after its critique. Gives the event that lets it go on."""
    release = threading.Event()
    server.replies += [REPLIES[0], Stream([REPLIES[1]], release=release), PASS]
    return release


def dead_endpoint():
    with socket.create_server(("127.0.0.1", 0)) as closed:
        return f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
