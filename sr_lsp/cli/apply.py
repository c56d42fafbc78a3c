"""`sr-lsp apply`"""

import asyncio
from argparse import Namespace

from sr_lsp.cli.arguments import settings_near
from sr_lsp.cli.progress import LiveProgress
from sr_lsp.cli.settling import Settler
from sr_lsp.engine.shown import last_shown


def run(options: Namespace) -> int:
    options.write, options.format = True, "text"
    settler = Settler(options, progress := LiveProgress())
    progress.say("Checking each hunk again...")
    shown, files = asyncio.run(last_shown(settings_near(options)))
    shown.keep([settler.settled(each) for each in files])
    return settler.status
