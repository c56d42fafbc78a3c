"""Where a project's last profile is kept, for an editor to show its hot lines."""

import hashlib
import os
from pathlib import Path

import platformdirs

FORMAT_VERSION = 1


def profile_path(root: Path) -> Path:
    name = hashlib.sha256(os.fsencode(root)).hexdigest()[:24]
    return platformdirs.user_cache_path("sr-lsp") / "profiles" / name / "profile.json"


def mark_of(line: str) -> str:
    """It finds a line again after edits around it, and tells nothing of its text."""
    return hashlib.sha256(line.strip().encode(errors="replace")).hexdigest()[:12]
