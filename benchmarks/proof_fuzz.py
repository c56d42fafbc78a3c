"""Test the proof by flow against Python itself.

    python benchmarks/proof_fuzz.py --pairs 100000 --keep parts --python python3.9 python3.14
    python benchmarks/proof_fuzz.py --planted

Each seeded pair that is proved is run, on this Python and on the others, against objects that log
every operation and answer at random. A difference is a false proof: it is printed, and the exit
status is 1. With `--keep`, a run that was stopped goes on where it was, unless the prover, the test
or a Python has changed. `--planted` patches one fault at a time into a copy of the prover, and
says how soon the test finds it.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[1]))

from sr_lsp.checks.proof.flow import obstacle_to_flow
from tests.support.proving import judge
from tests.support.proving.faults import FAULTS, PROVER, planted
from tests.support.proving.programs import CASES, pair

PART = 1000
# Pairs that are not proved are run only to show what the runs can see, so a sample will do.
SAMPLE = 10


def part(seeds: range, pythons: dict[str, str]) -> dict[str, Any]:
    pairs = [pair(seed) for seed in seeds]
    proved = judge.proved(pairs, obstacle_to_flow)
    counts: Counter[str] = Counter()
    for word, group in (("made", pairs), ("proved", proved)):
        counts.update(f"{word} {each.flaw or 'sound'}" for each in group)
        counts.update(f"{word} {each.kind}" for each in group if not each.flaw)
    false = []
    for version, python in pythons.items():
        for each, answer in zip(proved, judge.answers(proved, python), strict=True):
            if judge.is_difference(answer):
                false.append(f"{version}, {judge.shown(each, answer)}")
            counts[
                f"{version}: {'DIFFER' if judge.is_difference(answer) else answer or 'agree'}"
            ] += 1
    sample = [each for each in set(pairs) - set(proved) if each.flaw and not each.seed % SAMPLE]
    counts.update(sampled=len(sample), refuted=len(judge.differences(sample)))
    return {"counts": counts, "false": false}


def fingerprint(pythons: dict[str, str]) -> str:
    files = [*PROVER.rglob("*.py"), *Path(judge.__file__).parent.glob("*.py"), *CASES.glob("*")]
    texts = [each.read_bytes() for each in [*sorted(files), Path(__file__)]]
    return hashlib.sha256(repr([texts, *pythons]).encode()).hexdigest()[:12]


def campaign(seeds: range, others: list[str], keep: Path | None) -> bool:
    pythons = {
        subprocess.check_output([each, "-V"], text=True).strip(): each
        for each in [sys.executable, *others]
    }
    counts: Counter[str] = Counter()
    false, stamp = [], fingerprint(pythons)
    for at in range(0, len(seeds), PART):
        some = seeds[at : at + PART]
        kept = keep and keep / f"{stamp}-{some.start}-{some.stop}.json"
        if kept and kept.exists():
            result = json.loads(kept.read_text())
        else:
            result = part(some, pythons)
            if kept:
                kept.parent.mkdir(parents=True, exist_ok=True)
                kept.with_suffix(".part").write_text(json.dumps(result))
                kept.with_suffix(".part").replace(kept)
        counts.update(result["counts"])
        false += result["false"]
        print(f"{at + len(some)} pairs, {len(false)} false proofs", file=sys.stderr)
    print(*false, sep="\n")
    flaws = ["sound", "slip", "unmet", "mutant"]
    kinds = sorted({key[5:] for key in counts if key.startswith("made ")} - set(flaws))
    print(f"{'':16}{'pairs':>8}{'proved':>8}")
    for name in [flaws[0], *kinds, *flaws[1:]]:
        label = f"  {name}" if name in kinds else name
        print(f"{label:16}{counts[f'made {name}']:8}{counts[f'proved {name}']:8}")
    for key in sorted(key for key in counts if ": " in key):
        print(f"{key}: {counts[key]}")
    print(f"Of {counts['sampled']} near misses that were not proved, {counts['refuted']} differ.")
    return not false


def find_planted(seeds: range, numbers: list[int]) -> bool:
    """A fault is found by a pair that differs, which it proves and the real prover does not."""
    refuted: dict[int, list[Any]] = {}

    def first_false(prover: Any) -> Any:
        for at in range(0, len(seeds), PART):
            if at not in refuted:
                refuted[at] = list(
                    judge.differences([pair(seed) for seed in seeds[at : at + PART]])
                )
            for each in refuted[at]:
                if judge.proved([each], prover) and not judge.proved([each], obstacle_to_flow):
                    return each
        return None

    found, faults = 0, [FAULTS[each - 1] for each in numbers] or FAULTS
    for fault in faults:
        with planted(fault) as prover:
            witness = first_false(prover)
        found += witness is not None
        outcome = f"found by pair {witness.seed} ({witness.rule})" if witness else "NOT FOUND"
        print(f"{FAULTS.index(fault) + 1}. {fault.name}: {outcome}", flush=True)
    print(f"{found} of {len(faults)} planted faults were found.")
    return found == len(faults)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pairs", type=int, default=10_000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--python", nargs="+", default=[], help="other interpreters")
    parser.add_argument("--keep", type=Path, help="a folder for the parts that are done")
    parser.add_argument("--planted", type=int, nargs="*", metavar="N", help="these faults, or all")
    given = parser.parse_args()
    seeds = range(given.first, given.first + given.pairs)
    if given.planted is None:
        passed = campaign(seeds, given.python, given.keep)
    else:
        passed = find_planted(seeds, given.planted)
    print(f"This run took {sum(os.times()[:4]):.0f} core-seconds.")
    sys.exit(not passed)


if __name__ == "__main__":
    main()
