"""`sr-lsp refine --dry-run`"""

import asyncio
import json
from collections.abc import Callable, Sequence

from sr_lsp.base.text import printable
from sr_lsp.engine.dry_run import first_request
from sr_lsp.engine.plan import Planned


def show_first_request(
    planned: Sequence[Planned],
    form: str,
    say: Callable[[str], None],
    instruction: str | None = None,
) -> int:
    body = asyncio.run(first_request(planned, instruction))
    if form == "json":
        print(json.dumps(body, indent=2))
    elif body:
        for message in body.pop("messages"):
            print(printable(f"--- {message['role']}\n{message['content']}"))
        print(f"--- parameters\n{json.dumps(body)}")
    say("Nothing was sent." if body else "No model would be asked.")
    return 0
