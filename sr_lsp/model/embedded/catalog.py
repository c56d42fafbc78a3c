"""Which weights the embedded model uses, and what getting them would take."""

import fnmatch
import re
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from sr_lsp.base.errors import InputError, ModelError

DEFAULT_MODELS = (
    "Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF",
    "ibm-granite/granite-3.3-2b-instruct",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct",
)
"""In order of preference. All are under the Apache 2.0 licence."""

_CHECKPOINT = ("config.json", "tokenizer.json", "tokenizer_config.json", "model*.safetensors")
_QUANTISATIONS = ("q4_k_m", "q4_k_s", "q4_0", "q5_k_m", "q8_0")
_ASSUMED_BYTES_PER_SECOND = 20e6


@dataclass(frozen=True)
class HubFile:
    name: str
    size: int
    checksum: str
    """SHA-256 for a large file, git's blob id for a small one."""


@dataclass(frozen=True)
class Weights:
    name: str
    path: Path
    why: str = ""
    """Why this is not the first model of the list."""
    revision: str = ""
    files: tuple[HubFile, ...] = ()
    """What is still to be downloaded."""

    @property
    def needs_conversion(self) -> bool:
        return any(each.name.endswith(".safetensors") for each in self.files)

    def cost(self) -> str:
        download = sum(each.size for each in self.files)
        kept = download * (0.3 if self.needs_conversion else 1)
        minutes = download / _ASSUMED_BYTES_PER_SECOND / 60 * (1.5 if self.needs_conversion else 1)
        return (
            f"{self.name} is a one-time download of {download / 1e9:.1f} GB, about "
            f"{max(1, round(minutes))} min at 20 MB/s. It keeps {kept / 1e9:.1f} GB on disk and "
            f"needs about {kept * 2 / 1e9 + 0.5:.1f} GB of memory."
        )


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
    for name in [model] if model else DEFAULT_MODELS:
        if (path := _stored_at(name)).is_file():
            why = path.with_suffix(".why")
            return Weights(name, path, why.read_text("utf-8") if why.exists() and not model else "")
    return None


def find_weights(model: str | None) -> Weights:
    """Weights on disk, or else the first model that the hub serves."""
    if found := weights_on_disk(model):
        return found
    refusals = []
    for name in [model] if model else DEFAULT_MODELS:
        try:
            revision, files = _listing(name)
        except LookupError as refusal:
            refusals.append(f"{name} {refusal}")
        else:
            return Weights(name, _stored_at(name), "; ".join(refusals), revision, files)
    raise ModelError(
        f"No model can be downloaded: {'; '.join(refusals)}. Name another hub model or a local "
        ".gguf file with --model, or a server with --base-url.",
        cure="model",
    )


def _stored_at(name: str) -> Path:
    return platformdirs.user_cache_path("sr-lsp") / "models" / f"{name.replace('/', '--')}.gguf"


def _listing(name: str) -> tuple[str, tuple[HubFile, ...]]:
    import httpx2
    from huggingface_hub import HfApi, RepoFile
    from huggingface_hub.errors import HfHubHTTPError

    try:
        revision = HfApi().model_info(name, timeout=30).sha or "main"
        files = [
            HubFile(entry.path, entry.size, entry.lfs.sha256 if entry.lfs else entry.blob_id)
            for entry in HfApi().list_repo_tree(name, revision=revision)
            if isinstance(entry, RepoFile)
        ]
    except HfHubHTTPError as error:
        raise LookupError(f"was refused by the hub ({error.response.status_code})") from error
    except (httpx2.HTTPError, OSError) as error:
        raise ModelError(
            f"The model hub cannot be reached ({type(error).__name__}). Check the network, or "
            "name a local .gguf file with --model, or a server with --base-url.",
            cure="model",
        ) from error
    return revision, _needed(files)


def _needed(files: list[HubFile]) -> tuple[HubFile, ...]:
    for ending in (*(f"{each}.gguf" for each in _QUANTISATIONS), ".gguf"):
        for file in files:
            if file.name.lower().endswith(ending) and not re.search(r"mmproj|-of-\d", file.name):
                return (file,)
    matches = [[each for each in files if fnmatch.fnmatch(each.name, p)] for p in _CHECKPOINT]
    if not all(matches):
        raise LookupError("holds neither a single GGUF file nor a safetensors checkpoint")
    return tuple(file for group in matches for file in group)
