"""Whether two runs parted only in how they asked a stand-in, which is no proof of a difference."""

import re
from collections import Counter
from collections.abc import Collection
from difflib import SequenceMatcher
from itertools import zip_longest

from sr_lsp.checks.render import observed
from sr_lsp.sandbox.worker.protocol import Observation, Report, is_a_look_up


def other_way_of_asking(old: Report, new: Report) -> str | None:
    """The words for it, if that is where they first part."""
    sliced = _asked(old, "slice") | _asked(new, "slice")
    if copied := (_asked(old, "copy") ^ _asked(new, "copy")) - sliced:
        return f"one version copies `{min(copied)}` by a slice, which is no copy of a tuple or text"
    for report in (each for each in (old, new) if each.get("questions")):
        if found := re.fullmatch(r"AttributeError: (__\w+__)", report.get("why", "")):
            return f"one version asks for `{found[1]}`, and a stand-in has no special members"
    before, after = (each.get("seen", {}).get("calls", []) for each in (old, new))
    if before == after:
        before, after = events_of(old), events_of(new)
    pairs = enumerate(zip_longest(before, after))
    at = next((at for at, (was, now) in pairs if was != now), None)
    lost, added = _questions(old) - _questions(new), _questions(new) - _questions(old)
    if at is None:
        swapped = {label for label, _ in lost} & {label for label, _ in added}
        return f"`{min(swapped)}` is asked about in another way" if swapped else None
    for report, events, others, instead in (
        (old, before, after, added),
        (new, after, before, lost),
    ):
        is_a_call = at < len(events) and events[at][0] == "call"
        asked = {label for label, _ in instead}
        if is_a_call and (words := _replaced(report, events, others, at, asked)):
            return words
    return None


def is_only_reordered(old: Report, new: Report) -> bool:
    """Whether they did the same, and between their deeds asked the same in another order.

    A look-up by a key may also move further, or be left out, as any read may.
    """
    faults = [at for each in (old, new) if (at := each.get("first_fault")) is not None]
    if faults and events_of(old)[: min(faults)] != events_of(new)[: min(faults)]:
        return True  # They parted before it struck, and the same run without it tells why.
    return events_of(old) != events_of(new) and _stretches(old) == _stretches(new)


def parted_at(old: Report, new: Report, *, every: bool) -> set[int]:
    """The new code's probes where it first does something else, or where it does so at all."""
    before, after = ([*map(repr, events_of(each))] for each in (old, new))
    steps = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    others = [
        range(start, max(end, start + 1)) for tag, _, _, start, end in steps if tag != "equal"
    ]
    probes = dict(enumerate(new.get("made_at", ())))
    return {probes.get(at, 0) for each in others[: None if every else 1] for at in each}


def _stretches(report: Report) -> tuple[list[Observation], list[Counter[str]]]:
    """The events whose answers were not used, and the questions before, between and after them."""
    deeds, questions = [], [Counter[str]()]
    answered = {*report.get("answered", ()), (report.get("first_fault") or 0) - 1}
    for at, event in enumerate(events_of(report)):
        if event[0] != "call" or at not in answered:
            deeds.append(event)
            questions.append(Counter())
        elif not is_a_look_up(*event[1:]):
            questions[-1][repr(event)] += 1
    return deeds, questions


def other_request(old: Report, new: Report, real: Collection[str]) -> str | None:
    """If they first part where one call takes another's place, on what is `real` in other runs."""
    before, after = events_of(old), events_of(new)
    for at, (was, now) in enumerate(zip(before, after, strict=False)):
        if was != now:
            is_on_it = all(e[0] == "call" and re.split(r"\W", e[1])[0] in real for e in (was, now))
            is_moved = was in after[at:] or now in before[at:]
            return f"`{was[1]}` is asked something else" if is_on_it and not is_moved else None
    return None


def _replaced(
    report: Report, events: list[Observation], others: list[Observation], at: int, asked: set[str]
) -> str | None:
    """`asked` has the stand-ins about which only the other version asks something."""
    event, rest = events[at], others[at:]
    owner, _, method = event[1].rpartition(".")
    for closing in (f"{owner}.close", f"{owner}.release") if method == "__enter__" else ():
        if any(each[1] == closing for each in rest):
            return f"`with {owner}` stands for a call of `{closing}`"
    if rest and rest[0][:2] == event[:2] and _is_respelled(event, rest[0]):
        return f"`{event[1]}` is given the same values, once by position and once by name"
    if at not in report.get("answered", ()) or any(each[1] == event[1] for each in rest[:1]):
        return None
    if event in events[:at]:
        return f"`{observed(event)}` is called again in one version only"
    is_elsewhere = any(each[1] == event[1] for each in rest)
    if not is_elsewhere and any(_root(each) == _root(owner) for each in asked):
        return f"one version asks `{observed(event)}`, and the other asks in another way"
    return None


def _is_respelled(call: Observation, other: Observation) -> bool:
    """Whether the call names some of the arguments that end the other's positional ones."""
    (given, named), (more, fewer) = call[2:], other[2:]
    moved = [value for name, value in named.items() if name not in fewer]
    is_kept = more[: len(given)] == given and all(named.get(k, ...) == v for k, v in fewer.items())
    return (
        bool(moved)
        and is_kept
        and sorted(map(repr, moved)) == sorted(map(repr, more[len(given) :]))
    )


def events_of(report: Report) -> list[Observation]:
    seen = report.get("seen", {})
    return [*seen.get("calls", ()), *seen.get("later calls", ())]


def _questions(report: Report) -> set[tuple[str, str]]:
    asked = report.get("questions", ())
    return {(label, how) for label, how in asked if how not in ("value", "copy", "slice")}


def _asked(report: Report, how: str) -> set[str]:
    return {label for label, way in report.get("questions", ()) if way == how}


def _root(label: str) -> str:
    return re.split(r"[(\[]", label.removeprefix("(await "))[0]
