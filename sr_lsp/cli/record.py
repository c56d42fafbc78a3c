"""`sr-lsp record`"""

import json
import sys
from argparse import Namespace

from sr_lsp.base.errors import InputError
from sr_lsp.base.figures import counted
from sr_lsp.base.text import printable
from sr_lsp.cli.arguments import typed_command
from sr_lsp.engine import recording
from sr_lsp.engine.schema import Recordings


def run(options: Namespace) -> int:
    command = typed_command(options)
    if bool(command) + options.list + options.clear != 1:
        raise InputError("Give a command, as in `record -- pytest`, or else --list or --clear.")
    if options.clear:
        print(printable(f"Nothing is kept for {recording.clear()} now."))
        return 0
    if options.list:
        found = recording.recordings()
        print(json.dumps(found, indent=2) if options.format == "json" else _listed(found))
        return 0
    status, found = recording.record(command)
    nothing = (
        f"No function below {found['root']} was called. Run this in the project's folder, with a "
        "Python of 3.9 or newer that imports the code from there and heeds PYTHONPATH."
    )
    print(printable(f"sr-lsp: {_summary(found) or nothing}"), file=sys.stderr)
    return status


def _listed(found: Recordings) -> str:
    lines = [
        f"{e['calls']:>9,} {e['kept']:>5}  {e['path']}::{e['function']}" for e in found["functions"]
    ]
    lines = [f"{'calls':>9} {'kept':>5}", *lines] if lines else []
    lines.append(_summary(found) or "Nothing is recorded. Try `sr-lsp record -- pytest`.")
    if count := found["files_with_set_up"]:
        lines.append(f"Set-up code from a model is kept for {counted(count, 'file')}.")
    return "\n".join(map(printable, lines))


def _summary(found: Recordings) -> str:
    if not (rows := found["functions"]):
        return ""
    kept, size = sum(each["kept"] for each in rows), found["bytes"]
    none = sum(not each["kept"] for each in rows)
    return (
        f"{counted(kept, 'call')} of {counted(len(rows) - none, 'function')} kept in "
        f"{found['folder']} ({size / 1e6:.1f} MB)."
        + (f" Of {none} more, no call could be copied in the time and room." if none else "")
    )
