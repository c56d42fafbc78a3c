"""`sr-lsp serve`"""

from argparse import Namespace

from sr_lsp.base.streams import private_input
from sr_lsp.lsp.server import create_server


def run(options: Namespace) -> int:
    create_server().start_io(private_input())
    return 0
