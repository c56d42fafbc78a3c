"""Whichever hunk is accepted first, again and pick lead to the same text, with no hunk twice."""

import asyncio
import contextlib

import pytest

from sr_lsp.base.text import Span, apply
from sr_lsp.engine.events import ignore
from sr_lsp.engine.models import Models
from sr_lsp.engine.review import Review
from sr_lsp.engine.status import Order
from tests.support.scripted import PASS, block, critique, renames

FUNCTION = "def first(p):\n    s = load(p)\n    t = parse(s)\n    return load(p), t\n"
METHOD = "class Reader:\n" + "".join(f"    {e}\n" for e in FUNCTION.splitlines())
HELPER = "def _fetch(p):\n    return load(p)\n\n\n"
EXTRACTED = HELPER + FUNCTION.replace("load(p)", "_fetch(p)")
NAMED = "def first(path):\n    text = load(path)\n    t = parse(text)\n    return load(path), t\n"
CASES = {
    "a parameter": (FUNCTION, renames(p="path", s="text"), NAMED),
    "line ends": (FUNCTION.replace("\n", "\r\n"), renames(p="path", s="text"), NAMED),
    "a method": (
        METHOD.replace("(p):", "(self, p):"),
        renames(p="path", s="text"),
        NAMED.replace("(path):", "(self, path):"),
    ),
    "a helper": (FUNCTION, block(EXTRACTED), EXTRACTED),
}


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize(("source", "reply", "made"), CASES.values(), ids=CASES)
def test_a_review_goes_on_from_any_accepted_hunk(server, project, source, reply, made, first):
    settings = {"baseUrl": server.url, "model": "scripted", "noRun": True, "maxIterations": 1}
    at = source.index("def")
    asked = "Extract." if "```" in reply else ""
    order = Order("refine", source, project / "a.py", Span(at, at), "readability", asked, settings)
    server.replies += [reply] if asked else [critique(), reply]
    server.answer = lambda request: PASS

    async def conduct():
        async with contextlib.AsyncExitStack() as stack:
            stack.push_async_callback((models := Models(None)).close)
            review = Review(order, models, ignore, None)
            await review.begin()
            whole = review.status(source).offer
            text = apply(source, await review.accept(source, [first]))
            left = review.status(text).offer.hunks
            assert 0 < len(left) < len(whole.hunks)

            server.replies.append(block(made.replace(", t\n", ", t or None\n")))
            await review.again(text, "Give None for an empty tree.", settings)
            offer = review.status(text).offer
            assert (offer.iteration, offer.text) == (2, whole.text.replace(", t", ", t or None"))

            await review.pick(text, 1, settings)
            assert len(review.status(text).offer.hunks) == len(left)
            assert apply(text, await review.accept(text, None)) == whole.text

    asyncio.run(conduct())
