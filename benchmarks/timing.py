"""`sr-lsp verify --time` on pairs whose answer is known. No model. Resumable.

    python benchmarks/timing.py DATA_FOLDER OUT.jsonl KIND [STEP]

KIND: `libraries` reads the file of that name here, and `cases` speed.toml in the folder.
`functions` reads slow_functions.jsonl, without its bench_args or tests,
and `programs` pie.jsonl, with its sample inputs. `same` races 100 of the slow functions against
themselves: keep the other cores busy while it runs. STEP takes every STEP-th row.
"""

import contextlib
import io
import itertools
import json
import sys
import tempfile
import time
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from sr_lsp.cli.main import main as sr_lsp

Row = dict[str, Any]


def pairs(folder: Path, kind: str) -> Iterator[Row]:
    if kind == "libraries":
        listed = tomllib.loads(Path(__file__).with_name("libraries.toml").read_text("utf-8"))
        for case in listed["case"]:
            row = case | {
                "slow": case["before"],
                "files": listed["files"] if "django" in case else {},
            }
            yield row | {"id": case["function"], "fast": case["after"], "expect": "faster"}
            for name, cut in case["mistakes"].items():
                wrong = case["after"].replace(cut, "")
                yield row | {
                    "id": f"{case['function']}, {name}",
                    "fast": wrong,
                    "expect": "different",
                }
        return
    if kind == "cases":
        for case in tomllib.loads((folder / "speed.toml").read_text("utf-8"))["case"]:
            yield case | {"id": case["name"], "slow": case["before"], "fast": case["after"]}
        return
    name = "pie.jsonl" if kind == "programs" else "slow_functions.jsonl"
    rows = list(map(json.loads, (folder / name).read_text("utf-8").strip().split("\n")))
    if kind == "same":
        repeated = enumerate(itertools.islice(itertools.cycle(rows), 100))
        rows = [row | {"id": f"{at} {row['id']}", "fast": row["slow"]} for at, row in repeated]
    yield from rows


def verified(row: Row, folder: Path) -> Row:
    files = {"old.py": row["slow"], "new.py": row["fast"], **row.get("files", {})}
    files |= {f"in/{at}.txt": each["input"] for at, each in enumerate(row.get("tests", ()))}
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    flags = (
        ["--function", row["function"]] if "function" in row else ["--stdin-dir", f"{folder}/in"]
    )
    command = ["verify", f"{folder}/old.py", f"{folder}/new.py", "--time", "--format", "json"]
    started = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()) as output:
        sr_lsp([*command, *flags])
    report: Row = json.loads(output.getvalue() or '{"verdict": "error", "timing": null}')
    return report | {"id": row["id"], "seconds": time.perf_counter() - started}


def outcome(report: Row) -> str:
    verdict = "equal" if report["verdict"] in ("proved", "tested") else report["verdict"]
    return f"{verdict}, {report['timing']['verdict']}" if report["timing"] else verdict


def main(data: Path, out: Path, kind: str, step: int) -> None:
    out.touch()
    done = {each["id"]: each for each in map(json.loads, out.read_text("utf-8").splitlines())}
    rows = list(pairs(data, kind))[::step]
    for row in rows:
        if row["id"] not in done:
            with tempfile.TemporaryDirectory() as scratch, out.open("a", encoding="utf-8") as file:
                done[row["id"]] = verified(row, Path(scratch))
                print(json.dumps(done[row["id"]]), file=file)
        if "expect" in row:
            print(f"{row['id']}: {outcome(done[row['id']])} (expected {row['expect']})")
    reports = [done[row["id"]] for row in rows]
    for name, count in sorted(Counter(map(outcome, reports)).items()):
        print(f"{count:4} {name}")
    print(f"{len(reports):4} in all, median {median(each['seconds'] for each in reports):.1f} s")


if __name__ == "__main__":
    if len(sys.argv) not in (4, 5):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3], int("".join(sys.argv[4:]) or 1))
