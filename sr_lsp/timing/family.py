"""Inputs of one shape, at any size."""

from collections.abc import Callable
from dataclasses import dataclass

from sr_lsp.sandbox.worker.protocol import Case


@dataclass(frozen=True)
class Family:
    description: str
    """What the input is, in terms of its size n."""
    make: Callable[[int, int], Case]
    """From a size and a seed to a case."""
    largest: int
    base: Case
    """The small input, known to work, from which the rest are grown."""
    is_real: bool = False
    """Whether the user's own program, examples or tests gave it, at this very size."""

    @classmethod
    def of_one(cls, description: str, case: Case) -> "Family":
        return cls(description, lambda size, seed: case, 1, case)
