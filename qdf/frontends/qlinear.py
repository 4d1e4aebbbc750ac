"""Ops on integer tensors. Each is its real op, between a DequantizeLinear and a QuantizeLinear."""

from dataclasses import replace
from typing import Any

import numpy as np
from onnx import TensorProto

from qdf.frontends.layers import as_channels_first
from qdf.frontends.linear import dequantize_linear, quantize_linear
from qdf.frontends.node import CONVERTERS, MICROSOFT, Known, Node, Tensor, Typed, converts

ONE = Known(np.ones(()))


def _real(node: Node, x: int, scale: int | None, zero: int, axis: int = 0) -> Tensor:
    """The arguments are the places of inputs."""
    inputs = [node.tensor(x), ONE if scale is None else node.tensor(scale), node.optional(zero)]
    kinds = [node.kinds[x], TensorProto.FLOAT]
    return dequantize_linear(replace(node, inputs=inputs, kinds=kinds, attributes={"axis": axis})).tensor


def _whole(node: Node, y: Tensor, scale: int, like: int = 0) -> Typed:
    """The zero point follows the scale. Without one, the result has the type of the input `like`."""
    kind = node.kinds[scale + 1 if node.has(scale + 1) else like]
    inputs = [y, node.tensor(scale), node.optional(scale + 1) or Known(np.zeros(()))]
    return quantize_linear(
        replace(node, inputs=inputs, kinds=[TensorProto.FLOAT, TensorProto.FLOAT, kind], attributes={})
    )


def _as(node: Node, op_type: str, *inputs: Tensor | None, **changes: Any) -> Tensor:
    real = replace(node, op_type=op_type, inputs=inputs, kinds=[TensorProto.FLOAT] * len(inputs), **changes)
    convert = CONVERTERS["", op_type].first_result
    return as_channels_first(real, convert) if node.attributes.get("channels_last") else convert(real)


def _bias(node: Node, index: int, *scales: int) -> Known | None:
    """It is in steps of the accumulator."""
    return (
        Known(node.constant(index) * node.constant(scales[0]) * node.constant(scales[1])) if node.has(index) else None
    )


@converts("QLinearConv", integers_too=True, domains=("", MICROSOFT))
def convolution(node: Node) -> Typed:
    return _whole(node, _as(node, "Conv", _real(node, 0, 1, 2), _real(node, 3, 4, 5), _bias(node, 8, 1, 4)), 6)


@converts("QLinearMatMul", integers_too=True)
def matrix_product(node: Node) -> Typed:
    return _whole(node, _as(node, "MatMul", _real(node, 0, 1, 2, axis=-2), _real(node, 3, 4, 5, axis=-1)), 6)


@converts("ConvInteger", integers_too=True)
def integer_convolution(node: Node) -> Typed:
    return Typed(_as(node, "Conv", _real(node, 0, None, 2), _real(node, 1, None, 3)), TensorProto.INT32)


@converts("MatMulInteger", integers_too=True)
def integer_matrix_product(node: Node) -> Typed:
    a, b = _real(node, 0, None, 2, axis=-2), _real(node, 1, None, 3, axis=-1)
    return Typed(_as(node, "MatMul", a, b), TensorProto.INT32)


@converts("QGemm", integers_too=True, domains=(MICROSOFT,))
def gemm(node: Node) -> Typed:
    """Its alpha scales the bias too."""
    a, b = _real(node, 0, 1, 2), _real(node, 3, 4, 5, axis=0 if node.attributes.get("transB") else 1)
    attributes = node.attributes | {"beta": node.attributes.get("alpha", 1.0)}
    y = _as(node, "Gemm", a, b, _bias(node, 6, 1, 4), attributes=attributes)
    return _whole(node, y, 7) if node.has(7) else Typed(y, TensorProto.FLOAT)


@converts("QLinearAdd", "QLinearMul", integers_too=True, domains=(MICROSOFT,))
def binary(node: Node) -> Typed:
    return _whole(node, _as(node, node.op_type.removeprefix("QLinear"), _real(node, 0, 1, 2), _real(node, 3, 4, 5)), 6)


@converts(
    *("QLinearSigmoid", "QLinearLeakyRelu", "QLinearSoftmax", "QLinearAveragePool", "QLinearGlobalAveragePool"),
    integers_too=True,
    domains=(MICROSOFT,),
)
def unary(node: Node) -> Typed:
    opset, attributes = node.attributes.get("opset", node.opset), {"axis": -1} | node.attributes
    y = _as(node, node.op_type.removeprefix("QLinear"), _real(node, 0, 1, 2), opset=opset, attributes=attributes)
    return _whole(node, y, 3)


@converts("QLinearConcat", integers_too=True, domains=(MICROSOFT,))
def concat(node: Node) -> Typed:
    parts = [_real(node, index, index + 1, index + 2) for index in range(2, len(node.inputs), 3)]
    return _whole(node, _as(node, "Concat", *parts), 0, like=2)
