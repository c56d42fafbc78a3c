"""Seeded pairs of programs: a sound restructuring, or a near miss.

Both versions are written at once, from the templates in tests/cases/proof/. A template has holes,
such as `$E1`, and holes of one name are filled alike in both versions. What fills a hole may be
restructured in its turn. grammar.toml lists the kinds of hole.
"""

import random
import re
import tomllib
import warnings
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

CASES = Path(__file__).parents[2] / "cases" / "proof"
HEAD = (
    "from world import G, H, Kind, OneError, TwoError, act\ndef reset():\n    global G\n    G = 0\n"
)
HOLE = re.compile(r"(^ *)?\$(ARGS|[A-Za-z]\d?)", re.MULTILINE)
HELPER = re.compile(r"^--- (module|class)\n", re.MULTILINE)
NEEDS = {
    "await": r"\b(?:await|async)\b",
    "yield": r"\byield\b",
    "return": r"\breturn\b",
    "walrus": r":=",
    "closure": r"\b(?:lambda|def|class)\b|\(\$\w+ for",
    "self": r"\bself\b",
    "private": r"\b__[a-zA-Z]\b",
    "unsafe": r"\b[xy]\b|\$D",
}
WORD = re.compile(r"\w+|[-+<>=!]+")
NESTS = re.compile(r"\b(?:lambda|def|class)\b|\S for ")
SAFE_TO_MOVE = frozenset({"self", "private", "return"})
FLAWS = ("",) * 7 + ("slip",) * 8 + ("unmet",) * 2 + ("mutant",) * 3


@dataclass(frozen=True)
class Pair:
    seed: int
    kind: str
    rule: str
    flaw: str
    """Empty if sound. Else "slip", "unmet" (the rule's condition is ignored) or "mutant"."""
    old: str
    new: str


@dataclass(frozen=True)
class Rule:
    name: str
    kind: str
    same: tuple[str, ...]
    near: tuple[str, ...]
    needs: frozenset[str]
    apart: bool
    """Its holes move to another frame, or are not free to bind names or to suspend."""
    is_expression: bool
    is_flat: bool


@dataclass(frozen=True)
class Scope:
    reads: tuple[str, ...]
    writes: tuple[str, ...]
    may: frozenset[str]
    depth: int

    def without(self, *rights):
        return Scope(self.reads, self.writes, self.may.difference(rights), self.depth)


def _needs(*forms):
    """What the place of a template must allow. Its helpers have places of their own."""
    text = "\n".join(HELPER.split(form)[0] for form in forms)
    needs = {need for need, pattern in NEEDS.items() if re.search(pattern, text)}
    if re.search(r"\b(?:break|continue)\b", text) and not re.search(r"\b(?:for|while)\b", text):
        needs.add("loop")
    return frozenset(needs)


def _read(name):
    return tomllib.loads((CASES / name).read_text(encoding="utf-8"))


GRAMMAR = _read("grammar.toml")
RULES = tuple(
    Rule(
        each["name"],
        each["kind"],
        tuple(each["same"]),
        tuple(each.get("near", ())),
        _needs(*each["same"]) | frozenset(each.get("needs", ())),
        each.get("apart", False),
        each.get("expression", False),
        each.get("flat", False),
    )
    for each in _read("restructurings.toml")["rule"]
)


@cache
def _templates(table, may):
    return [each for each in GRAMMAR[table] if _needs(each) <= may]


@cache
def _rules(is_expression, may):
    fitting = (each for each in RULES if each.is_expression == is_expression and each.needs <= may)
    return [each for each in fitting if len(each.same) > 1]


@cache
def _parts(form):
    """Text, then margin, hole and text in turn."""
    return HOLE.split(form.rstrip("\n"))


@cache
def _nests(form):
    return bool(NESTS.search(form))


def _indented(text, margin):
    return margin + text.replace("\n", "\n" + margin)


def _both(text):
    return text, text


class Writer:
    """Each method returns a piece of the old version and of the new."""

    def __init__(self, chance, rule, flaw):
        self.chance, self.rule, self.flaw = chance, rule, flaw
        self.names = 0
        self.spare_rules = chance.choice((0, 0, 1, 2, 4))
        self.wrappers = chance.choice((0, 0, 1, 1, 1, 2))
        # A slip in the order of two holes shows only if both make events.
        self.atoms = "busy_atom" if chance.random() < 0.5 and flaw == "slip" else "atom"
        self.helpers = {"module": ([], []), "class": ([], [])}

    def fresh(self, stem):
        self.names += 1
        return f"{stem}{self.names}"

    def grown(self, table, scope):
        form = self.chance.choice(_templates(self.atoms if table == "atom" else table, scope.may))
        if "$" not in form:
            return _both(form)
        if _nests(form):
            scope = scope.without("await", "yield", "walrus", "loop")
        return self.filled((form, form), scope)

    def filled(self, forms, scope, apart=False):
        inner = Scope(scope.reads, scope.writes, scope.may, scope.depth - 1)
        fills, texts = {}, []
        for side, form in enumerate(forms):
            parts = _parts(form)
            text = parts[0]
            for at in range(1, len(parts), 3):
                margin, hole, rest = parts[at : at + 3]
                if hole not in fills:
                    fills[hole] = self.fill(hole, inner, fills, apart)
                text += (
                    _indented(fills[hole][side], margin) if margin else fills[hole][side]
                ) + rest
            texts.append(text)
        return tuple(texts)

    def fill(self, hole, scope, fills, apart):
        letter, choose = hole[0], self.chance.choice
        if hole == "ARGS":
            return _both("\0")
        if letter.islower():
            name = fills.setdefault("I", _both(self.fresh("i")))[0]
            writes = (*scope.writes, name) if apart else scope.writes
            scope = Scope((*scope.reads, name, name, name), writes, scope.may, scope.depth)
            letter = letter.upper()
        if letter in "ITHK":
            return _both(self.fresh({"I": "i", "T": "t", "H": "_helper", "K": "_LIMIT"}[letter]))
        if letter == "R":
            return _both(choose(scope.reads))
        if letter == "V":
            return _both(choose(scope.writes) if scope.writes else self.fresh("t"))
        if letter in "EC":
            return self.expression(scope, letter)
        if letter in "BLPJ":
            return self.block(scope, letter)
        if letter in "SU":
            return self.site(replace(scope, may=scope.may | {"loop"}) if letter == "U" else scope)
        return self.grown(GRAMMAR["tables"][letter], scope)

    def takes_rule(self, scope, share):
        if self.spare_rules and scope.depth >= 0 and self.chance.random() < share:
            self.spare_rules -= 1
            return True
        return False

    def expression(self, scope, letter):
        if self.takes_rule(scope, 0.08):
            return self.applied(self.chance.choice(_rules(True, scope.may)), scope)
        if scope.depth < 0 or self.chance.random() < 0.55:
            return self.grown("atom", scope)
        return self.grown(
            "condition" if letter == "C" else "expression",
            replace(scope, depth=min(scope.depth, 0)),
        )

    def statement(self, scope):
        if self.takes_rule(scope, 0.35):
            return self.applied(self.chance.choice(_rules(False, scope.may)), scope)
        is_compound = scope.depth > 0 and self.chance.random() < 0.25
        return self.grown("compound" if is_compound else "simple", scope)

    def block(self, scope, letter):
        if letter == "L":
            scope = replace(scope, may=scope.may | {"loop"})
        elif letter == "P":
            scope = scope.without("loop", "return")
        drawn = self.chance.random()
        ends = letter == "J" or drawn < 0.15
        count = self.chance.choice((0, 1) if ends else (1, 1, 1, 1, 2))
        lines = [self.statement(scope) for _ in range(count)]
        if ends:
            lines.append(self.grown("jump", scope))
        elif drawn < 0.25:
            lines.append(self.grown("maybe_jump", scope))
        return _joined(lines)

    def site(self, scope):
        """The pair's own restructuring, in some statements that may see its effects."""
        scope = replace(scope, depth=1)
        if "loop" in self.rule.needs - scope.may:
            return self.filled(_both("for $I in $A:\n    $U"), scope)
        if self.wrappers:
            self.wrappers -= 1
            return self.grown("wrapper", scope)
        made = self.applied(self.rule, scope, self.flaw)
        if self.rule.is_expression:
            use = self.filled(_both(self.chance.choice(GRAMMAR["use"])), replace(scope, depth=0))
            return tuple(use[side].replace("...", made[side]) for side in (0, 1))
        return made

    def applied(self, rule, scope, flaw=""):
        if flaw == "slip":
            first = self.chance.choice(rule.same if self.chance.random() < 0.85 else rule.near)
            forms = [
                first,
                self.chance.choice([each for each in rule.near if each != first] or rule.same),
            ]
            self.chance.shuffle(forms)
        else:
            forms = self.chance.sample(rule.same, 2)
        if rule.apart and flaw != "unmet":
            may = scope.may & SAFE_TO_MOVE
            if any("--- module" in each for each in forms):
                may -= {"private", "self"}
            reads = tuple(each for each in scope.reads if each not in ("x", "y"))
            scope = Scope(reads, (), may, scope.depth)
        if rule.is_flat and flaw != "unmet":
            scope = replace(scope, depth=-1)
        texts = self.filled(forms, scope, rule.apart)
        if "\0" in texts[0] + texts[1]:
            used = set(re.findall(r"\w+", "\n".join(texts)))
            if "self" in rule.needs:
                used.remove("self")
            passed = sorted(used & set(scope.reads) | {"a"})
            texts = [each.replace("\0", ", ".join(passed)) for each in texts]
        pieces = [HELPER.split(each) for each in texts]
        for side, (_, *rest) in enumerate(pieces):
            for at in range(0, len(rest), 2):
                self.helpers[rest[at]][side].append(rest[at + 1].rstrip("\n"))
        return tuple(each[0].rstrip("\n") for each in pieces)

    def program(self):
        chance, needs = self.chance, self.rule.needs
        may = {"return", "walrus", "closure", "unsafe"} | (needs - {"loop", "bare"})
        if not may & {"await", "yield"}:
            may |= set(chance.choice(((), (), (), (), ("await",), ("yield",))))
        if may & {"self", "private"} or chance.random() < 0.25:
            may |= {"self", "private"}
        is_global = chance.random() < 0.12
        reads = ("a", "a", "b", "b", "x", "y") + ("self",) * ("self" in may)
        scope = Scope(reads, ("x", "x", "y", "y", "a") + ("G",) * is_global, frozenset(may), 0)
        lines = [_both("global G")] * is_global
        is_unmet = self.flaw == "unmet"
        for name in "xy":
            start = chance.choice(GRAMMAR["shaky_start" if is_unmet else "start"])
            lines.append(_both(start.replace("...", name)))
        if chance.random() < (0.35 if is_unmet else 0.1):
            lines.append(self.grown("capture", scope))
        if chance.random() < 0.2:
            lines.append(self.statement(scope))
        if "bare" in needs and not self.flaw:
            self.wrappers = 0
        lines.append(self.site(scope))
        if chance.random() < 0.2:
            lines.append(self.statement(scope))
        if "yield" in may and (not is_unmet or chance.random() < 0.5):
            lines.append(_both("yield a"))
        lines.append(self.grown("end", scope))
        return tuple(self.module(body, side, may) for side, body in enumerate(_joined(lines)))

    def module(self, body, side, may):
        head = "async def" if "await" in may else "def"
        text = f"{head} f({'self, ' * ('self' in may)}a, b):\n{_indented(body, '    ')}"
        if "self" in may:
            text = "class Box:\n" + _indented(
                "\n".join([text, *self.helpers["class"][side]]), "    "
            )
        return HEAD + "\n".join([*self.helpers["module"][side], text]) + "\n"


def _joined(pieces):
    return "\n".join(each[0] for each in pieces), "\n".join(each[1] for each in pieces)


def _mutated(text, chance):
    """With one line moved, lost or repeated, or one word changed."""
    lines = text.splitlines(keepends=True)
    first = HEAD.count("\n") + 1
    at = chance.randrange(first, len(lines))
    line, how = lines[at], chance.randrange(10)
    margin = line[: len(line) - len(line.lstrip())]
    if how == 0:
        lines[at] = f"{margin}pass\n"
    elif how == 1:
        lines[at] = line * 2
    elif how == 2:
        lines[at] = chance.choice(("    " + line, line.removeprefix("    ")))
    elif how in (3, 4):
        del lines[at]
        to = min(max(first, at + chance.choice((-2, -1, -1, 1, 1, 2))), len(lines))
        beside = lines[to - chance.randrange(2)] if to < len(lines) else lines[-1]
        lines.insert(to, beside[: len(beside) - len(beside.lstrip())] + line.lstrip())
    else:
        swaps = GRAMMAR["swaps"]
        word = chance.choice([each for each in WORD.finditer(text, len(HEAD)) if each[0] in swaps])
        return text[: word.start()] + chance.choice(swaps[word[0]]) + text[word.end() :]
    return "".join(lines)


def _compiles(text):
    with warnings.catch_warnings(action="ignore"):
        try:
            compile(text, "sample.py", "exec", dont_inherit=True)
        except SyntaxError:
            return False
    return True


@cache
def _deck(flaw):
    """The rules that can have this flaw, each as often as it has forms."""
    if flaw == "slip":
        return [rule for rule in RULES for _ in rule.near]
    rules = [rule for rule in RULES if len(rule.same) > 1 for _ in rule.same]
    return [rule for rule in rules if flaw != "unmet" or rule.apart or rule.kind == "dead"]


def pair(seed):
    """About a third are sound. A near miss is not known to differ: only a run can show that."""
    chance = random.Random(seed)
    flaw = chance.choice(FLAWS)
    rule = chance.choice(_deck(flaw))
    while True:
        old, new = Writer(chance, rule, flaw).program()
        if flaw == "mutant":
            tries = (_mutated(new, chance) for _ in range(6))
            new = next((each for each in tries if each != new and _compiles(each)), old)
            if old != new:
                break
        elif old != new and (not flaw or (_compiles(old) and _compiles(new))):
            break
    return Pair(seed, rule.kind, rule.name, flaw, old, new)
