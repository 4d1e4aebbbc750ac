"""Softmax and the normalizations. `qnn` has them on the last axis, so the axes that they span are moved there."""

from collections.abc import Callable, Sequence
from math import prod

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from xdsl.ir import SSAValue

from qdf.dialects import qnn
from qdf.frontends.node import Known, Node, Tensor, Unsupported, along, converts, shape
from qdf.frontends.reductions import read_axes

EPSILON = float(np.float32(1e-5))


def over(node: Node, x: SSAValue, axes: Sequence[int], on_rows: Callable[[SSAValue], SSAValue]) -> SSAValue:
    kept = [axis for axis in range(len(shape(x))) if axis not in axes]
    moved = node.transpose(x, [*kept, *axes])
    rows = node.reshape(moved, (*shape(moved)[: len(kept)], prod(shape(moved)[len(kept) :])))
    return node.transpose(node.reshape(on_rows(rows), shape(moved)), np.argsort([*kept, *axes]).tolist())


def normalize(node: Node, x: SSAValue, axes: Sequence[int], epsilon: float, centred: bool = True) -> SSAValue:
    def on_rows(rows: SSAValue) -> SSAValue:
        return node.emit(qnn.NormalizeOp.of([rows], rows.type, epsilon=epsilon, centred=int(centred)))

    return over(node, x, axes, on_rows)


def _axes_from(node: Node, default: int) -> range:
    rank = len(shape(node.value()))
    return range(normalize_axis_index(node.attributes.get("axis", default), rank), rank)


@converts("Softmax")
def softmax(node: Node) -> Tensor:
    axes = _axes_from(node, -1)[:1] if node.opset >= 13 else _axes_from(node, 1)
    return over(node, node.value(), axes, lambda rows: node.emit(qnn.SoftmaxOp.of([rows], rows.type)))


@converts("LayerNormalization", "RMSNormalization")
def layer_norm(node: Node) -> Tensor:
    epsilon, centred = node.attributes.get("epsilon", EPSILON), node.op_type == "LayerNormalization"
    y = node.multiply(normalize(node, node.value(), _axes_from(node, -1), epsilon, centred), node.tensor(1))
    return node.add(y, node.tensor(2)) if node.has(2) else y


@converts("InstanceNormalization", "GroupNormalization")
def group_norm(node: Node) -> Tensor:
    """Before opset 21, the gain and the shift are given for each group."""
    images, channels, *pixels = sizes = shape(node.value())
    groups = node.attributes.get("num_groups", channels)
    rows = node.reshape(node.value(), (images, groups, channels // groups * prod(pixels)))
    y = node.reshape(normalize(node, rows, [2], node.attributes.get("epsilon", EPSILON)), sizes)
    gain, shift = (along(v.repeat(channels // len(v)), 1, len(sizes)) for v in map(node.constant, (1, 2)))
    return node.affine(y, gain, shift)


@converts("BatchNormalization")
def batch_norm(node: Node) -> Tensor:
    if node.attributes.get("training_mode") or not node.attributes.get("spatial", 1) or node.outputs > 1:
        raise Unsupported("it is not in inference form")
    gain, shift, mean, variance = (along(node.constant(i), 1, len(shape(node.value()))) for i in range(1, 5))
    scale = gain / np.sqrt(variance + node.attributes.get("epsilon", EPSILON))
    return node.affine(node.value(), scale, shift - mean * scale)


def recognized(node: Node) -> SSAValue | None:
    """x / √(mean(x²) + ε) or x · (1 / √…), where x may be y - mean(y): a norm, as older opsets spell it."""
    for index in (0,) if node.op_type == "Div" else (0, 1):
        x, holder, at = node.tensor(index), node, 1 - index
        if node.op_type == "Mul":
            holder = node.maker(at, "Reciprocal", "Div")
            if holder is None or holder.op_type == "Div" and _number(holder.tensor(0)) != 1:
                continue
            at = len(holder.inputs) - 1
        if not isinstance(x, Known) and (root := holder.maker(at, "Sqrt")) and (spread := _mean_square(root, x)):
            axes, epsilon = spread
            difference = node.maker(index, "Sub")
            mean = difference and difference.maker(1, "ReduceMean")
            if difference and mean and mean.tensor(0) is difference.tensor(0) and _kept_axes(mean) == axes:
                return normalize(node, mean.value(), axes, epsilon)
            return normalize(node, x, axes, epsilon, centred=False)
    return None


def _mean_square(root: Node, x: SSAValue) -> tuple[list[int], float] | None:
    """The axes and the ε, if `root` reads mean(x²) + ε."""
    if (total := root.maker(0, "Add")) is None:
        return None
    at = int(isinstance(total.tensor(0), Known))
    mean, epsilon = total.maker(at, "ReduceMean"), _number(total.tensor(1 - at))
    if mean is None or epsilon is None or (square := mean.maker(0, "Pow", "Mul")) is None:
        return None
    squares = _number(square.tensor(1)) == 2 if square.op_type == "Pow" else square.tensor(1) is x
    same_shape = len(shape(root.value())) == len(shape(x))
    return (axes, epsilon) if squares and same_shape and square.tensor(0) is x and (axes := _kept_axes(mean)) else None


def _kept_axes(mean: Node) -> list[int]:
    return read_axes(mean) if mean.attributes.get("keepdims", 1) else []


def _number(x: Tensor) -> float | None:
    return x.exact.item() if isinstance(x, Known) and x.values.size == 1 else None
