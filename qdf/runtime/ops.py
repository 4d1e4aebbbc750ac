"""What the ops that can run on the host compute. Every tensor has a leading axis of frames."""

from collections.abc import Sequence

import numpy as np

from qdf.errors import QdfError
from qdf.hardware.integers import Array, Range
from qdf.hardware.window import Window
from qdf.runtime.curves import CURVES
from qdf.runtime.rounding import TIE, round_steps


def affine(x: Array, scale: Array, bias: Array) -> Array:
    return x * scale + bias


def clamp(x: Array, lo: float, hi: float) -> Array:
    return np.clip(x, lo, hi)


def leaky_relu(x: Array, slope: Array) -> Array:
    return np.where(x < 0, x * slope, x)


def apply(x: Array, function: str) -> Array:
    with np.errstate(all="ignore"):
        return CURVES[function].at(x)


def add(x: Array, y: Array) -> Array:
    return x + y


def mul(x: Array, y: Array) -> Array:
    return x * y


def normalize(x: Array, epsilon: float, centred: int, groups: int | None) -> Array:
    rows, axes = (x, (-1,)) if groups is None else (x.reshape(*x.shape[:-1], groups, -1), (2, 3, 5))
    rows = rows - centred * rows.mean(axis=axes, keepdims=True)
    return (rows / np.sqrt(np.square(rows).mean(axis=axes, keepdims=True) + epsilon)).reshape(x.shape)


def softmax(x: Array) -> Array:
    powers = np.exp(x - x.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def top(x: Array, size: int, indices: int) -> Array:
    order = np.argsort(-x, axis=-1, kind="stable")[..., :size]
    return order.astype(float) if indices else np.take_along_axis(x, order, axis=-1)


def quantize(x: Array, lo: int, hi: int, rounding: str, declared: str | None) -> Array:
    steps = round_steps(x, rounding)
    if declared is not None and not lo <= steps.min() <= steps.max() <= hi:
        raise QdfError(
            f'the input "{declared}" spans {steps.min():.0f} to {steps.max():.0f} steps, '
            f"but its declared type holds {Range(lo, hi)}",
            "pass real values, which are the integers times the declared scale",
        )
    return np.clip(steps, lo, hi).astype(np.int64)


def count(x: Array, thresholds: Array) -> Array:
    return np.asarray(sum(x >= threshold - TIE for threshold in thresholds), np.int64)


def dequantize(*terms: Array, scales: Array, bias: Array) -> Array:
    return sum((scale * term for scale, term in zip(scales.astype(float), terms, strict=True)), bias)


def conv(images: Array, window: Window, weights: Array, fill: int) -> Array:
    """Computes in the type of `images`."""
    patches, weights = window.patches(images, fill), weights.astype(images.dtype)
    if weights.shape[-1] == 1 < len(weights) == images.shape[-1]:  # depthwise
        return np.einsum("...yxc,cyx->...c", patches, weights[..., 0])
    count = images.shape[-1] // weights.shape[-1]
    groups = zip(np.split(patches, count, axis=-1), np.split(weights, count), strict=True)
    sums = [inputs.reshape(-1, rows[0].size) @ rows.reshape(len(rows), -1).T for inputs, rows in groups]
    return np.concatenate(sums, axis=-1).reshape(*patches.shape[:-3], -1)


def pool(images: Array, window: Window, is_max: bool, fill: float) -> Array:
    return (np.max if is_max else np.sum)(window.patches(images, fill), axis=(-3, -2))


def reshape(x: Array, shape: Sequence[int]) -> Array:
    return x.reshape(-1, *shape)


def transpose(x: Array, order: Sequence[int]) -> Array:
    return x.transpose(0, *(axis + 1 for axis in order))


def broadcast(x: Array, shape: Sequence[int]) -> Array:
    return np.broadcast_to(x, (len(x), *shape))


def take(x: Array, indices: Array, axis: int) -> Array:
    """An index of -1 picks a zero."""
    return np.insert(x, x.shape[axis + 1], 0, axis + 1).take(indices.astype(np.intp), axis + 1)
