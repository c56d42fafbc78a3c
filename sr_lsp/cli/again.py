"""Asking the model for another version, in the middle of choosing hunks."""

import sys

_ANOTHER = "Write another version that is better still, in a different way where that helps."


class AgainError(Exception):
    """The user wants another proposal in place of the one that is being shown."""


def instruction_from_user() -> str:
    print("What should change? (Enter for another try): ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip() or _ANOTHER
