"""Whether a name carries meaning. Whether it is the right meaning is another matter."""

import re
from functools import lru_cache

from sr_lsp.base.text import word_set
from sr_lsp.metrics.dictionary import is_english, is_word

_ABBREVIATIONS = word_set("""
    abs acc addr adj agg algo alloc alt amt ans api app arg argc argv arr ascii ast async attr auth
    avg bfs bg bool btn buf calc cand cb cfg ch char chr cli cls cmd cmp cnt coef coeff col cond
    conf config conn const coord cpu csv ctrl ctx cum cur curr cwd db dec decl def deg del delim
    denom dep deque desc dest dev df dfs diff dir dist div dns doc dp dst dt dtype dup dx dy dz el
    elem elt enc enum env eof eps err eval evt exc exe exp expr ext fd fg fh fib fmt fn fp freq fs
    func gcd gen gid gpu grp gui hdr hex hi html http https id ident idx img impl inc ind inf info
    init int inv io ip iter js json kb kw kwarg lang lat lbl lcm len lhs lib lim lng lo loc lon lr
    lst mb md mem meta mgr min mod ms msg mtime mul mx mn nav neg ns num nxt obj ok op opt orig os
    param pct pdf perm pid pkg pos pred prev prob proc prod proto ptr pwd px py qs qty rect ref
    regex rem repl repo repr req res resp ret rev rgb rhs rng rv sdk sec sep seq sig sha spec sql
    sqrt src ssh ssl stat std stderr stdin stdout stmt str struct substr svc sym sync sys tb tbl
    tcp tgt tls tok toml ts ttl tty tx txn txt tz udp ui uid uri url usr utc utf util uuid val vec
    ver ws xml yaml eq ne lt le gt ge nl ipv dict
""")
_EMPTY_WORDS = word_set("""
    tmp temp var variable foo bar baz qux hoge fuga piyo thing stuff something dummy blah my the
    unknown intermediate unnamed
    some another abc xyz asdf one two three four five six seven eight nine ten
""")
GENERIC_WORDS = word_set("""
    arg argument arr array data dict elem element float info input int integer item list lst
    num number obj object output param parameter res result str string val value
""")
_NUMBER_WORDS = word_set("one two three four five six seven eight nine ten")
_TOKEN = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


def split_name(name: str) -> list[str]:
    """`parseHTTPHeader2` gives parse, http, header and 2."""
    if not name.isascii():
        return re.findall(r"[^\W\d_]+|\d+", name.lower())
    return [token.lower() for token in _TOKEN.findall(name)]


@lru_cache(maxsize=20_000)
def is_meaningful(name: str) -> bool:
    return not is_placeholder(name) and any(map(_carries_meaning, split_name(name)))


def is_placeholder(name: str) -> bool:
    """A name that is made of words and still says nothing: `temp2`, `variable_one`, `list_a`."""
    tokens = split_name(name)
    labels = [each for each in tokens if each.isdigit() or each in _NUMBER_WORDS or len(each) == 1]
    words = [each for each in tokens if each not in labels]
    if not words:
        return any(each in _NUMBER_WORDS for each in labels)
    if not all(singular(each) in _EMPTY_WORDS | GENERIC_WORDS for each in words):
        return False
    # `n_items` is a count and `x_values` an axis; `value_x` is a label.
    labelled = any(each in labels for each in tokens[1:]) or tokens[0] in _NUMBER_WORDS
    return labelled or any(each in _EMPTY_WORDS for each in words)


def singular(word: str) -> str:
    return word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith("ss") else word


def _carries_meaning(token: str) -> bool:
    if token.isdigit() or token in _EMPTY_WORDS:
        return False
    if not token.isascii() and max(token) >= "\u2e80":
        return True  # In the scripts of East Asia, one character can be a word.
    if len(set(token)) == 1:
        return False
    return _is_known(token) or _is_compound(token) or _in_another_alphabet(token)


def _is_known(token: str) -> bool:
    if token in _ABBREVIATIONS or (token.endswith("s") and token[:-1] in _ABBREVIATIONS):
        return True
    return len(token) > 2 and is_word(token)


def _is_compound(token: str) -> bool:
    """Words run together, as in `lineno`, `maxlen` and `fname`."""

    def is_part(part: str) -> bool:
        return part in _ABBREVIATIONS or (len(part) > 2 and is_english(part))

    for cut in range(1, len(token)):
        head, tail = token[:cut], token[cut:]
        if is_part(head) and (is_part(tail) or (len(tail) > 5 and _is_compound(tail))):
            return True
        short, long = sorted((head, tail), key=len)
        if len(short) <= 2 and len(long) >= (3 if long in _ABBREVIATIONS else 4) and is_part(long):
            return long not in _EMPTY_WORDS
    return False


def _in_another_alphabet(token: str) -> bool:
    return len(token) > 2 and min(token) >= "\u0370"
