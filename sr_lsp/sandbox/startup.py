"""Have each Python of a user's own command run a little of our code as it starts."""

import os
from pathlib import Path

STARTUP = Path(__file__).with_name("worker") / "startup" / "sitecustomize.py"


def with_startup(**variables: str) -> dict[str, str]:
    """What to add to the command's environment. The variables say what the code is to do."""
    paths = filter(None, os.getenv("PYTHONPATH", "").split(os.pathsep))
    return {"PYTHONPATH": os.pathsep.join([str(STARTUP.parent), *paths]), **variables}
