"""Turn a safetensors checkpoint into a 4-bit GGUF file, with numpy alone.

Tensors are read, quantised and written a slice at a time, so memory stays far below the
checkpoint's size.
"""

import json
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf.utility import LocalTensor, SafetensorsLocal
from numpy.typing import NDArray

from sr_lsp.base.errors import ModelError
from sr_lsp.model.embedded.catalog import CHAT_TEMPLATE
from sr_lsp.model.embedded.quantise import BLOCK, q4_k

_Type = gguf.GGMLQuantizationType
_STORED_AS = {"BF16": _Type.BF16, "F16": _Type.F16, "F32": _Type.F32}
_ARCHITECTURES = {"llama": gguf.MODEL_ARCH.LLAMA, "granite": gguf.MODEL_ARCH.GRANITE}
_ROWS_PER_SLICE = 128


class UnconvertibleError(ModelError):
    def __init__(self, why: str) -> None:
        cure = "Name a GGUF repository or a local .gguf file instead."
        super().__init__(f"This checkpoint cannot be converted: {why}. {cure}", cure="model")


def describe(checkpoint: dict[str, Path], target: Path | None = None) -> gguf.GGUFWriter:
    """A writer that has all but the tensors. It needs only the small files."""
    try:
        config = _read_json(checkpoint["config.json"])
        writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[_architecture(config)])
        _describe_network(writer, config | (config.get("rope_parameters") or {}))
        _describe_tokenizer(writer, checkpoint)
    except (LookupError, TypeError, ValueError) as error:
        raise UnconvertibleError(f"its description is not of a known form ({error!r})") from error
    return writer


def convert(
    checkpoint: dict[str, Path], target: Path, on_progress: Callable[[int, int], None]
) -> None:
    """Write the checkpoint's files as `target`, reporting tensors done and their total."""
    config = _read_json(checkpoint["config.json"])
    architecture = _architecture(config)
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    tensors = {
        name: tensor
        for file, shard in sorted(checkpoint.items())
        if file.endswith(".safetensors")
        for key, tensor in SafetensorsLocal(shard).tensors.items()
        if (name := names.get_name(key, try_suffixes=(".weight",)))
    }
    writer = describe(checkpoint, target)
    try:
        for name, tensor in tensors.items():
            kind = _precision(name, tensor)
            shape = gguf.quant_shape_to_byte_shape(tensor.shape, kind)
            writer.add_tensor_info(name, shape, np.dtype(np.uint8), int(np.prod(shape)), kind)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for done, (name, tensor) in enumerate(tensors.items(), 1):
            writer.write_tensor_data(_quantised(name, tensor, config))
            on_progress(done, len(tensors))
    finally:
        writer.close()


def _read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def _architecture(config: dict[str, Any]) -> gguf.MODEL_ARCH:
    kind = config.get("model_type")
    rope = (config.get("rope_parameters") or {}).get("rope_type", "default")
    is_plain = rope == "default" and not (
        config.get("rope_scaling") or config.get("attention_bias")
    )
    if kind not in _ARCHITECTURES or not is_plain:
        raise UnconvertibleError(f"it is a {kind} network, and not a plain Llama or Granite one")
    return _ARCHITECTURES[kind]


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    fields: dict[str, Callable[[Any], None]] = {
        "max_position_embeddings": writer.add_context_length,
        "hidden_size": writer.add_embedding_length,
        "num_hidden_layers": writer.add_block_count,
        "intermediate_size": writer.add_feed_forward_length,
        "num_attention_heads": writer.add_head_count,
        "num_key_value_heads": writer.add_head_count_kv,
        "rope_theta": writer.add_rope_freq_base,
        "rms_norm_eps": writer.add_layer_norm_rms_eps,
        "vocab_size": writer.add_vocab_size,
        "attention_multiplier": writer.add_attention_scale,
        "embedding_multiplier": writer.add_embedding_scale,
        "residual_multiplier": writer.add_residual_scale,
        "logits_scaling": writer.add_logit_scale,
    }
    for key, add in fields.items():
        if key in config:
            add(config[key])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_K_S)


def _describe_tokenizer(writer: gguf.GGUFWriter, checkpoint: dict[str, Path]) -> None:
    tokenizer = _read_json(checkpoint["tokenizer.json"])
    options = _read_json(checkpoint["tokenizer_config.json"])
    splitter = json.dumps(tokenizer["pre_tokenizer"])
    template = checkpoint.get(CHAT_TEMPLATE)
    chat = template.read_text("utf-8") if template else options.get("chat_template")
    if "ByteLevel" not in splitter or "Regex" in splitter or not chat:
        raise UnconvertibleError("it needs a chat template and a GPT-2 style tokenizer")
    added = tokenizer["added_tokens"]
    ids = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in added}
    control = {token["content"] for token in added if token["special"]}
    tokens = sorted(ids, key=ids.__getitem__)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm" if "Digits" in splitter else "gpt-2")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in control else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    )
    if first := options.get("bos_token"):
        writer.add_bos_token_id(ids[first])
    writer.add_eos_token_id(ids[options["eos_token"]])
    writer.add_add_bos_token(bool(options.get("add_bos_token")))
    writer.add_chat_template(chat)


def _precision(name: str, tensor: LocalTensor) -> gguf.GGMLQuantizationType:
    """Four bits, but eight for the few tensors that suffer most and for those of odd widths."""
    if len(tensor.shape) == 1:
        return _Type.F32
    sensitive = name.startswith(("token_embd.", "output.")) or ".attn_v." in name
    return _Type.Q8_0 if sensitive or tensor.shape[1] % BLOCK else _Type.Q4_K


def _quantised(name: str, tensor: LocalTensor, config: dict[str, Any]) -> NDArray[Any]:
    stored = _STORED_AS[tensor.dtype]
    kind = _precision(name, tensor)
    if kind == _Type.F32:
        return gguf.dequantize(tensor.mmap_bytes(), stored)
    rows = tensor.mmap_bytes().reshape(tensor.shape[0], -1)
    heads = {"attn_q": config["num_attention_heads"], "attn_k": config["num_key_value_heads"]}
    if head_count := heads.get(name.split(".")[-2]):
        # A checkpoint keeps the two rotary halves of a head apart; llama.cpp pairs them up.
        order = np.arange(len(rows)).reshape(head_count, 2, -1).transpose(0, 2, 1)
        rows = rows[order.ravel()]

    def quantise(start: int) -> NDArray[Any]:
        weights = gguf.dequantize(rows[start : start + _ROWS_PER_SLICE], stored)
        return q4_k(weights) if kind == _Type.Q4_K else gguf.quantize(weights, kind)

    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return np.concatenate(list(threads.map(quantise, range(0, len(rows), _ROWS_PER_SLICE))))
