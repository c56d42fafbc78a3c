"""`sr-lsp doctor`"""

import asyncio
from argparse import Namespace

from sr_lsp.base.text import printable
from sr_lsp.cli.arguments import settings_near
from sr_lsp.engine.doctor import examine


def run(options: Namespace) -> int:
    def line(label: str, value: str) -> None:
        print(printable(f"{label:<15}{value}"), flush=True)

    asyncio.run(examine(settings_near(options), line))
    return 0
