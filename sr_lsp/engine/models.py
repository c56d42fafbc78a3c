"""Getting the model that the settings name."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager

from sr_lsp.base.completion import Complete
from sr_lsp.config.settings import Settings
from sr_lsp.engine.events import Ask, ModelReady, Notice, Preparing, Tell
from sr_lsp.model.chat import Model
from sr_lsp.model.host import ModelHost, Preparation, only_model


def model_for(settings: Settings, tell: Tell) -> AbstractAsyncContextManager[Model]:
    """For one command, which is itself the consent to a download."""

    async def announce(cost: str) -> bool:
        tell(Notice(cost))
        return True

    return only_model(settings, _preparation(announce, tell))


class Models:
    """For an editor: they stay loaded between runs, and nothing is downloaded unasked."""

    def __init__(self, ask: Ask, editor: Complete | None = None) -> None:
        self._ask, self._host = ask, ModelHost(editor=editor)

    def model_for(self, settings: Settings, tell: Tell) -> AbstractAsyncContextManager[Model]:
        async def may_download(cost: str) -> bool:
            question = f"Self-Refine needs a model. {cost}"
            return await self._ask(question, ["Download", "Not now"]) == "Download"

        return self._host.model(settings, _preparation(may_download, tell))

    async def close(self) -> None:
        await self._host.close()


def _preparation(may_download: Callable[[str], Awaitable[bool]], tell: Tell) -> Preparation:
    return Preparation(
        may_download,
        lambda stage, done, total: tell(Preparing(stage, done, total)),
        lambda description: tell(ModelReady(description)),
    )
