"""GGUF's Q4_K weights, which the `gguf` package can read but not write.

At the same size as the Q4_0 that it can write, Q4_K has a smaller error and is no slower.
A block is 8 groups of 32 weights; a weight is `scale * code - offset`, with a 4-bit code. Each
group's scale and offset are 6-bit multiples of two half-precision steps.
"""

import numpy as np
from numpy.typing import NDArray

BLOCK = 256
_Floats = NDArray[np.float32]


def q4_k(rows: _Floats) -> NDArray[np.uint8]:
    groups = rows.reshape(-1, 8, 32)
    offset = -np.minimum(groups.min(axis=2, keepdims=True), 0)
    scale = (groups.max(axis=2, keepdims=True) + offset) / 15
    scale, offset = _least_squares(groups, _codes(groups, scale, offset), scale)
    scale_step, scales = _six_bits(scale)
    offset_step, offsets = _six_bits(offset)
    codes = _codes(groups, _restored(scale_step, scales), _restored(offset_step, offsets))
    pairs = codes.astype(np.uint8).reshape(-1, 4, 2, 32)
    packed = [
        scale_step.view(np.uint8),
        offset_step.view(np.uint8),
        scales[:, :4] | (scales[:, 4:] >> 4) << 6,
        offsets[:, :4] | (offsets[:, 4:] >> 4) << 6,
        scales[:, 4:] & 15 | (offsets[:, 4:] & 15) << 4,
        (pairs[:, :, 0] | pairs[:, :, 1] << 4).reshape(-1, 128),
    ]
    return np.concatenate(packed, axis=1, dtype=np.uint8).reshape(len(rows), -1)


def _codes(groups: _Floats, scale: _Floats, offset: _Floats) -> _Floats:
    codes: _Floats = groups + offset
    codes *= _divide(np.ones_like(scale), scale)
    return np.clip(np.rint(codes, out=codes), 0, 15, out=codes)


def _least_squares(groups: _Floats, codes: _Floats, scale: _Floats) -> tuple[_Floats, _Floats]:
    """The scale and offset that best restore the weights from these codes."""
    mean_code, mean_weight = codes.mean(axis=2, keepdims=True), groups.mean(axis=2, keepdims=True)
    centred = codes - mean_code
    variance = np.einsum("bgw,bgw->bg", centred, centred)[..., None]
    covariance = np.einsum("bgw,bgw->bg", centred, groups)[..., None]
    fitted = np.where(variance > 0, _divide(covariance, variance), scale)
    return fitted, np.maximum(fitted * mean_code - mean_weight, 0)


def _six_bits(values: _Floats) -> tuple[NDArray[np.float16], NDArray[np.uint8]]:
    step = (values.max(axis=1) / 63).astype(np.float16)
    multiples = _divide(values[..., 0], step.astype(np.float32))
    return step, np.clip(np.rint(multiples), 0, 63).astype(np.uint8)


def _restored(step: NDArray[np.float16], multiples: NDArray[np.uint8]) -> _Floats:
    return (step.astype(np.float32) * multiples)[..., None].astype(np.float32)


def _divide(top: _Floats, bottom: _Floats) -> _Floats:
    quotient: _Floats = np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 0)
    return quotient
