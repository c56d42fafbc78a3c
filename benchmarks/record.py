"""What `sr-lsp record` costs, as a multiple of the command's own time.

    cd PROJECT; python path/to/benchmarks/record.py ROUNDS -- python -m pytest -q

The command runs outside the sandbox, three times a round: alone, recorded for the first time, and
recorded again, which finds the project's modules compiled. Your own recordings are left alone.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HOME = str(Path(__file__).resolve().parents[1])
SR_LSP = f"import sys; sys.path[0] = {HOME!r}; from sr_lsp.cli.main import main; sys.exit(main())"


def cost(command: list[str], data: str) -> tuple[float, float, int, str]:
    """Seconds on the clock and of processor time, the exit status, and the last words."""
    started, used = time.perf_counter(), sum(os.times()[2:4])
    run = subprocess.run(
        command, env=os.environ | {"XDG_DATA_HOME": data}, capture_output=True, text=True
    )
    said = " | ".join(each.strip().rpartition("\n")[2] for each in (run.stdout, run.stderr))
    return time.perf_counter() - started, sum(os.times()[2:4]) - used, run.returncode, said


def main() -> None:
    rounds, command = int(sys.argv[1]), sys.argv[3:]
    recorded = [sys.executable, "-c", SR_LSP, "record", "--", *command]
    cost(command, "")  # So that it has its own bytecode.
    runs = []
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as data:
            runs.append([cost(each, data) for each in (command, recorded, recorded)])
    for at, name in enumerate(("alone", "first recording", "later recording")):
        clock, processor = (statistics.median(e[at][k] / e[0][k] for e in runs) for k in (0, 1))
        _, seconds, status, said = runs[-1][at]
        print(f"{name}: {clock:.2f} by the clock, {processor:.2f} in processor time")
        print(f"  {seconds:.1f} s of it, exit status {status}: {said}")


if __name__ == "__main__":
    main()
