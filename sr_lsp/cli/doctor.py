"""`sr-lsp doctor`"""

import asyncio
from argparse import Namespace
from functools import partial

from sr_lsp.base.text import printable
from sr_lsp.cli.arguments import settings_from
from sr_lsp.engine.doctor import examine


def run(options: Namespace) -> int:
    def line(label: str, value: str) -> None:
        print(printable(f"{label:<15}{value}"), flush=True)

    asyncio.run(examine(partial(settings_from, options), line))
    return 0
