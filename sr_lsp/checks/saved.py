"""The inputs that were tried, as a pytest file that pins what the original did with them."""

import ast
import builtins
import contextlib
import re
from pathlib import Path

from sr_lsp.base.text import word_set
from sr_lsp.checks.changes import Version
from sr_lsp.checks.inputs.source import Tried
from sr_lsp.checks.render import call_text, is_plain, stdin_of
from sr_lsp.project.files import decoded
from sr_lsp.project.gate.gate import Gate
from sr_lsp.syntax.module import Module, last_name, walk

_MOST_PER_PATH, _MOST_TESTS = 3, 40

_OF_THE_MOMENT = word_set("""now utcnow today time time_ns monotonic perf_counter localtime gmtime
    ctime mktime astimezone timestamp fromtimestamp random secrets uuid1 uuid4 urandom getpid
    getcwd cwd home expanduser abspath resolve""")
"""Names by which code reads the clock, the zone, chance or its folder, all fixed during a run."""

_PROGRAM_TEST = """\
    command = [sys.executable, subject]
    run = subprocess.run(command, input={stdin!r}, capture_output=True)
    output = run.stdout.decode(errors="backslashreplace")
    assert {holds}"""
_NEEDS_VARIABLES = """\
@pytest.mark.skipif(not os.environ.keys() >= {{{names}}}, reason="needs these variables")
"""


def as_pytest(module: str, path: str, tried: list[Tried], start: int, gate: Gate) -> list[str]:
    """Test functions, numbered from `start`: a few for each way through the code."""
    by_path: dict[frozenset[int], dict[str, None]] = {}
    unsteady = _unsteady_in(Path(path))
    for each in (e for e in tried if e.input.case.get("function") not in unsteady and _repeats(e)):
        bodies = by_path.setdefault(frozenset(each.reached), {})
        if len(bodies) < _MOST_PER_PATH and (body := _body(each, gate)):
            bodies[body] = None
    chosen = [body for bodies in by_path.values() for body in bodies][:_MOST_TESTS]
    is_program = any("function" not in each.input.case for each in tried)
    program, imported = repr(path), f"importlib.import_module({module!r})"
    names = ", ".join(map(repr, gate.ledger.variables_used()))
    mark = _NEEDS_VARIABLES.format(names=names) if names else ""
    return [
        f"{mark}def test_{number}():\n    subject = {program if is_program else imported}\n{body}\n"
        for number, body in enumerate(chosen, start)
    ]


def pytest_file(tests: list[str]) -> str:
    text = "\n\n".join(tests)
    modules = ("importlib", "os", "re", "subprocess", "sys", "pytest")
    needed = [each for each in modules if re.search(rf"\b{each}\.", text)]
    imports = "".join(f"import {each}\n" for each in needed)
    return f'"""What the code did on the inputs that sr-lsp tried."""\n\n{imports}\n\n{text}'


def _unsteady_in(path: Path) -> set[str | None]:
    """The functions that may give another result at another time, and None if the program may."""
    version = Version(Module(decoded(path, path.read_bytes()).text))
    tree = version.module.tree
    imports = [each for each in ast.walk(tree) if isinstance(each, ast.Import | ast.ImportFrom)]
    names = _OF_THE_MOMENT | {
        alias.asname or alias.name
        for each in imports
        for alias in each.names
        if {alias.name, getattr(each, "module", "")} & _OF_THE_MOMENT
    }
    reaches: dict[str | None, list[ast.stmt]] = {None: tree.body}
    reaches |= {version.name_of(each): version.reach(each) for each in version.functions}
    return {name for name, code in reaches.items() if names & {*map(last_name, walk(code))}}


def _repeats(tried: Tried) -> bool:
    """Whether the same would happen with nothing set up, and after any other test."""
    seen = tried.report["seen"]
    is_steady = seen.get("second result", seen["result"]) == seen["result"]
    is_shared = "same as" in repr([seen["result"], seen.get("second result")])
    is_alone = is_plain(tried.input.case, tried.report) and "files" not in seen
    return is_alone and (is_steady or is_shared)


def _body(tried: Tried, gate: Gate) -> str | None:
    """None for a private input, and for one or a result with no plain spelling, as a stand-in."""
    case, report = tried.input.case, tried.report
    if "function" not in case:
        output = report["seen"].get("output", "")
        data = stdin.encode(errors="replace") if isinstance(stdin := stdin_of(case), str) else stdin
        is_plain = report["status"] == "returned" and not case.get("argv") and len(output) < 1000
        if not is_plain or gate.given(given := repr(case["stdin"])) != given:
            return None
        holds = _has_the_shape("output", repr(output), given, gate)
        return _PROGRAM_TEST.format(stdin=data, holds=holds or f"output == {output!r}")
    call = f"subject.{call_text(case, report)}"
    if not _is_plain(call, "subject") or gate.given(given := call_text(case)) != given:
        return None
    if report["status"] == "raised":
        error = report["seen"]["result"][1]
        body = f"    with pytest.raises({error}):\n        {call}"
        return body if hasattr(builtins, error) else None
    shown = report.get("shown")
    if not (shown and _is_plain(shown)):
        return None
    if holds := _has_the_shape(call, shown, given, gate):
        return f"    assert {holds}"
    if shown in ("None", "True", "False"):
        return f"    assert {call} is {shown}"
    is_float = isinstance(report["seen"]["result"], float)
    return f"    assert {call} == {f'pytest.approx({shown})' if is_float else shown}"


def _has_the_shape(expression: str, shown: str, given: str, gate: Gate) -> str | None:
    """A condition that pins all of a result but its private parts, if it has any."""
    if (gated := gate.observed(shown, given)) == shown:
        return None
    return f"re.fullmatch({gate.pattern_of(gated)!r}, repr({expression}))"


def _is_plain(text: str, *names: str) -> bool:
    """Whether it is an expression that needs nothing imported, and can do nothing of itself."""
    with contextlib.suppress(SyntaxError, ValueError):
        nodes = ast.walk(ast.parse(text, mode="eval"))
        used = {node.id for node in nodes if isinstance(node, ast.Name)}
        return used <= {*names, "set", "frozenset", "float", "iter"}
    return False
