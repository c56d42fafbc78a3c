"""What is known about a value from the way that code uses it."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from sr_lsp.sandbox.worker.protocol import Hint


@dataclass(eq=False)
class Traits:
    name: str = ""
    votes: Counter[str] = field(default_factory=Counter)
    """For a type (int, str, list), or for an ability (iterated, indexed, searched, called)."""
    declared: Hint | None = None
    parts: dict[str, "Traits"] = field(default_factory=dict)
    """Its "item" when indexed, "each" when iterated, and "key"."""
    fields: dict[str, "Traits"] = field(default_factory=dict)
    attributes: dict[str, "Traits"] = field(default_factory=dict)
    slots: list["Traits"] = field(default_factory=list)
    """What it is unpacked into."""
    peers: list["Traits"] = field(default_factory=list)
    """Values that it is compared or combined with, and so probably shares a type with."""
    constants: list[Any] = field(default_factory=list)

    def part(self, which: str) -> "Traits":
        name = self.name.removesuffix("s") if self.name.endswith("s") and which != "key" else ""
        return self.parts.setdefault(which, Traits(name))

    def field_named(self, name: str) -> "Traits":
        return self.fields.setdefault(name, Traits(name))

    def attribute(self, name: str) -> "Traits":
        return self.attributes.setdefault(name, Traits(name))

    def vote(self, kind: str, weight: int = 1) -> "Traits":
        self.votes[kind] += weight
        return self

    def vote_if(self, kind: str, holds: bool) -> "Traits":
        return self.vote(kind, 1 if holds else 0)

    def iterated(self) -> "Traits":
        return self.vote("iterated").part("each")

    def resembles(self, other: "Traits") -> None:
        if other is not self:
            self.peers.append(other)
            other.peers.append(self)

    def within(self, depth: int = 3) -> list["Traits"]:
        """Itself, its items, and theirs."""
        inner = [*self.parts.values(), *self.slots] if depth else []
        return [self, *(each for part in inner for each in part.within(depth - 1))]

    def kin(self) -> list["Traits"]:
        """Its peers, and theirs."""
        near = dict.fromkeys(self.peers[:20])
        far = dict.fromkeys(each for peer in near for each in peer.peers[:20])
        return [each for each in near | far if each is not self]


def known(kind: str, each: Traits | None = None) -> Traits:
    traits = Traits().vote(kind, 2)
    if each:
        traits.parts = {"each": each, "item": each}
    return traits


def merged(*all_traits: Traits | None) -> Traits:
    """One view of several uses of the same thing."""
    given = list(dict.fromkeys(filter(None, all_traits)))
    if len(given) == 1:
        return given[0]
    whole = Traits(next((each.name for each in given if each.name), ""))
    for each in given:
        whole.votes += each.votes
        whole.declared = whole.declared or each.declared
        whole.slots = whole.slots or each.slots
        whole.peers += each.peers
        whole.constants += each.constants
        for table in ("parts", "fields", "attributes"):
            setattr(whole, table, getattr(each, table) | getattr(whole, table))
    return whole
