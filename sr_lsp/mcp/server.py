"""The tools, over standard input and output."""

import asyncio
import itertools
from collections.abc import Coroutine
from typing import Annotated, Any, TypeVar

from mcp.server.elicitation import AcceptedElicitation, ElicitationResult
from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BaseModel, Field

from sr_lsp import __version__
from sr_lsp.base.errors import UserError
from sr_lsp.engine.agent import CHOICES, Asked, Project
from sr_lsp.engine.verify import UNDER_WAY
from sr_lsp.mcp.answers import Scores, Verdicts, scores_of, verdicts_of

T = TypeVar("T")
_ABOUT = (
    "After a refactoring of Python code, call `verify` to learn whether behaviour has changed. "
    "`proved` and `tested` mean that it has not; `different` comes with an input that shows it; "
    "`unverified` says what was not reached."
)
_Path = Annotated[str, Field(description="A file or folder of the project. Default: all of it.")]
_Text = Annotated[
    str | None,
    Field(
        description="A proposed text of the whole file at `path`, to compare with what it holds."
    ),
]
_Since = Annotated[str, Field(description="Without `text`: the git ref to compare the files with.")]
_SetUp = Annotated[
    str,
    Field(
        description="Python that builds objects and calls the changed code of the file at `path`."
    ),
]


class Consent(BaseModel):
    answer: str = Field(json_schema_extra={"enum": [*CHOICES]})


def create_server(project: Project) -> MCPServer:
    server = MCPServer("sr-lsp", version=__version__, instructions=_ABOUT, log_level="WARNING")
    tool = server.tool(annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False))

    def ask(context: Context) -> Consent | Elicit[Consent]:
        """The user, and never the agent, is asked whether the project's code may run."""
        can_ask = (
            context.client_capabilities and context.client_capabilities.elicitation is not None
        )
        question = project.open_question
        return Elicit(question, Consent) if question and can_ask else Consent(answer="")

    async def checked(
        asked: Asked, given: ElicitationResult[Consent], context: Context
    ) -> Verdicts:
        async def work() -> Verdicts:
            if isinstance(given, AcceptedElicitation) and given.data.answer in CHOICES:
                project.answer(given.data.answer)
            return verdicts_of(await project.verify(asked), may_run=project.may_run)

        return await _with_progress(work(), context)

    @tool
    async def verify(
        context: Context,
        consent: Annotated[ElicitationResult[Consent], Resolve(ask)],
        path: _Path = "",
        text: _Text = None,
        since: _Since = "HEAD",
        setup: _SetUp = "",
    ) -> Verdicts:
        """Did my change keep the behaviour? Checks the working tree, or a proposed text."""
        return await checked(Asked(path, text, since, setup), consent, context)

    @tool
    async def time(
        context: Context,
        consent: Annotated[ElicitationResult[Consent], Resolve(ask)],
        path: _Path = "",
        text: _Text = None,
        since: _Since = "HEAD",
        setup: _SetUp = "",
    ) -> Verdicts:
        """Is my change faster? Verifies it, and races it on real calls where there are any."""
        return await checked(Asked(path, text, since, setup, time=True), consent, context)

    @tool
    async def score(
        context: Context, path: _Path = "", top: Annotated[int, Field(ge=1, le=50)] = 5
    ) -> Scores:
        """Which functions are hardest to read, and why? Runs no code."""
        return scores_of(await _with_progress(asyncio.to_thread(project.score, path, top), context))

    return server


async def _with_progress(work: Coroutine[Any, Any, T], context: Context) -> T:
    """In a task of its own, where one cancel lets the sandbox's processes be cleared away."""
    UNDER_WAY.set(steps := list[str]())
    task = asyncio.create_task(work)
    try:
        seconds = itertools.count()
        while not task.done():
            what = "; ".join(steps) or "reading the code"
            await context.report_progress(next(seconds), message=what)
            await asyncio.wait([task], timeout=1)
        return task.result()
    except UserError as error:
        raise ToolError(str(error)) from error
    finally:
        task.cancel()
