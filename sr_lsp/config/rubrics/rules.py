"""What a rubric must hold to, beyond the types of its values."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import get_args

from sr_lsp.base.errors import InputError
from sr_lsp.config.rubric import CodeMeasure, Profile, Rubric, TextMeasure, variables_in
from sr_lsp.config.tables import Within, nearest

_REVISING = ("context", "code", "work", "rejection", "piece", "place", "lessons", "advice")
_VARIABLES = {
    "system": ("aspects", "task"),
    "feedback": ("context", "code", "measurements", "dropped"),
    "review": ("context", "code", "measurements", "dropped", "doubt"),
    "instructed": ("context", "work", "rejection", "instruction"),
    "naming": ("name", "lines", "role"),
    "choosing": ("options",),
    "inputs": ("reason",),
    **dict.fromkeys(("edits", "rewrite", "init"), _REVISING),
}
_NEEDS = {"concepts": "concepts", "acronym": "title"}
"""The field that a measure reads."""
_ONLY_FOR = {
    "python": ("timed", "lessons"),
    "text": ("input", "defaults", "checks", "examples"),
}


def check_rules(rubric: Rubric, path: Path) -> None:
    for mistake in (*_of_kind(rubric), *_of_examples(rubric)):
        raise InputError(f"{path}: {mistake}")
    for name, aspect in rubric.aspects.items():
        for measure, target in aspect.measures.items():
            least = 0 if measure == "costly-patterns" else 0.001
            Within(least, 100_000).require(target, f"{path}: aspects.{name}: measures.{measure}")
    for name, profile in rubric.profiles.items():
        for mistake in _of_profile(rubric, profile):
            raise InputError(f"{path}: profiles.{name}: {mistake}")


def _of_kind(rubric: Rubric) -> Iterator[str]:
    other = "text" if rubric.kind == "python" else "python"
    if not rubric.aspects:
        yield "aspects has none with a weight. Add one."
    for key in (each for each in _ONLY_FOR[other] if getattr(rubric, each)):
        yield f'{key} needs kind = "{other}". Set that, or take it out.'
    if rubric.kind == "python" and set(rubric.languages) - {"python"}:
        yield 'languages can only be python. For others, set kind = "text".'
    fitting = get_args(CodeMeasure if rubric.kind == "python" else TextMeasure)
    fields = rubric.fields
    for name, aspect in rubric.measures.items():
        if name not in fitting:
            cure = nearest(name, fitting)
            yield f"aspects.{aspect}: measures has {name}, which is for {other}. {cure}"
    for name in (*rubric.measures, *rubric.checks):
        if name in _NEEDS and _NEEDS[name] not in fields:
            yield f'the measure {name} needs a field. Set input = "{_NEEDS[name]}".'
    for name in (each for each in rubric.checks if each not in rubric.measures):
        yield f"checks has {name}, which no aspect measures. Add it to an aspect's measures."
    yield from _of_template("task", rubric.task, fields)


def _of_profile(rubric: Rubric, profile: Profile) -> Iterator[str]:
    for key, valid in _VARIABLES.items():
        yield from _of_template(key, getattr(profile, key), valid)
    if "code" not in variables_in(profile.feedback):
        yield "feedback never shows the work. Put $code in it."
    for name, aspect in rubric.aspects.items():
        if aspect.way == "edits" and rubric.kind == "text":
            yield f'aspects.{name}: way cannot be edits for text. Use "rewrite".'
        if aspect.way not in profile.ways:
            yield f"ways lacks {aspect.way}, which aspects.{name} needs. Add it."
        if not getattr(profile, aspect.way):
            yield f"{aspect.way} is empty, and aspects.{name} needs it. Write that prompt."


def _of_examples(rubric: Rubric) -> Iterator[str]:
    for example in rubric.examples:
        if example.quote not in example.draft:
            yield f"examples: the quote {example.quote!r} is not in its draft. Copy it exactly."


def _of_template(key: str, template: str, valid: Collection[str]) -> Iterator[str]:
    for name in variables_in(template):
        if name not in valid:
            cure = nearest(name, valid) if valid else "Name it as input, or in defaults."
            yield f"{key} has the unknown variable ${name}. {cure} For a dollar sign, write $$."
