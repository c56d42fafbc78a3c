"""Typed edits: the small changes that a model asks for by name instead of writing them out."""

from dataclasses import dataclass

from sr_lsp.base.finding import Address


class RefusedError(Exception):
    """An edit or rewrite cannot be made. The message is for the model and for the review."""


class StaleError(RefusedError):
    def __init__(self) -> None:
        super().__init__("the code was edited")


@dataclass(frozen=True)
class Rename:
    address: Address
    new: str
    interface: bool = False
    """Whether code outside the unit can see the name."""

    def __str__(self) -> str:
        return f"rename `{self.address[1]}` to `{self.new}`"


@dataclass(frozen=True)
class AddComment:
    line: int
    """Counted from the unit's first line, so that edits elsewhere in the file leave it true."""
    text: str


@dataclass(frozen=True)
class SetDocstring:
    definition: str
    text: str


Edit = Rename | AddComment | SetDocstring
