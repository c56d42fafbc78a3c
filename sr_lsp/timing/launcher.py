"""What py-spy starts. It runs the command, and writes down how that ended, which py-spy does not.

The command's output is shown on standard error, since standard output is for the profile.
"""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path


def main(ending: Path, output: str, command: list[str]) -> None:
    signal.signal(signal.SIGINT, lambda *_: None)
    started = time.perf_counter()
    try:
        status = subprocess.call(
            command, stdout=sys.stderr if output == "show" else subprocess.DEVNULL
        )
        told = {"status": status, "seconds": time.perf_counter() - started}
        ending.write_text(json.dumps(told))
    except OSError as error:
        ending.write_text(json.dumps({"error": error.strerror}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])
