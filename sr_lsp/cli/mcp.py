"""`sr-lsp mcp`"""

import os
from argparse import Namespace
from pathlib import Path

from sr_lsp.base.errors import InputError
from sr_lsp.base.text import printable
from sr_lsp.engine.agent import CHOICES, Project


def run(options: Namespace) -> int:
    try:
        os.chdir(options.folder)
    except OSError as error:
        raise InputError(f"Cannot enter {options.folder}: {error.strerror}.") from error
    project = Project(Path.cwd().resolve())
    if options.allow:
        project.answer(CHOICES[0])
        print(printable(f"The code of {project.root} may now be run, in the sandbox."))
        return 0
    from sr_lsp.mcp.server import create_server

    create_server(project).run()
    return 0
