"""What can be computed about a text."""

import contextlib
import math
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass

from sr_lsp.checks.compare import ended_well
from sr_lsp.checks.site import standalone
from sr_lsp.sandbox.process import CannotRunError, Sandbox
from sr_lsp.syntax.module import InvalidSyntaxError, Module

_PROGRAM_SECONDS = 5
_MINOR_WORDS = {"a", "an", "and", "at", "by", "for", "in", "of", "on", "the", "to", "with"}


@dataclass(frozen=True)
class Reading:
    score: float
    report: str
    """One or more sentences for the critic."""
    fix: str = ""
    """Empty if there is no fault."""
    answer: str = ""
    """The number that a program prints."""


async def read(name: str, text: str, given: Mapping[str, str], target: float) -> Reading:
    match name:
        case "concepts":
            return _concepts(text, given["concepts"], target)
        case "acronym":
            return _acronym(text, given["title"])
        case "program":
            return await _program(text, given.get("answer", ""))
        case "html":
            return _html(text)
    count = len(text.split())
    fix = f"Cut it to {target:g} words." if count > target else ""
    return Reading(min(1, target / max(count, 1)), f"It has {count} words.", fix)


def _concepts(text: str, concepts: str, target: float) -> Reading:
    from sr_lsp.tasks.inflections import missing_from

    listed = re.split(r"[,\n]" if "," in concepts else r"\s", concepts)
    wanted = [each.strip() for each in listed if each.strip()]
    missing = missing_from(text, wanted)
    share = 1 - len(missing) / max(len(wanted), 1)
    report = f"It uses {len(wanted) - len(missing)} of the {len(wanted)} words."
    fix = f"Work in: {', '.join(missing)}." if share < target else ""
    return Reading(min(1, share / target), report, fix)


def _acronym(text: str, title: str) -> Reading:
    letters = re.sub(r"[.\-&]", "", text).lower()
    words = re.findall(r"[^\W_]+", title.lower())
    if not (letters.isalnum() and 2 <= len(letters) <= 12):
        return Reading(0, "It is not one word of 2 to 12 letters.", "Reply with the acronym alone.")
    rest = iter("".join(words))
    if absent := next((each for each in letters if each not in rest), None):
        report = f"The title has no {absent.upper()} at that point."
        return Reading(0, report, "Take the letters from the title, in its order.")
    main = [each for each in words if each not in _MINOR_WORDS] or words
    initials = _common_length(letters, "".join(word[0] for word in main))
    report = f"Its letters are the title's, in order, with {initials} of {len(main)} initials."
    return Reading(0.5 + 0.5 * initials / len(main), report)


def _common_length(left: str, right: str) -> int:
    """Of their longest common subsequence."""
    row = [0] * (len(right) + 1)
    for letter in left:
        above = list(row)
        for at, other in enumerate(right, 1):
            row[at] = above[at - 1] + 1 if letter == other else max(above[at], row[at - 1])
    return row[-1]


async def _program(text: str, answer: str) -> Reading:
    try:
        printed = await _output_of(Module(f"{text}\n", "the program"))
    except (InvalidSyntaxError, CannotRunError) as error:
        return Reading(0, f"It fails: {str(error).rstrip('.')}.", "Make it run.")
    if (result := _number(printed.strip().rpartition("\n")[2])) is None:
        return Reading(0, "It prints no number.", "Print the answer.")
    known, shown = _number(answer), f"{result:.15g}"
    if known is not None and not math.isclose(result, known, rel_tol=1e-6):
        return Reading(0, f"It prints {shown}, which is wrong.", "Check each step.", shown)
    return Reading(1, f"It prints {shown}{'' if known is None else ', which is right'}.", "", shown)


async def _output_of(program: Module) -> str:
    async with standalone(Sandbox(sys.executable), program) as worker:
        (report,) = await worker.run([{"stdin": ""}], 2**60, _PROGRAM_SECONDS)
    if not ended_well(report):
        ending = "it does not end" if report["status"] == "slow" else "it exits with an error"
        raise CannotRunError(report.get("why") or ending)
    return str(report["seen"].get("output", ""))


def _number(text: str) -> float | None:
    with contextlib.suppress(IndexError, ValueError):
        return float(re.findall(r"-?\d[\d,]*\.?\d*(?:e[-+]?\d+)?", text)[-1].replace(",", ""))
    return None


def _html(text: str) -> Reading:
    import html5lib

    parser = html5lib.HTMLParser(namespaceHTMLElements=False)
    page = parser.parse(text)
    messages = html5lib.constants.E
    faults = [
        f"Line {line}: {messages.get(code, code).rstrip('.') % details}."
        for (line, _), code, details in parser.errors
    ]
    if not (page.findtext(".//title") or "").strip():
        faults.append("It has no title.")
    if not any("".join(each.itertext()).strip() for each in page.iter("body")):
        faults.append("Its body has no text.")
    if any("alt" not in each.attrib for each in page.iter("img")):
        faults.append("An image has no alt text.")
    if not faults:
        return Reading(1, "The HTML parses without error.")
    return Reading(1 / (1 + len(faults)), " ".join(faults[:3]), "Correct the HTML.")
