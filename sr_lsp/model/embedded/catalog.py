"""Which weights the embedded model uses, and what getting them would take."""

import contextlib
import fnmatch
import itertools
import re
from dataclasses import dataclass, replace
from pathlib import Path

import platformdirs

from sr_lsp.base.errors import InputError, ModelError

DEFAULT_MODEL = "ibm-granite/granite-3.3-2b-instruct"
_DEFAULT_REVISION = "707f574c62054322f6b5b04b6d075f0a8f05e0f0"
_READY_CHECKSUM = "ac71e9e32c0bea919b409c5918f69ca74339854b0319c5065e4e9fb6d95c4852"
"""Of the publisher's own 4-bit file of those weights, which is under a third of the download."""

_CHECKPOINT = ("config.json", "tokenizer.json", "tokenizer_config.json", "model*.safetensors")
CHAT_TEMPLATE = "chat_template.jinja"
_QUANTISATIONS = ("q4_k_m", "q4_k_s", "q4_0", "q5_k_m", "q8_0")
_ASSUMED_BYTES_PER_SECOND = 20e6


@dataclass(frozen=True)
class HubFile:
    name: str
    size: int
    checksum: str
    """SHA-256 for a large file, git's blob id for a small one. Empty if it is on disk already."""


@dataclass(frozen=True)
class Weights:
    name: str
    path: Path
    repository: str = ""
    revision: str = ""
    files: tuple[HubFile, ...] = ()
    """What is still to be downloaded."""

    @property
    def needs_conversion(self) -> bool:
        return any(each.name.endswith(".safetensors") for each in self.files)

    @property
    def kept_bytes(self) -> int:
        return int(sum(each.size for each in self.files) * (0.3 if self.needs_conversion else 1))

    @property
    def download_bytes(self) -> int:
        return sum(each.size for each in self.files if each.checksum)

    @property
    def peak_bytes(self) -> int:
        """On disk. A checkpoint and the file that is made of it lie side by side for a while."""
        return self.kept_bytes + (self.download_bytes if self.needs_conversion else 0)

    def cost(self) -> str:
        download, kept = self.download_bytes / 1e9, self.kept_bytes / 1e9
        seconds = self.download_bytes / _ASSUMED_BYTES_PER_SECOND
        minutes = max(1, round(seconds / 60 * (1.5 if self.needs_conversion else 1)))
        peak = (
            f", after {self.peak_bytes / 1e9:.1f} GB at the peak," if self.needs_conversion else ""
        )
        said = (
            f"{self.name} is a one-time download of {download:.1f} GB, about {minutes} min at "
            f"20 MB/s. It keeps {kept:.1f} GB on disk{peak} and needs about {kept * 2 + 0.5:.1f} "
            "GB of memory."
        )
        others = sorted(each.stem.replace("--", "/") for each in self.path.parent.glob("*.gguf"))
        if others and self.name == DEFAULT_MODEL:
            said += f" To use one that you have, set model to {' or '.join(others)}."
        return said


def weights_on_disk(model: str | None) -> Weights | None:
    """Weights that can be used at once. This never touches the network."""
    if model and not re.fullmatch(r"[\w-][\w.-]*/[\w.-]+(?<!\.gguf)", model):
        path = Path(model).expanduser()
        if path.suffix != ".gguf" or not path.is_file():
            raise InputError(
                f"The model {model} is neither a .gguf file nor a hub name like OWNER/NAME. "
                "If it is on a server, give the server's address with --base-url.",
                cure="model",
            )
        return Weights(path.stem, path)
    name = model or DEFAULT_MODEL
    return Weights(name, _stored_at(name)) if _stored_at(name).is_file() else None


def find_weights(model: str | None) -> Weights:
    """Weights on disk, or else how to get them. Another model never takes the place of this one."""
    if found := weights_on_disk(model):
        return found
    name = model or DEFAULT_MODEL
    revision = _DEFAULT_REVISION if name == DEFAULT_MODEL else "main"
    try:
        if found := _in_the_hubs_cache(name, revision):
            return found
        return (name == DEFAULT_MODEL and _ready_made(name)) or _on_the_hub(name, revision)
    except LookupError as refusal:
        raise ModelError(
            f"{name} {refusal}. Name another hub model or a local .gguf file with --model, or a "
            "server with --base-url.",
            cure="model",
        ) from refusal


def _stored_at(name: str) -> Path:
    return platformdirs.user_cache_path("sr-lsp") / "models" / f"{name.replace('/', '--')}.gguf"


def _ready_made(name: str) -> Weights | None:
    with contextlib.suppress(LookupError):
        found = _on_the_hub(f"{name}-GGUF", "main")
        if found.files[0].checksum == _READY_CHECKSUM:
            return replace(found, name=name, path=_stored_at(name))
    return None


def _in_the_hubs_cache(name: str, revision: str) -> Weights | None:
    """What another program has downloaded whole. It serves with no network, too."""
    from huggingface_hub import snapshot_download

    with contextlib.suppress(OSError, LookupError, ValueError):
        folder = Path(snapshot_download(name, revision=revision, local_files_only=True))
        files = _needed([HubFile(e.name, e.stat().st_size, "") for e in sorted(folder.iterdir())])
        shards = [found[1] for e in files if (found := re.search(r"-of-(\d+)", e.name))]
        if all(int(each) == len(shards) for each in shards):
            return Weights(name, _stored_at(name), name, folder.name, files)
    return None


def _on_the_hub(name: str, revision: str) -> Weights:
    """Raises LookupError if the hub will never serve it."""
    import httpx2
    from huggingface_hub import HfApi, RepoFile
    from huggingface_hub.errors import HfHubHTTPError

    try:
        revision = HfApi().model_info(name, revision=revision, timeout=30).sha or revision
        files = [
            HubFile(entry.path, entry.size, entry.lfs.sha256 if entry.lfs else entry.blob_id)
            for entry in HfApi().list_repo_tree(name, revision=revision)
            if isinstance(entry, RepoFile)
        ]
    except HfHubHTTPError as error:
        if refusal := refusal_in(error.response.status_code):
            raise LookupError(refusal) from error
        raise _unreachable(f"answers {error.response.status_code}") from error
    except (httpx2.HTTPError, OSError) as error:
        raise _unreachable(f"cannot be reached ({type(error).__name__})") from error
    return Weights(name, _stored_at(name), name, revision, _needed(files))


def refusal_in(status: int) -> str:
    """Empty if asking again may help."""
    if status in (401, 403):
        return f"was refused by the hub ({status}). If it is private or gated, set HF_TOKEN"
    return "is not on the hub" if status == 404 else ""


def _unreachable(how: str) -> ModelError:
    return ModelError(
        f"The model hub {how}. Try again later, or name a local .gguf file with --model, or a "
        "server with --base-url.",
        cure="model",
    )


def _needed(files: list[HubFile]) -> tuple[HubFile, ...]:
    for ending in (*(f"{each}.gguf" for each in _QUANTISATIONS), ".gguf"):
        for file in files:
            if file.name.lower().endswith(ending) and not re.search(r"mmproj|-of-\d", file.name):
                return (file,)
    matches = [[each for each in files if fnmatch.fnmatch(each.name, p)] for p in _CHECKPOINT]
    if not all(matches):
        raise LookupError("holds neither a single GGUF file nor a safetensors checkpoint")
    return tuple(itertools.chain(*matches, (each for each in files if each.name == CHAT_TEMPLATE)))
