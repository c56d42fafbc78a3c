"""How a review reaches the user: as data for a client that draws it, or as a diff and questions."""

from typing import TYPE_CHECKING, Protocol

from sr_lsp.lsp.client import Client
from sr_lsp.lsp.documents import Revision

if TYPE_CHECKING:
    from sr_lsp.lsp.runs import Run


class Presenter(Protocol):
    def update(self, revision: Revision) -> None:
        """The run's view has changed. It is of that version of the document."""

    def reveal(self, *, asked: bool) -> None:
        """The proposal is ready, or the user asked to see it."""

    async def ask_for_instruction(self) -> str: ...

    def close(self) -> None: ...


def presenter_for(client: Client, run: "Run") -> Presenter:
    from sr_lsp.lsp.plain_review import PlainReview
    from sr_lsp.lsp.rich_review import RichReview

    return RichReview(client, run) if client.draws_reviews else PlainReview(client, run)
