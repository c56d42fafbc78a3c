"""The sentences that a small model writes when it cannot tell what a function does.

A strong model may be right to write them, so only a guided profile is held to this.
"""

import re

from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.module import Module
from sr_lsp.tasks.guided.vocabulary import PATTERNS

_LONGEST = 150
SENTENCE_SCHEMA = {"type": "string", "pattern": rf'^[A-Z][^"\\\n]{{4,{_LONGEST - 2}}}\.$'}
_END = re.compile(r"(?<!\b\w\.\w)(?<!\betc)\.(?= +[A-Z])")
_LEAD_IN = re.compile(
    r"^(This|The) (function|method)( `[\w.]+`)? (?!is\b|has\b)(?P<initial>[a-z])(?=[a-z]+s\b)"
)
_PROPER_NAME = re.compile(r"(?<=`)[\w.]+(?=`)|\b[A-Z]{3,}(?=s?\b)|\b[A-Za-z][a-z]+[A-Z]\w+")


def vetted(module: Module, prose: str) -> str:
    """Its first sentence, since the rambling comes after that. Refuses one that is babble."""
    if end := _END.search(prose):
        prose = prose[: end.end()]
    if reason := _babble(module, prose):
        raise RefusedError(reason)
    return _LEAD_IN.sub(lambda found: found["initial"].upper(), prose)


def _babble(module: Module, sentence: str) -> str | None:
    if len(sentence) >= _LONGEST:  # The schema put the full stop there.
        return "it breaks off in mid-sentence"
    if PATTERNS["review"].search(sentence):
        return "it remarks on the code, and does not say what it does"
    words = re.findall(r"\w+", sentence.lower())
    phrases = list(zip(words, words[1:], words[2:], words[3:], strict=False))
    if len(set(phrases)) < len(phrases):
        return "it repeats itself"
    known = f"{module.name} {module.text}".lower()
    for name in _PROPER_NAME.findall(sentence):
        if not all(part in known for part in name.lower().split(".")):
            return f"nothing in the file is about {name}"
    return None
