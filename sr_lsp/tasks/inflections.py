"""Whether a text uses an English word, in any of its forms."""

import re
from collections.abc import Iterator

import simplemma

_ENDINGS = (
    (r"$", "s"),
    (r"(?<=[sxzo])$|(?<=[cs]h)$", "es"),
    (r"(?<=[^aeiou])y$", "ies ied ier iest"),
    (r"(?<=[lr])f$|(?<=ea|oa|oo|ie)f$|(?<=i)fe$", "ves"),
    (r"e$", "ed eing"),
    (r"(?<![eoy])e$", "ing"),
    (r"ie$", "ying"),
    (r"(?<=[aeiou])c$", "cked cking"),
    (r"(?<=...)man$", "men"),
    (r"(?<=..)is$", "es"),
)
"""What a word may end in, and the endings that can take the place of that."""
_DOUBLES = re.compile(r"(?:qu|[^aeiou]|^)[aeiou][^aeiouwxy]$")
_ONE_SYLLABLE = re.compile(r"(?:s?qu|[^aeiou]*)[aeiou][^aeiouy]")
_ALSO_WORDS = re.findall(
    r"(\w+):(\w+)",
    """
    abide:abode awake:awoken bear:bore bear:born bend:bent bid:bade bid:bidden bind:bound bite:bit
    break:broke cleave:cleft cleave:clove dive:dove drink:drunk feel:felt go:gone grind:ground
    leave:left rend:rent rewind:rewound ring:rung rise:rose shake:shook shoot:shot slay:slew
    smell:smelt spell:spelt swear:swore think:thought tread:trod win:won wind:wound
    bus:busses datum:data staff:staves
    bad:worse big:bigger clean:cleaner close:closer cool:cooler damp:damper dim:dimmer far:further
    fit:fitter flat:flatter hot:hotter much:more much:most old:eldest well:better well:best
    """,
)
"""Irregular forms that the dictionary takes for words of their own, or for forms of another."""


def missing_from(text: str, phrases: list[str]) -> list[str]:
    """A dictionary gives "leaves" one lemma, so the forms of `leaf` are also made by rule."""
    used = set(_words(text))
    used |= {simplemma.lemmatize(word, "en").lower() for word in used}
    return [each for each in phrases if any(used.isdisjoint(_forms(e)) for e in _words(each))]


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def _forms(word: str) -> Iterator[str]:
    yield word
    for pattern, endings in _ENDINGS:
        if found := re.search(pattern, word):
            yield from (word[: found.start()] + each for each in endings.split())
    stems = [word + word[-1]] if _DOUBLES.search(word) else []
    # "Hoping" is no form of `hop`, but "visiting" is one of `visit`.
    if not (word.endswith("e") or (stems and _ONE_SYLLABLE.fullmatch(word))):
        stems.append(word)
    yield from (stem + ending for stem in stems for ending in ("ed", "ing"))
    yield from (form for base, form in _ALSO_WORDS if base == word)
