"""The commands and their flags, which are public."""

import argparse
from typing import TypeAlias

from sr_lsp import __version__

_Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sr-lsp", description="Self-Refine for Python: a measured critique, a checked rewrite."
    )
    parser.add_argument("--version", action="version", version=f"sr-lsp {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    for add in (
        _refine,
        _apply,
        _run,
        _score,
        _verify,
        _record,
        _profile,
        _rubrics,
        _report,
        _evaluate,
        _doctor,
        _serve,
        _mcp,
    ):
        add(commands)
    return parser


def _refine(commands: _Commands) -> None:
    refine = commands.add_parser("refine", help="have a model critique and improve code")
    refine.add_argument(
        "targets",
        nargs="*",
        metavar="TARGET",
        help="a folder, FILE, FILE::Class.method or FILE:10-24",
    )
    refine.add_argument(
        "--task",
        metavar="NAME",
        help="a rubric: readability (default), optimization, docstring, or your own",
    )
    refine.add_argument(
        "--instruction", metavar="TEXT", help="make this change, in place of the critic's"
    )
    refine.add_argument("--format", choices=("text", "diff", "json"), default="text")
    refine.add_argument("--write", action="store_true", help="apply the checked hunks")
    _add_choosing_options(refine)
    refine.set_defaults(has_model=True)
    refine.add_argument(
        "--dry-run", action="store_true", help="print the first request, and send nothing"
    )
    refine.add_argument("--top", type=_count, metavar="N", help="the N functions with most to gain")
    refine.add_argument(
        "--workload", metavar="COMMAND", help="profile this command, and make its hot code faster"
    )
    refine.add_argument("--changed", metavar="REF", help="the functions changed since a git ref")
    refine.add_argument("--jobs", type=_count, metavar="N", help="units to refine side by side")
    refine.add_argument(
        "--total-tokens", type=_count, metavar="N", help="token budget for the whole run"
    )
    refine.add_argument("--report", metavar="FILE", help="write the whole run as an HTML page")
    refine.add_argument(
        "--candidates", type=int, metavar="N", help="rewrites to ask for in each iteration"
    )
    refine.add_argument("--max-seconds", type=float, metavar="N", help="time budget for each unit")
    _add_budget_options(refine)
    _add_model_options(refine)
    _add_running_options(refine)
    _add_saving_option(refine)


def _apply(commands: _Commands) -> None:
    apply = commands.add_parser("apply", help="apply what refine last showed, with no model")
    _add_choosing_options(apply)
    apply.set_defaults(has_model=False)


def _run(commands: _Commands) -> None:
    run = commands.add_parser("run", help="write and improve any text, by a rubric")
    run.add_argument("rubric", metavar="RUBRIC", help="its name, or a .toml file")
    run.add_argument(
        "--input", help="the text, a file of it, or a .jsonl file of many; default: standard input"
    )
    run.add_argument("--draft", help="a text or file to start from, in place of the model's own")
    run.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help="another field"
    )
    run.add_argument("--format", choices=("text", "json"), default="text")
    run.add_argument("--report", metavar="FILE", help="write the whole run as an HTML page")
    run.add_argument("--max-seconds", type=float, metavar="N", help="time budget for each input")
    _add_budget_options(run)
    _add_model_options(run)
    _add_saving_option(run)


def _score(commands: _Commands) -> None:
    score = commands.add_parser("score", help="measure code and list findings, with no model")
    score.add_argument("paths", nargs="+", metavar="PATH", help="files or folders")
    score.add_argument("--format", choices=("text", "json", "sarif"), default="text")
    score.add_argument(
        "--top", type=_count, default=10, metavar="N", help="how many functions to rank"
    )
    score.add_argument(
        "--skip-ignored", action="store_true", help="skip ignored files even if they are named"
    )
    score.add_argument(
        "--fail-under",
        type=float,
        default=0,
        metavar="SCORE",
        help="exit 1 below this, from 0 to 1",
    )


def _verify(commands: _Commands) -> None:
    verify = commands.add_parser("verify", help="check that two versions behave alike")
    verify.add_argument("old", nargs="?", metavar="OLD", help="a file or a folder")
    verify.add_argument("new", nargs="?", metavar="NEW")
    verify.add_argument("--git", metavar="REF", help="check all that has changed since REF")
    verify.add_argument("--function", metavar="NAME", help="default: every function that differs")
    verify.add_argument("--time", action="store_true", help="also measure which is faster")
    verify.add_argument("--format", choices=("text", "json"), default="text")
    verify.add_argument(
        "--ask-model", action="store_true", help="for set-up code, if no input reaches a change"
    )
    _add_model_options(verify)
    _add_running_options(verify)


def _record(commands: _Commands) -> None:
    record = commands.add_parser("record", help="run your command, and keep real calls for checks")
    record.add_argument("--list", action="store_true", help="show what is kept for this project")
    record.add_argument("--clear", action="store_true", help="delete it")
    record.add_argument("--format", choices=("text", "json"), default="text", help="of the list")
    record.add_argument(
        "words", nargs=argparse.REMAINDER, metavar="-- COMMAND", help="such as: -- pytest -q"
    )


def _profile(commands: _Commands) -> None:
    profile = commands.add_parser("profile", help="run your command, and show where its time goes")
    profile.add_argument("--format", choices=("text", "json"), default="text")
    profile.add_argument("--top", type=_count, default=10, metavar="N", help="functions to show")
    profile.add_argument("--out", metavar="FILE", help="where to write the flame graph")
    profile.add_argument(
        "words", nargs=argparse.REMAINDER, metavar="-- COMMAND", help="such as: -- python app.py"
    )


def _rubrics(commands: _Commands) -> None:
    rubrics = commands.add_parser("rubrics", help="list, show, check and scaffold rubrics")
    actions = rubrics.add_subparsers(dest="action", metavar="ACTION")
    actions.add_parser("list", help="those that are found from here (the default)")
    actions.add_parser("show", help="print one").add_argument("name", metavar="NAME")
    check = actions.add_parser("check", help="look for mistakes")
    check.add_argument("names", nargs="*", metavar="NAME", help="names or files; default: all")
    new = actions.add_parser("new", help="start one in this project")
    new.add_argument("name", metavar="NAME")
    new.add_argument("--kind", choices=("python", "text"), default="python")
    new.add_argument("--extends", metavar="NAME", help="the rubric to build on")
    actions.add_parser("schema", help="print the format's JSON Schema")


def _report(commands: _Commands) -> None:
    report = commands.add_parser("report", help="show saved runs as an HTML page")
    report.add_argument("runs", nargs="+", metavar="RUN", help="saved runs, or folders of them")
    report.add_argument("--out", default="report.html", metavar="FILE", help="default: report.html")


def _evaluate(commands: _Commands) -> None:
    evaluate = commands.add_parser("eval", help="compare this loop with the paper's, on your model")
    evaluate.add_argument(
        "datasets", nargs="*", metavar="DATASET", help="JSON Lines of code; default: a small sample"
    )
    evaluate.add_argument("--task", choices=("readability", "optimization"), default="readability")
    evaluate.add_argument("--out", metavar="DIR", help="run again to resume; default: eval-TASK")
    evaluate.add_argument(
        "--count", type=_count, metavar="N", help="problems to draw (default: all)"
    )
    evaluate.add_argument(
        "--seed", type=int, default=0, metavar="N", help="for the draw and the model"
    )
    evaluate.add_argument(
        "--arm",
        action="append",
        metavar="NAME",
        help="may be repeated, or all; default: direct, paper and ours",
    )
    evaluate.add_argument(
        "--judge-model", metavar="NAME", help="also ask this model for a blind A/B"
    )
    evaluate.add_argument("--judge-base-url", metavar="URL", help="its server, if that is another")
    evaluate.add_argument("--format", choices=("text", "json"), default="text")
    evaluate.add_argument("--python", metavar="PATH", help="the interpreter that runs the problems")
    _add_budget_options(evaluate)
    _add_model_options(evaluate)


def _doctor(commands: _Commands) -> None:
    doctor = commands.add_parser("doctor", help="show what is configured and whether it works")
    _add_model_options(doctor)
    doctor.add_argument("--python", metavar="PATH", help="the project's interpreter")


def _serve(commands: _Commands) -> None:
    serve = commands.add_parser(
        "serve", help="run the language server on standard input and output"
    )
    serve.add_argument("--stdio", action="store_true", help="accepted for editors that pass it")


def _mcp(commands: _Commands) -> None:
    mcp = commands.add_parser("mcp", help="let a coding agent verify, time and score its changes")
    mcp.add_argument("folder", nargs="?", default=".", help="the project's; default: this one")
    mcp.add_argument(
        "--allow", action="store_true", help="only note that its code may be run in the sandbox"
    )


def _count(text: str) -> int:
    if not (text.isdecimal() and int(text)):
        raise argparse.ArgumentTypeError("give a whole number above zero")
    return int(text)


def _add_choosing_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-i", "--interactive", action="store_true", help="ask about each hunk, and apply those"
    )
    parser.add_argument(
        "--allow-unverified",
        action="store_true",
        help="also apply unverified hunks, and those with an open caveat",
    )
    parser.add_argument(
        "--allow-interface",
        action="store_true",
        help="also rename parameters and other names that callers can see",
    )


def _add_budget_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--max-iterations", type=int, metavar="N", help="default: 4")
    parser.add_argument("--max-tokens", type=int, metavar="N", help="token budget for each unit")


def _add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--base-url",
        metavar="URL",
        help="an OpenAI-compatible server (default: the embedded model)",
    )
    parser.add_argument(
        "--model", metavar="NAME", help="the server's model; if embedded, a hub name or .gguf file"
    )
    parser.add_argument(
        "--reasoning-effort", metavar="LEVEL", help="how long a model thinks: none, low, high, ..."
    )
    parser.add_argument("--critic-base-url", metavar="URL", help="another server for the critique")
    parser.add_argument("--critic-model", metavar="NAME", help="another model for the critique")
    parser.add_argument(
        "--profile", choices=("small", "capable"), help="how much to ask of the model"
    )


def _add_saving_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--save-runs", metavar="DIR", help="keep prompts, replies and results there"
    )


def _add_running_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--script",
        action="store_true",
        help="the file is a script: its top-level names are its own",
    )
    parser.add_argument(
        "--stdin-dir", metavar="DIR", help="sample inputs for a script, one to a file"
    )
    parser.add_argument(
        "--example",
        action="append",
        default=[],
        metavar="EXPRESSION",
        help="one that calls the code, such as 'f(list(range(9)), 2)'; may be repeated",
    )
    parser.add_argument(
        "--setup", metavar="FILE", help="Python that builds objects and calls the code"
    )
    parser.add_argument("--no-run", action="store_const", const=True, help="never run the code")
    parser.add_argument("--python", metavar="PATH", help="the project's interpreter")
    parser.add_argument(
        "--no-project-tests", action="store_const", const=True, help="leave the project's tests out"
    )
    parser.add_argument(
        "--allow-native",
        action="store_const",
        const=True,
        help="run native extensions even where the system cannot isolate them",
    )
    parser.add_argument(
        "--save-tests", metavar="FILE", help="write the inputs that were tried as a new pytest file"
    )
