"""Each shipped rubric on three inputs, with the first and the best iteration side by side.

    python benchmarks/rubrics.py DATA OUT [RUBRIC...]

DATA holds acronym, commongen, dialogue and gsm as .jsonl, from the Self-Refine repository. Results
are kept in OUT, so that a run resumes. The model is that of your settings.
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import sr_lsp

COUNT, ITERATIONS = 3, 2
DATASETS = {
    "acronym": ("acronym", ["title"]),
    "constrained": ("commongen", ["concepts"]),
    "dialogue": ("dialogue", ["context"]),
    "maths": ("gsm", ["question", "answer"]),
}
OWN = {
    "sentiment": [
        "The noodles were cold, the waiter ignored us, and the bill was wrong.",
        "These headphones broke in a week and support never wrote back.",
        "A dull film with a muddled plot. I left before the end.",
    ],
    "webpage": ["A village bakery", "A chess club for children", "A freelance translator"],
    "docstring": [
        "def clamp(value, low, high):\n    if low > high:\n        raise ValueError(low)\n"
        "    return max(low, min(value, high))\n",
        "def chunks(items, size):\n    for start in range(0, len(items), size):\n"
        "        yield items[start : start + size]\n",
        'def total(prices, tax):\n    """Add up a bill.\n\n    :param prices: Net prices.\n'
        '    :param tip: The tip.\n    """\n    return sum(prices) * (1 + tax)\n',
    ],
}


def inputs(rubric: str, data: Path) -> Iterator[Any]:
    if rubric in OWN:
        yield from OWN[rubric]
        return
    name, fields = DATASETS[rubric]
    for line in (data / f"{name}.jsonl").read_text("utf-8").splitlines()[:COUNT]:
        yield {field: json.loads(line)[field] for field in fields}


def result_of(rubric: str, given: Any) -> dict[str, Any]:
    if rubric != "docstring":
        return dict(sr_lsp.run(rubric, given, max_iterations=ITERATIONS))
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "sample.py")).write_text(given)
        result = sr_lsp.refine(path, rubric=rubric, max_iterations=ITERATIONS)
    return {**result, "first": given, "output": result["source"]}


def main(data: Path, out: Path, rubrics: list[str]) -> None:
    out.mkdir(exist_ok=True)
    for rubric in rubrics or [*DATASETS, *OWN]:
        for number, given in enumerate(inputs(rubric, data), 1):
            if not (kept := out / f"{rubric}-{number}.json").exists():
                try:
                    kept.write_text(json.dumps(result_of(rubric, given)))
                except sr_lsp.ModelError as error:
                    print(f"\n## {rubric} {number} failed: {error}", flush=True)
                    continue
            result = json.loads(kept.read_text())
            print(f"\n## {rubric} {number}: {result['stopped']} {result['usage']}")
            for key, at in (("first", 0), ("output", result["best_iteration"])):
                told = result["iterations"][at]
                print(f"[{at}] {told['score']} {told['measured']}\n{result[key]}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
