"""Messages are written for the terminal. An editor has settings where that has flags."""

import re

_PHRASES = {
    "Set SR_LSP_API_KEY, or the editor's key, to a key": "Set a key",
    "Name one with --model or SR_LSP_MODEL": "Choose one",
    "with --model": "in the model setting",
    "with --base-url": "in the baseUrl setting",
    "with --python": "in the python setting",
    "Give --python": "Give the python setting",
    "only --python": "only the python setting",
    "Give an --example or a test": "Add a test",
    "Give an --example": "Add a test",
    "or an --example": "or a test",
    "Give sample inputs with --stdin-dir": "Refine it in a terminal, which takes sample inputs",
    "Give a sample with --stdin-dir": "Refine it in a terminal, with a sample input",
    "Give a larger one with --stdin-dir": "Refine it in a terminal, which takes larger ones",
    "request-seconds": "the requestSeconds setting",
    "reasoning-effort": "the reasoningEffort setting",
    "test-command": "testCommand",
    "test-seconds": "testSeconds",
    "setup-module": "setupModule",
}
_ANY = re.compile("|".join(map(re.escape, _PHRASES)))


def editor_words(message: str) -> str:
    """Whole phrases are replaced, so that a flag in the user's own quoted code stays."""
    return _ANY.sub(lambda found: _PHRASES[found[0]], message)
