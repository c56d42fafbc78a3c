"""`sr-lsp mcp`, as the SDK's own client sees it."""

import asyncio
import os
import subprocess
import sys

import psutil
import pytest
from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult

from sr_lsp.cli.main import main
from sr_lsp.engine.agent import Asked, Project
from tests.support.helpers import code

SHOP = code("""
    def total(prices: list[int]) -> int:
        foo = 0
        for price in prices:
            foo += price
        return foo
""")
SUMMED = "def total(prices: list[int]) -> int:\n    return sum(prices)\n"


@pytest.fixture
def shop(project):
    (project / "shop.py").write_text(SHOP)
    (project / ".gitignore").write_text("local.py\n")
    (project / "local.py").write_text("x = 1\n")
    for step in ("init -q", "add -A", "-c user.name=a -c user.email=a@example.com commit -qm a"):
        subprocess.run(["git", *step.split()], check=True)
    return project / "shop.py"


def talk(conversation, **options):
    command = StdioServerParameters(command=sys.executable, args=["-m", "sr_lsp", "mcp"], env={**os.environ})  # fmt: skip

    async def connected():
        async with Client(command, **options) as client:
            await conversation(client)

    asyncio.run(connected())


async def told(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    return result.content[0].text if result.is_error else result.structured_content


def test_nothing_runs_unasked_and_nothing_outside_is_read(shop):
    shop.with_name("link.py").symlink_to(__file__)

    async def conversation(client):
        tools = (await client.list_tools()).tools
        assert [each.name for each in tools] == ["verify", "time", "score"]
        assert all(e.output_schema and "consent" not in e.input_schema["properties"] for e in tools)
        found = await told(client, "verify", path="shop.py", text=SUMMED)
        assert found["verdict"] == "unverified" and "--allow" in found["next_step"]
        renamed = SHOP.replace("foo", "cents")
        assert (await told(client, "verify", path="shop.py", text=renamed))["verdict"] == "proved"
        assert (await told(client, "score"))["worst"][0]["function"] == "total"
        for path, said in (("../x.py", "not inside"), ("link.py", "not inside"), ("local.py", "ignores")):  # fmt: skip
            assert said in await told(client, "verify", path=path, text="")
            assert said in await told(client, "score", path=path)

    talk(conversation)
    assert shop.read_text() == SHOP


def test_a_file_that_was_empty_is_not_compared_with_itself(shop):
    shop.write_text("")
    subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-qam", "b"], check=True)  # fmt: skip
    shop.write_text("raise SystemExit\n")
    (row,) = asyncio.run(Project(shop.parent.resolve()).verify(Asked("shop.py", set_up="pass")))
    assert row["verdict"] == "unverified"


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_user_is_asked_once_and_a_difference_can_be_run(shop, mode):
    asked, steps = [], []

    async def answer(_context, question):
        asked.append(question.message)
        return ElicitResult(action="accept", content={"answer": "Allow"})

    async def note(_done, _total, step):
        steps.append(step)

    async def conversation(client):
        shop.write_text(SUMMED.replace("sum(prices)", "sum(prices[:3])"))
        found = (await client.call_tool("verify", {}, progress_callback=note)).structured_content
        script = found["functions"][0]["counterexample"]["script"]
        printed = subprocess.check_output([sys.executable, "-B", "-c", script])
        shop.write_text(SUMMED)
        assert printed != subprocess.check_output([sys.executable, "-B", "-c", script])
        (timed,) = (await told(client, "time"))["functions"]
        assert (timed["verdict"], timed["speed"]["real"]) == ("tested", False)

    talk(conversation, elicitation_callback=answer, mode=mode)
    assert len(asked) == 1 and steps


@pytest.mark.slow
def test_set_up_code_reaches_what_no_guess_does(shop):
    old = code("""
        def is_empty(rows):
            return rows.qsize() == 0
    """)
    shop.write_text(old)
    asked = {"path": "shop.py", "text": old.replace("rows.qsize() == 0", "rows.empty()")}
    set_up = code("""
        import queue
        is_empty(rows := queue.Queue())
        rows.put(1)
        is_empty(rows)
    """)

    async def conversation(client):
        assert "`setup`" in (await told(client, "verify", **asked))["next_step"]
        assert (await told(client, "verify", **asked, setup=set_up))["verdict"] == "tested"

    assert main(["mcp", "--allow"]) == 0
    talk(conversation)


@pytest.mark.slow
def test_a_cancel_ends_the_sandbox_and_not_the_server(shop):
    shop.write_text(f"while True:\n    pass\n{SHOP}")

    async def until_workers(wanted):
        def are_there():
            children = psutil.Process().children(recursive=True)
            return any(each.parent() in children for each in children)

        async with asyncio.timeout(30):
            while are_there() != wanted:
                await asyncio.sleep(0.1)

    async def conversation(client):
        text = shop.read_text().replace(SHOP, SUMMED)
        call = asyncio.create_task(told(client, "verify", path="shop.py", text=text))
        await until_workers(True)
        call.cancel()
        await until_workers(False)
        assert (await told(client, "score"))["score"]

    assert main(["mcp", "--allow"]) == 0
    talk(conversation)
