"""Ops that read shapes or move elements."""

from functools import partial
from math import prod

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from qdf.dialects import qnn
from qdf.dialects.core import TakeOp, take
from qdf.frontends.node import Known, Node, Tensor, Unsupported, along, converts, shape
from qdf.hardware.window import PADDING


@converts("Shape", constants_too=True)
def shape_of_tensor(node: Node) -> Tensor:
    return Known(np.array(shape(node.tensor(0))[node.attributes.get("start") : node.attributes.get("end")], np.int64))


@converts("Size")
def size_of_tensor(node: Node) -> Tensor:
    return Known(np.array(prod(shape(node.value())), np.int64))


@converts("Reshape", "Flatten", "Squeeze", "Unsqueeze", constants_too=True)
def reshape(node: Node) -> Tensor:
    x = node.tensor(0)
    blank = np.broadcast_to(0, shape(x))  # NumPy works out the new shape, on an array that takes no memory
    if node.op_type == "Reshape":
        copies = not node.attributes.get("allowzero")
        sizes = [blank.shape[axis] if size == 0 and copies else size for axis, size in enumerate(node.setting("", 1))]
        blank = blank.reshape(sizes)
    elif node.op_type == "Flatten":
        blank = blank.reshape(prod(blank.shape[: node.attributes.get("axis", 1)]), -1)
    else:
        axes = node.setting("axes", 1)
        axes = None if axes is None else tuple(np.ravel(axes))
        blank = np.squeeze(blank, axes) if node.op_type == "Squeeze" else np.expand_dims(blank, axes or ())
    return x.moved(lambda array: array.reshape(blank.shape)) if isinstance(x, Known) else node.reshape(x, blank.shape)


@converts("Transpose", constants_too=True)
def transpose(node: Node) -> Tensor:
    x = node.tensor(0)
    order = node.attributes.get("perm", range(len(shape(x)))[::-1])
    return x.moved(lambda array: array.transpose(order)) if isinstance(x, Known) else node.transpose(x, order)


@converts("Slice", constants_too=True)
def slice_(node: Node) -> Tensor:
    x, starts, ends = node.tensor(0), node.setting("starts", 1), node.setting("ends", 2)
    axes, steps = node.setting("axes", 3, range(len(starts))), node.setting("steps", 4, [1] * len(starts))
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        size = shape(x)[axis]
        indices = np.array(range(size)[max(start, -size) : end : step])
        if not len(indices):
            raise Unsupported("the slice is empty")
        if isinstance(x, Known):
            x = x.moved(partial(np.take, indices=indices, axis=axis))
        else:
            x = node.emit(TakeOp.to(x, axis % len(shape(x)), indices))
    return x


@converts("Pad")
def pad(node: Node) -> Tensor:
    x, amounts, mode = node.value(), node.setting("pads", 1), node.attributes.get("mode", "constant")
    fill, rank = float(np.squeeze(node.setting("value", 2, 0))), len(shape(x))
    axes = node.setting("axes", 3, range(rank))
    if mode not in ("constant", "reflect", "edge", "wrap"):
        raise ValueError(f"{mode} is not a mode")
    if not np.isfinite(fill):
        raise Unsupported("its fill is not finite")
    for axis, before, after in zip(axes, amounts[: len(axes)], amounts[len(axes) :], strict=True):
        if before or after:
            kept = np.arange(max(-before, 0), shape(x)[axis] + min(after, 0))
            if not len(kept):
                raise Unsupported("it crops everything")
            options = {"constant_values": PADDING} if mode == "constant" else {}
            indices = np.pad(kept, (max(before, 0), max(after, 0)), mode, **options)  # type: ignore
            x = node.emit(TakeOp.to(x, axis % rank, indices))
            x = node.affine(x, bias=along(fill * (indices == PADDING), axis, rank))
    return x


@converts("Concat")
def concat(node: Node) -> Tensor:
    """The sum of the parts, each padded with zeros to the whole."""
    parts = [node.tensor(index) for index in range(len(node.inputs))]
    axis = normalize_axis_index(node.attributes["axis"], len(shape(parts[0])))
    ends = np.cumsum([shape(part)[axis] for part in parts])
    total, bias = None, np.zeros(())
    for part, end in zip(parts, ends, strict=True):
        size = shape(part)[axis]
        indices = np.pad(np.arange(size), (end - size, ends[-1] - end), constant_values=PADDING)
        if isinstance(part, Known):
            bias = bias + take(part.exact, indices, axis)
        else:
            padded = node.emit(TakeOp.to(part, axis, indices))
            total = padded if total is None else node.emit(qnn.AddOp.of([total, padded], padded.type))
    assert total is not None
    return node.affine(total, bias=bias)
