"""A marker is planted in every private source, and all that is sent or written is searched."""

import asyncio
import base64
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from sr_lsp.cli.main import main
from sr_lsp.config.settings import Settings
from sr_lsp.engine.events import ignore
from sr_lsp.engine.models import model_for
from sr_lsp.engine.plan import job_for_name
from sr_lsp.engine.refinement import Refinement
from sr_lsp.model import shared
from sr_lsp.project.gate.placeholders import PLACEHOLDER
from tests.support.helpers import READABILITY, code, refine
from tests.support.scripted import PASS, block, critique

PLACES = [
    "dotenv",
    "local",
    "home",
    "setting",
    "process",
    "recorded",
    "literal",
    "inner",
    "caller",
    "key",
    "sample",
]
MARKERS = {place: f"zq7{place}x41kw" for place in PLACES}
UNIT = code("""
    def header(name):
        password = "{inner}"
        parts = [settings.KEY, settings.LOCAL.upper(), settings.HOME[2:], os.environ["REGION"]]
        return "Bearer " + " ".join([*parts, settings.CODED, SIGNING_KEY, password, name])
    """).format(**MARKERS)
RECORDED = 'def greet(name):\n    return "Dear " + name if len(name) == 16 else ""\n'
APP = f'import os\n\nimport settings\n\nSIGNING_KEY = "{MARKERS["literal"]}"\n\n\n{UNIT}\n\n{RECORDED}'
WRONG = APP.replace("Bearer", "Token").replace("Dear", "Hi")


@pytest.fixture
def planted(project, tmp_path_factory, monkeypatch):
    (home := tmp_path_factory.mktemp("home") / "token").write_text(MARKERS["home"])
    files = {
        ".gitignore": ".env\nlocal_settings.py\nperson.json\n",
        ".env": f"KEY={MARKERS['dotenv']}\n",
        "local_settings.py": f"LOCAL = {MARKERS['local']!r}\n# app.header({MARKERS['local']!r})\n",
        "person.json": json.dumps(MARKERS["recorded"]),
        "settings.py": code(f"""
            import base64
            from pathlib import Path
            from local_settings import LOCAL
            KEY = Path(__file__).with_name(".env").read_text().strip().partition("=")[2]
            CODED = base64.b64encode(KEY.encode()).decode()
            HOME = Path({str(home)!r}).read_text()
            """),
        "app.py": APP,
        "caller.py": f'import app\nsend(app.header("x"), password="{MARKERS["caller"]}")\n',
        "test_app.py": "import json, app\ndef test_greet():\n    app.greet(json.load(open('person.json')))\n",
    }
    for name, text in files.items():
        Path(name).write_text(text)
    (config := Path(os.environ["XDG_CONFIG_HOME"], "sr-lsp")).mkdir()
    (config / "config.toml").write_text(f'env = {{ REGION = "{MARKERS["setting"]}" }}\n')
    monkeypatch.setenv("SR_LSP_API_KEY", MARKERS["key"])
    monkeypatch.setenv("CLOUD", MARKERS["process"])
    Path("out").mkdir()
    return config / "config.toml"


def assert_nothing_leaked(server, capsys):
    """Gives what was printed."""
    printed = capsys.readouterr()
    written = [e for top in (Path("out"), shared._home()) for e in top.rglob("*") if e.is_file()]
    places = {"requests": json.dumps(server.requests), "terminal": printed.out + printed.err}
    for place, text in (places | {each: each.read_text() for each in written}).items():
        assert not re.findall(r"(?i).{0,60}(?:zq7|x41kw).{0,20}", text), place
        assert base64.b64encode(MARKERS["dotenv"].encode()).decode()[:12] not in text, place
    return printed.out


def last_code_in(request):
    blocks = re.findall(
        r"(?s)```python\n(.*?)```", "".join(e["content"] for e in request["messages"])
    )
    return [each for each in blocks if "def " in each][-1]


def changing(*pairs):
    """A model that knows only what it is sent, and makes those changes to it."""

    def answer(request):
        asked = request["messages"][-1]["content"] + json.dumps(request.get("response_format"))
        if "in JSON" in asked or "response_format" in request:
            return critique(findings=[("return", "structure")]) if '"scores"' in asked else "{}"
        text = last_code_in(request)
        for old, new in pairs:
            text = text.replace(old, new)
        return block(text)

    return answer


def test_refine_and_report(planted, server, capsys, monkeypatch):
    monkeypatch.setattr(shared.Journal, "discard", lambda _: None)
    tell = "import os; exit(os.environ['CLOUD'] + ' ' + open('.env').read())"
    with planted.open("a") as file:
        file.write(f"validators.readability = {json.dumps([sys.executable, '-c', tell])}\n")
    server.answer = changing(("Bearer", "Token"), ("Dear", "Hi"))
    flags = f"--base-url {server.url} --model a --critic-model b --max-iterations 3 --format json"
    kept = "--save-runs out/runs --report out/a.html"
    assert main(f"refine app.py::header app.py::greet {flags} {kept}".split()) == 0
    results = json.loads(assert_nothing_leaked(server, capsys))["results"]
    assert main(["report", "out/runs", "--out", "out/b.html"]) == 0
    assert_nothing_leaked(server, capsys)
    assert list(shared._home().rglob("*.json"))
    sent = json.dumps(server.requests)
    assert "The validator says: <hidden-" in sent
    for result, (old, new) in zip(results, [("Bearer", "Token"), ("Dear", "Hi")], strict=True):
        examples = (e["evidence"] and e["evidence"]["counterexample"] for e in result["iterations"])
        example = next(filter(None, examples))
        assert old in example["old"]
        assert example["new"] == example["old"].replace(old, new)
        assert json.dumps(f"Old: {example['old']}. New: {example['new']}")[1:-1] in sent
    assert "&#x27;Bearer &lt;hidden-" in Path("out/b.html").read_text()


def test_verify_and_its_saved_tests(planted, server, capsys):
    Path("new.py").write_text(APP.replace('"Bearer " + ', '"Bearer" + " " + "" * len(name) + '))
    assert main(["verify", "app.py", "new.py", "--save-tests", "out/test_pins.py"]) == 0
    assert_nothing_leaked(server, capsys)

    def outcome(**variables):
        command = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", "out"]
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
        return set(re.findall(r"\d+ (\w+)", done.stdout.splitlines()[-1]))

    assert outcome(REGION=MARKERS["setting"]) == {"passed"}
    assert outcome() == {"skipped"}
    for command in ("init -q", "add .", "-c user.name=a -c user.email=a@b commit -qm a"):
        subprocess.run(["git", *command.split()], check=True)
    Path("app.py").write_text(WRONG)
    Path("settings.py").write_text(Path("settings.py").read_text() + "KEY = KEY.upper()\n")
    assert outcome(REGION=MARKERS["setting"]) == {"failed"}
    assert main(["verify", "--git", "HEAD", "--format", "json"]) == 1
    printed = assert_nothing_leaked(server, capsys)
    assert "'Token <hidden-" in printed
    assert "`KEY` afterwards differs. Old: '<hidden-" in printed


def test_an_error_on_import_and_a_sample_input(planted, server, capsys):
    Path("old.py").write_text("import settings\nint(settings.KEY[1:])\ndef f(): return 1\n")
    Path("new.py").write_text("import settings\ndef f(): return 2\n")
    assert main(["verify", "old.py", "new.py"]) == 3
    assert "ValueError" in assert_nothing_leaked(server, capsys)
    Path("samples").mkdir()
    Path("samples/1").write_text(MARKERS["sample"])
    Path("old.py").write_text("a = input()\nprint(a.upper() if len(a) == 14 else 0)\n")
    Path("new.py").write_text("a = input()\nprint(a if len(a) == 14 else 0)\n")
    assert main(["verify", "old.py", "new.py", "--stdin-dir", "samples"]) == 1
    assert_nothing_leaked(server, capsys)


def test_the_other_commands(planted, server, capsys):
    model = f"--base-url {server.url} --model a"
    source = f'def f(a):\n    password = "{MARKERS["inner"]}"\n    return a + password\n'
    row = {"id": "one", "code": source, "function": "f", "test": "assert len(f('a')) == 14"}
    Path("data.jsonl").write_text(json.dumps(row))
    deep = "".join(f"{'    ' * at}if a.password == {MARKERS['inner']!r}:\n" for at in range(1, 7))
    Path("deep.py").write_text(f"def f(a):\n{deep}{'    ' * 7}return 1\n")
    server.answer = changing(("a + ", "str(a) + "))
    judged = f"--judge-model b --max-iterations 1 --out out/eval {model}"
    assert main(f"eval data.jsonl {judged}".split()) == 0
    assert "str(a) + password" in Path("out/eval/results.jsonl").read_text()
    assert "do the same job" in server.prompt()
    for command in (
        "score .",
        "score . --format json",
        "score . --format sarif",
        f"doctor {model}",
    ):
        main(command.split())
    assert '"quote": "if a.password == \'"' in assert_nothing_leaked(server, capsys)
    server.answer = lambda request: "{}" if "in JSON" in server.prompt() else "Nice."
    text = f'Bad food, and the password = "{MARKERS["inner"]}".'
    kept = f"--save-runs out/runs --report out/a.html --max-iterations 1 {model}"
    asked = len(server.requests)
    main(["run", "sentiment", "--input", text, *kept.split()])
    assert "<secret-" in server.prompt(asked)
    assert_nothing_leaked(server, capsys)


def test_a_literal_comes_back_in_a_quote_an_edit_and_a_rewrite(project, server, capsys):
    line = f'return check(a, password="{MARKERS["inner"]}")'
    shown = 'return check(a, password="<secret-1: 13 characters>")'
    source = f"def f(a, check):\n    if a:\n        {line}\n    return 0\n"
    comment = json.dumps({"comments": [{"above": shown, "text": "Only members may pass."}]})
    replies = [critique(findings=[(shown, "comments")]), comment, PASS]
    result = refine(server, capsys, source, replies, "--write", "--max-iterations", "1")
    assert shown in [each["quote"] for each in result["iterations"][0]["findings"]]
    assert f"# Only members may pass.\n        {line}\n" in Path("sample.py").read_text()
    assert MARKERS["inner"] not in json.dumps(result)

    server.replies[:] = [block(f"def f(a, check):\n    if not a:\n        return 0\n    {shown}")]
    settings = Settings(base_url=server.url, no_run=True)
    job = job_for_name(Path("sample.py"), "f", READABILITY, settings)

    async def followed():
        async with model_for(settings, ignore) as model:
            return await Refinement(job).follow(model, "Leave early.")

    assert asyncio.run(followed()).document.endswith(f"return 0\n    {line}\n")
    assert MARKERS["inner"] not in json.dumps(server.requests)


def test_a_dry_run_prints_the_first_request_and_sends_nothing(planted, server, capsys):
    command = f"refine app.py::header --base-url {server.url} --model a --critic-model b".split()
    assert main([*command, "--dry-run", "--format", "json", "--save-runs", "out/runs"]) == 0
    body = json.loads(assert_nothing_leaked(server, capsys))
    assert main([*command, "--dry-run", "--write"]) == 0
    text = assert_nothing_leaked(server, capsys)
    assert (server.requests, list(Path("out").iterdir())) == ([], [])
    server.replies.append(PASS)
    main([*command, "--max-iterations", "1"])
    assert server.requests[0] == body
    assert all(each["content"] in text for each in body["messages"])
    assert len(set(PLACEHOLDER.findall(text))) == 3


def test_a_dry_run_needs_no_embedded_model(project, capsys, monkeypatch):
    monkeypatch.delattr("sr_lsp.model.host.ModelHost")
    Path("a.py").write_text("def f(a):\n    q = a + 1\n    return q\n")
    assert main(["refine", "a.py", "--dry-run"]) == 0
    assert "q = a + 1" in capsys.readouterr().out
