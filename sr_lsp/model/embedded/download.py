"""Fetch weights from the hub, check them, and convert them if they are a checkpoint."""

import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path

import httpx2
from filelock import FileLock
from huggingface_hub import hf_hub_url, try_to_load_from_cache
from huggingface_hub.file_download import http_get
from huggingface_hub.utils import build_hf_headers, silent_tqdm  # type: ignore[attr-defined]

from sr_lsp.base.errors import ModelError
from sr_lsp.model.embedded.catalog import HubFile, Weights, refusal_in
from sr_lsp.model.embedded.convert import UnconvertibleError, convert, describe

OnProgress = Callable[[str, int, int], None]
"""Called with the stage, the work done and its total. It may raise, to stop the download."""


def download(weights: Weights, on_progress: OnProgress) -> None:
    """Put the weights at `weights.path`. An interrupted download resumes where it stopped."""
    staging = weights.path.with_suffix(".partial")
    try:
        staging.mkdir(parents=True, exist_ok=True)
        with FileLock(weights.path.with_suffix(".lock")):
            if not weights.path.exists():
                _install(weights, staging, on_progress)
            shutil.rmtree(staging, ignore_errors=True)
    except UnconvertibleError:
        shutil.rmtree(staging, ignore_errors=True)
        raise
    except httpx2.HTTPError as error:
        if refusal := refusal_in(getattr(getattr(error, "response", 0), "status_code", 0)):
            raise ModelError(f"{weights.name} {refusal}.", cure="model") from error
        raise ModelError(
            f"The download of {weights.name} failed ({type(error).__name__}). Run again to resume."
        ) from error
    except OSError as error:
        raise ModelError(
            f"Cannot store {weights.name} in {staging.parent}: {error.strerror or error}. "
            "Free some space there, or name a local .gguf file with --model.",
            cure="model",
        ) from error


def _install(weights: Weights, staging: Path, on_progress: OnProgress) -> None:
    _require_room(weights, staging)
    total, done = sum(file.size for file in weights.files), 0
    paths: dict[str, Path] = {}
    for file in sorted(weights.files, key=lambda each: each.name.endswith(".safetensors")):
        if file.name.endswith(".safetensors"):
            describe(paths)  # The small files tell whether the large ones would be of use.

        def report(size: int, before: int = done) -> None:
            on_progress("Downloading", before + size, total)

        paths[file.name] = _obtain(weights, file, staging / file.name, report)
        report(file.size)
        done += file.size
    ready, first = staging / "ready", paths[weights.files[0].name]
    if weights.needs_conversion:
        convert(paths, ready, lambda step, steps: on_progress("Converting", step, steps))
    elif first.parent == staging:
        ready = first
    else:
        shutil.copyfile(first, ready)
    ready.replace(weights.path)


def _require_room(weights: Weights, staging: Path) -> None:
    needed = weights.peak_bytes - sum(each.stat().st_size for each in staging.iterdir())
    if (free := shutil.disk_usage(staging).free) < needed:
        raise OSError(f"it needs {needed / 1e9:.1f} GB, and {free / 1e9:.1f} GB are free")


def _obtain(weights: Weights, file: HubFile, target: Path, report: Callable[[int], None]) -> Path:
    """The file, from the hub's own cache if the user already has it there."""
    cached = try_to_load_from_cache(weights.repository, file.name, revision=weights.revision)
    if isinstance(cached, str) and (not file.checksum or _is_intact(Path(cached), file)):
        return Path(cached)

    class Progress(silent_tqdm):
        def update(self, _: float | None = 1) -> None:
            report(partial.tell())

    # `hf_hub_download` calls this too, but drops what it has when it is stopped.
    with target.open("ab") as partial:
        http_get(
            hf_hub_url(weights.repository, file.name, revision=weights.revision),
            partial,
            resume_size=partial.tell(),
            headers=build_hf_headers(),
            expected_size=file.size,
            tqdm_class=Progress,
        )
    if not _is_intact(target, file):
        target.unlink()
        raise ModelError(
            f"{file.name} of {weights.name} does not match the hub's checksum, and was deleted. "
            "Run again to download it afresh."
        )
    return target


def _is_intact(path: Path, file: HubFile) -> bool:
    is_blob_id = len(file.checksum) == 40
    digest = hashlib.sha1(b"blob %d\0" % file.size) if is_blob_id else hashlib.sha256()
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: digest).hexdigest() == file.checksum
