"""Arithmetic, activations and batch norm."""

import numpy as np
from onnx import TensorProto

from qdf.dialects import qnn
from qdf.frontends.node import Known, Node, Tensor, Unsupported, along, converts, shape


@converts("Add", "Sub", "Sum")
def add(node: Node) -> Tensor:
    values, bias = [], np.zeros(())
    for index in range(len(node.inputs)):
        sign = -1.0 if node.op_type == "Sub" and index else 1.0
        if isinstance(term := node.tensor(index), Known):
            bias = bias + sign * term.exact
        else:
            values.append(node.affine(term, sign))
    total = values[0]
    for term in values[1:]:
        if shape(term) != shape(total):
            raise Unsupported("one tensor is broadcast over another")
        total = node.emit(qnn.AddOp.of([total, term], total.type))
    return node.affine(total, bias=bias)


@converts("Mul")
def multiply(node: Node) -> Tensor:
    constant = int(not isinstance(node.inputs[0], Known))
    return node.affine(node.value(1 - constant), node.constant(constant))


@converts("Div")
def divide(node: Node) -> Tensor:
    return node.affine(node.value(), 1 / node.constant(1))


@converts("Neg")
def negate(node: Node) -> Tensor:
    return node.affine(node.value(), -1.0)


@converts("BatchNormalization")
def batch_norm(node: Node) -> Tensor:
    if node.attributes.get("training_mode") or not node.attributes.get("spatial", 1):
        raise Unsupported("it is not in inference form")
    gain, shift, mean, variance = (along(node.constant(i), 1, len(shape(node.value()))) for i in range(1, 5))
    scale = gain / np.sqrt(variance + node.attributes.get("epsilon", float(np.float32(1e-5))))
    return node.affine(node.value(), scale, shift - mean * scale)


@converts("Relu")
def relu(node: Node) -> Tensor:
    return node.emit(qnn.ClampOp.of([node.value()], node.value().type, lo=0.0))


@converts("Clip")
def clip(node: Node) -> Tensor:
    lo, hi = (float(np.squeeze(node.setting(*bound))) for bound in (("min", 1, -np.inf), ("max", 2, np.inf)))
    return node.emit(qnn.ClampOp.of([node.value()], node.value().type, lo=min(lo, hi), hi=hi))


@converts("HardSigmoid")
def hard_sigmoid(node: Node) -> Tensor:
    x = node.affine(node.value(), node.attributes.get("alpha", np.float32(0.2)), node.attributes.get("beta", 0.5))
    return node.emit(qnn.ClampOp.of([x], x.type, lo=0.0, hi=1.0))


@converts("LeakyRelu", "PRelu")
def leaky_relu(node: Node) -> Tensor:
    slope = np.asarray(node.setting("alpha", 1, np.float32(0.01)), float)
    return node.emit(qnn.LeakyReluOp.of([node.value()], node.value().type, slope=slope))


@converts("Tanh")
def tanh(node: Node) -> Tensor:
    return node.emit(qnn.ApplyOp.of([node.value()], node.value().type, function="tanh"))


@converts("Sigmoid")
def sigmoid(node: Node) -> Tensor:
    """σ(x) = (tanh(x / 2) + 1) / 2."""
    half = node.affine(node.value(), 0.5)
    return node.affine(node.emit(qnn.ApplyOp.of([half], half.type, function="tanh")), 0.5, 0.5)


@converts("Identity", "Dropout", constants_too=True)
def identity(node: Node) -> Tensor:
    if node.setting("training_mode", 2):
        raise Unsupported("it is not in inference form")
    return node.tensor(0)


@converts("Cast", constants_too=True)
def cast(node: Node) -> Tensor:
    if node.attributes["to"] not in (TensorProto.FLOAT, TensorProto.DOUBLE):
        raise Unsupported("it changes values")
    x = node.tensor(0)
    return x if isinstance(x, Known) and x.scale is not None else node.value()
