"""`sr-lsp rubrics`"""

import json
import re
import sys
from argparse import Namespace
from pathlib import Path

from sr_lsp.base.errors import InputError
from sr_lsp.base.text import printable
from sr_lsp.config.rubrics.find import PROJECT_FOLDER, folders, rubric_files, shipped
from sr_lsp.config.rubrics.load import load_file, locate
from sr_lsp.config.rubrics.schema import rubric_schema
from sr_lsp.project.paths import root_for

_Known = dict[str, list[Path]]
_OPENINGS = {
    "python": 'task = "Make the code follow our own conventions."',
    "text": 'kind = "text"\nlanguages = ["markdown"]\ntask = "Make this text plain and brief."',
}
_SCAFFOLD = """\
# `sr-lsp rubrics check` tests this file, and `sr-lsp rubrics schema` lists every key.
version = 1
description = "Say here what it is for"
{opening}

# Three to seven aspects work best, each a question that is nearly yes or no.
[aspects.clarity]
question = "Would a newcomer understand it at first reading?"
weight = 1
"""


def run(options: Namespace) -> int:
    known = rubric_files(folders(Path.cwd()))
    match options.action:
        case "show":
            _show(locate(options.name, known), known)
        case "check":
            return _check([locate(name, known) for name in options.names or known], known)
        case "new":
            _scaffold(options, known)
        case "schema":
            print(json.dumps(rubric_schema(), indent=2))
        case _:
            _list(known)
    return 0


def _list(known: _Known) -> None:
    width = max(map(len, known))
    for name, (path, *_) in known.items():
        try:
            rubric = load_file(path, known)
            about = f"{rubric.kind:<6}  {rubric.description}"
        except InputError:
            about = f"broken  See `sr-lsp rubrics check {name}`"
        print(
            printable(f"{name:<{width}}  {about}{'' if path.parent == shipped() else f' ({path})'}")
        )


def _show(path: Path, known: _Known) -> None:
    rubric = load_file(path, known)
    lines = [f"# {path}", "# With what it inherits, its aspects are:"]
    for name, aspect in rubric.aspects.items():
        measured = f", measured by {', '.join(aspect.measures)}" if aspect.measures else ""
        lines.append(f"#   {name} (weight {aspect.weight:g}, 1 to {aspect.scale}{measured})")
    print(printable("\n".join([*lines, "", path.read_text("utf-8-sig")])), end="")


def _check(paths: list[Path], known: _Known) -> int:
    status = 0
    for path in paths:
        try:
            print(printable(f"{load_file(path, known).name} is sound."))
        except InputError as error:
            print(printable(f"sr-lsp: {error}"), file=sys.stderr)
            status = error.exit_status
    return status


def _scaffold(options: Namespace, known: _Known) -> None:
    if not re.fullmatch(r"\w[\w-]*", options.name):
        raise InputError(f"{options.name} cannot be a rubric's name. Use letters, digits and -.")
    opening = _OPENINGS[options.kind]
    if options.extends:
        opening = f"extends = {json.dumps(locate(options.extends, known).stem)}"
    path = root_for(Path.cwd()) / PROJECT_FOLDER / f"{options.name}.toml"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(_SCAFFOLD.format(opening=opening))
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another name.") from error
    print(f"Wrote {path}. It is ready to edit, and to use.")
