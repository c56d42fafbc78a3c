"""`sr-lsp serve`"""

from argparse import Namespace

from sr_lsp.lsp.server import create_server


def run(options: Namespace) -> int:
    create_server().start_io()
    return 0
