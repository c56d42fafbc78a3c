"""Sentences about tests that were not run."""

from collections.abc import Mapping, Sequence

_MOST_NAMED, _LONGEST_NAME = 3, 120


def some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if names[_MOST_NAMED:] else ""
    return ", ".join(e.removeprefix("::")[:_LONGEST_NAME] for e in names[:_MOST_NAMED]) + more


def tests(count: int) -> str:
    return f"{count} test{'' if count == 1 else 's'}"


def not_run(by_cause: Mapping[str, Sequence[str]]) -> list[str]:
    causes = sorted(by_cause.items(), key=lambda each: -len(each[1]))
    said = [
        f"Tests not run: {some(names)}, since on the original {why}."
        for why, names in causes[:_MOST_NAMED]
    ]
    rest = [name for _, names in causes[_MOST_NAMED:] for name in names]
    return [*said, *([f"Nor were {some(rest)}, for other causes."] if rest else [])]
