"""Parse the arguments, and import only the command that was asked for."""

import contextlib
import errno
import importlib
import io
import os
import signal
import sys
import traceback
from collections.abc import Sequence

from sr_lsp.base.errors import UserError
from sr_lsp.base.signals import interrupt, on_termination
from sr_lsp.base.text import printable
from sr_lsp.cli.parser import make_parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = make_parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    ending = int(signal.SIGINT)

    def end(number: int) -> None:
        nonlocal ending
        ending = number
        interrupt()

    # A server ends in its own way, as one of its threads waits on standard input.
    undo = on_termination(end) if options.command not in ("serve", "mcp") else lambda: None
    try:
        status = int(importlib.import_module(f"sr_lsp.cli.{options.command}").run(options))
        if not sys.stdout.closed:
            sys.stdout.flush()
        return status
    except UserError as error:
        print(printable(f"sr-lsp: {error}"), file=sys.stderr)
        return error.exit_status
    except KeyboardInterrupt:
        with contextlib.suppress(OSError):  # The terminal may be gone.
            print("sr-lsp: cancelled.", file=sys.stderr)
        return 128 + ending
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except BaseException as error:
        if getattr(error, "errno", None) not in (errno.ENOSPC, errno.EDQUOT):
            # Python would exit 1, which is a verdict.
            traceback.print_exc()
            print("sr-lsp: this is a fault in sr-lsp, and no result. Report it.", file=sys.stderr)
            return 2
        print("sr-lsp: the disk is full. Free some space, and run again.", file=sys.stderr)
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2
    finally:
        undo()
