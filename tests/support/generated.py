"""Awkward files and damaged replies, for the property tests."""

import copy

from hypothesis import strategies as st

STATEMENTS = [
    "p = g(q, '🐍é')",
    "q = [p for p in q]  # noqa: A",
    "if p:\n>>>r = p\n>>else:\n>>>r = (q,\n p)",
    'r = """up\n  down\n \n```\n"""',
    "# a comment\n\n>>p += \\\n  1",
    "for r in q:\n>>>g(f'{r!r:>{p}}')",
    "p=1;q=2   ",
    "\f\n>>g(p)",
]
bodies = st.lists(st.sampled_from(STATEMENTS), min_size=1, max_size=5)


def method(body):
    lines = "".join(f">>{each}\n" for each in ["p = q = r = 0", *body, "return p, q, r"])
    return f"class Box:\n>def f(self):\n{lines}"


@st.composite
def files(draw):
    text = method(draw(bodies)).replace(">>>", "§§§").replace("\n>>", "\n§§").replace("\n>", "\n§")
    lines = text.replace("§", draw(st.sampled_from(["\t", "  ", "    "]))).split("\n")[:-1]
    ends = st.sampled_from(draw(st.sampled_from([["\n"], ["\r\n"], ["\n", "\r\n"]])))
    text = draw(st.sampled_from(["", "\ufeff"])) + "".join(line + draw(ends) for line in lines)
    return text.rstrip("\r\n") if draw(st.booleans()) else text


BOX = """\
import os


class Box:
    def f(self, q):
        t = q + 1
        return t


AFTER = 1
"""
"""The file that the damaged replies are about."""

DEBRIS = [
    *("```", "```python", "~~~", "````", "<think>", "</think>", "Here you go:"),
    *("", "    ", "\0", "\ud800", "\f", "\ufeff", '"""', "\\", "(" * 300, "@", "f'{"),
    *("def f(self, q):", "def g(self, q):", "    def f(self, q):", "class Box:"),
    *("return", "    return q + 1", "        return q + 1", "    ...", "    # rest as before"),
    *("import sys", "AFTER = 2", "type X = 1", "    os.system('x')"),
    *("from __future__ import annotations", "# coding: latin-1"),
]
_debris = st.sampled_from(DEBRIS) | st.text(max_size=5)
_json_values = st.recursive(
    st.none() | st.floats() | st.integers() | st.sampled_from(["t", "q", "f", "PASS", *DEBRIS]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["old", "new", "t", "text", "quote"]), inner)
    ),
    max_leaves=4,
)


@st.composite
def damaged_text(draw, text):
    """The text with up to three lines put in, taken out or replaced."""
    lines = text.split("\n")
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(lines)))
        lines[at : at + draw(st.integers(0, 1))] = draw(st.lists(_debris, max_size=1))
    return "\n".join(lines)


@st.composite
def damaged_json(draw, reply):
    """The object with up to three values, at any depth, lost, replaced or added to."""
    reply = copy.deepcopy(reply)
    for _ in range(draw(st.integers(1, 3))):
        places = list(_places(reply))
        texts = [(holder, key) for holder, key in places if isinstance(holder[key], str)]
        # Most damage is to the words, since a reply of the wrong shape is refused at the door.
        damage = draw(st.sampled_from(["extend", "extend", "extend", "extend", "replace", "lose"]))
        if damage == "extend" and texts:
            holder, key = draw(st.sampled_from(texts))
            holder[key] += draw(st.sampled_from(["", " ", "\n"])) + draw(_debris)
            continue
        holder, key = draw(st.sampled_from(places))
        if damage == "lose":
            del holder[key]
        else:
            holder[key] = draw(_json_values)
    return reply


def _places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])
