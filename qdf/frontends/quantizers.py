"""QONNX's quantizers. On a constant they compute in float32, as ONNX would."""

import numpy as np
from xdsl.ir import SSAValue

from qdf.dialects import qnn
from qdf.dialects.types import integer
from qdf.frontends.layers import channels_last, pool
from qdf.frontends.node import Known, Node, Tensor, Unsupported, along, converts, shape
from qdf.hardware.integers import Array, Range
from qdf.hardware.window import Window
from qdf.runtime.rounding import ROUNDINGS

UNCLAMPED = Range.of_word(48, signed=True)


def read_scale(node: Node, index: int) -> Array:
    scale = node.constant(index)
    if not (np.isfinite(scale) & (scale != 0)).all():
        raise ValueError("its scale is zero or not finite")
    return scale


def read_rounding(node: Node, default: str) -> str:
    mode = node.attributes.get("rounding_mode", default).lower()
    if (rounding := "half_even" if mode == "round" else mode) not in ROUNDINGS:
        raise ValueError(f"{mode.upper()} is not a rounding mode")
    return rounding


def read_bits(node: Node, index: int) -> float:
    if np.ptp(bits := node.constant(index)):
        raise Unsupported("its bit width varies")
    return float(bits.flat[0])


def read_range(node: Node, index: int, narrow_default: int) -> Range:
    bits, signed = read_bits(node, index), bool(node.attributes.get("signed", 1))
    if bits not in range(1, 49):
        raise ValueError(f"{bits:g} is not a bit width from 1 to 48")
    word, narrow = Range.of_word(int(bits), signed), node.attributes.get("narrow", narrow_default)
    return Range(word.lo + narrow, word.hi) if signed else Range(0, word.hi - narrow)


def in_steps(x: Known, scale: Array, zero: Array) -> Array:
    steps = x.as_onnx.astype(np.float32, copy=False) / scale.astype(np.float32) + zero.astype(np.float32)
    if np.isnan(steps).any():
        raise ValueError("it quantizes a NaN")
    return steps


def scaled(steps: Array, scale: Array) -> Known:
    """steps · scale, kept as integers if the steps are whole."""
    if (steps != np.rint(steps)).any():
        return Known(np.asarray(steps * scale, np.float32))
    return Known(steps.astype(np.min_scalar_type(-Range.of(steps).magnitude - 1)), scale)


def quantize(node: Node, x: Tensor, scale: Array, zero: Array, values: Range | None, rounding: str) -> Tensor:
    """(round(x / scale + zero) - zero) · scale. With no range, the rounding is to ±1."""
    if isinstance(x, Known):
        steps = in_steps(x, scale, zero)
        steps = np.where(steps >= 0, 1, -1) if values is None else ROUNDINGS[rounding](steps.clip(values.lo, values.hi))
        return scaled(steps - zero if zero.any() else steps, scale)
    steps = node.affine(x, 1 / scale, zero)
    if values is None:
        return node.dequantize(count(node, steps, np.zeros(1)), 2 * scale, -(1 + zero) * scale)
    return node.dequantize(node.quantize(steps, values, rounding=rounding), scale, -zero * scale)


def count(node: Node, x: SSAValue, thresholds: Array) -> SSAValue:
    return node.emit(qnn.CountOp.of([x], integer(shape(x), Range(0, len(thresholds))), thresholds=thresholds))


@converts("Quant", "IntQuant")
def quant(node: Node) -> Tensor:
    bipolar = node.attributes.get("signed", 1) and read_bits(node, 3) == 1
    values = None if bipolar else read_range(node, 3, narrow_default=1)
    return quantize(node, node.tensor(0), read_scale(node, 1), node.constant(2), values, read_rounding(node, "ROUND"))


@converts("BipolarQuant")
def bipolar_quant(node: Node) -> Tensor:
    """Unlike a 1-bit Quant, this takes the sign before it scales."""
    x, scale = node.tensor(0), node.constant(1)
    if isinstance(x, Known):
        return scaled(np.where(x.as_onnx >= 0, 1, -1), scale)
    return node.dequantize(count(node, x, np.zeros(1)), 2 * scale, -scale)


def round_first(node: Node, x: SSAValue) -> SSAValue:
    return node.part("round").quantize(x, UNCLAMPED)


@converts("Trunc")
def trunc(node: Node) -> Tensor:
    scale, zero = read_scale(node, 1), node.constant(2)
    if len(node.inputs) == 5:
        divisor, values = 2 ** (node.constant(3) - node.constant(4)), UNCLAMPED
        out_scale, out_zero = scale, zero
    else:
        out_scale, values = read_scale(node, 4), read_range(node, 5, narrow_default=0)
        divisor = 2 ** np.round(np.log2(out_scale / scale))
        out_zero = zero / divisor
    x, rounding = node.tensor(0), read_rounding(node, "FLOOR")
    if isinstance(x, Known):
        whole = np.rint(in_steps(x, scale, zero)) / divisor
        return scaled(ROUNDINGS[rounding](whole.clip(values.lo, values.hi)) - out_zero, out_scale)
    steps = node.dequantize(round_first(node, node.affine(x, 1 / scale, zero)), 1 / divisor)
    return node.dequantize(node.quantize(steps, values, rounding=rounding), out_scale, -out_zero * out_scale)


@converts("MultiThreshold")
def multi_threshold(node: Node) -> Tensor:
    x, table = node.tensor(0), node.constant(1)
    if table.ndim != 2:
        raise ValueError("its thresholds are not a matrix")
    rank = len(shape(x))
    layout = node.attributes.get("data_layout") or {3: "NWC"}.get(rank, "NC")
    axis = min(layout.index("C") if "C" in layout else 1, rank - 1)
    thresholds = np.stack([along(column, axis, rank) for column in table.T])
    scale, bias = node.attributes.get("out_scale", 1.0), node.attributes.get("out_bias", 0.0)
    if isinstance(x, Known):
        return scaled(scale * np.sum([x.as_onnx >= step for step in thresholds], axis=0) + bias, np.ones(()))
    return node.dequantize(count(node, x, thresholds), scale, bias)


@converts("QuantAvgPool2d")
def quant_average_pool(node: Node) -> Tensor:
    kernel, stride = node.attributes["kernel"], node.attributes["stride"]
    if len(shape(node.value())) != 4:
        raise Unsupported("it is not 2-D")
    shift = max(((2 ** node.attributes["ibits"] - 1) * kernel**2).bit_length() - node.attributes["obits"], 0)

    def layer(x: SSAValue) -> SSAValue:
        sums = round_first(node, pool(node, x, "sum", Window((kernel, kernel), (stride, stride))))
        return node.dequantize(node.quantize(node.dequantize(sums, 2.0**-shift), UNCLAMPED, rounding="floor"))

    return channels_last(node, layer, 3 if node.attributes.get("data_layout") == "NHWC" else 1)
