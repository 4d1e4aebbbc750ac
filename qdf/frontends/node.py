"""An ONNX node as its converter sees it, and the table of converters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from xdsl.ir import Block, SSAValue

from qdf.dialects import qnn
from qdf.dialects.core import ReshapeOp, TensorOp, TransposeOp
from qdf.dialects.op import layer_location
from qdf.dialects.types import integer, real, shape_of
from qdf.hardware.integers import Array, Range
from qdf.hardware.window import Shape


class Unsupported(Exception):
    """A converter does not handle this variant of its op, which then runs on the host."""


@dataclass(frozen=True)
class Known:
    """A tensor that is known while compiling. A quantized one stays integers and a scale."""

    values: Array
    scale: Array | None = None

    @property
    def exact(self) -> Array:
        return self.values.astype(float) * (1 if self.scale is None else self.scale)

    @property
    def as_onnx(self) -> Array:
        return self.values if self.scale is None else self.exact.astype(np.float32)

    def moved(self, move: Callable[[Array], Array]) -> "Known":
        if self.scale is None:
            return Known(move(self.values))
        return Known(move(self.values), move(np.broadcast_to(self.scale, self.values.shape)))


Tensor = SSAValue | Known


def shape(tensor: Tensor) -> Shape:
    return tensor.values.shape if isinstance(tensor, Known) else shape_of(tensor)


@dataclass
class Node:
    name: str
    op_type: str
    inputs: Sequence[Tensor | None]
    attributes: dict[str, Any]
    block: Block

    def tensor(self, index: int) -> Tensor:
        if index >= len(self.inputs) or (tensor := self.inputs[index]) is None:
            raise ValueError(f"input {index} is missing")
        return tensor

    def value(self, index: int = 0) -> SSAValue:
        if isinstance(tensor := self.tensor(index), Known):
            raise Unsupported(f"input {index} is a constant")
        return tensor

    def known(self, index: int) -> Known:
        if not isinstance(tensor := self.tensor(index), Known):
            raise Unsupported(f"input {index} is not a constant")
        if np.isnan(tensor.values).any():
            raise ValueError(f"input {index} is not finite")
        return tensor

    def has(self, index: int) -> bool:
        return index < len(self.inputs) and self.inputs[index] is not None

    def constant(self, index: int, default: float | None = None) -> Array:
        return self.known(index).exact if default is None or self.has(index) else np.array(default, float)

    def setting(self, name: str, index: int, default: Any = None) -> Any:
        """What older opsets give as an attribute and newer ones as an input."""
        return self.known(index).as_onnx.tolist() if self.has(index) else self.attributes.get(name, default)

    def emit(self, op: TensorOp) -> SSAValue:
        op.location = layer_location(self.name)
        op.verify_()
        self.block.add_op(op)
        return op.result

    def affine(self, x: SSAValue, scale: Any = 1.0, bias: Any = 0.0) -> SSAValue:
        scale, bias = np.asarray(scale, float), np.asarray(bias, float)
        if not (qnn.broadcasts(scale.shape, shape_of(x)) and qnn.broadcasts(bias.shape, shape_of(x))):
            raise Unsupported("a constant is larger than the tensor")
        if np.isnan(scale).any() or np.isnan(bias).any():
            raise ValueError("a scale or a bias is not finite")
        if np.isinf(scale).any() or np.isinf(bias).any():
            raise Unsupported("a scale or a bias is infinite")
        if (scale == 1).all() and not bias.any():
            return x
        return self.emit(qnn.AffineOp.of([x], x.type, scale=scale, bias=bias))

    def quantize(self, x: SSAValue, values: Range, **properties: Any) -> SSAValue:
        return self.emit(qnn.QuantizeOp.of([x], integer(shape_of(x), values), **properties))

    def dequantize(self, x: SSAValue, scale: Any = 1.0, bias: Any = 0.0) -> SSAValue:
        scales, bias = np.asarray(scale, float)[None], np.asarray(bias, float)
        return self.emit(qnn.DequantizeOp.of([x], real(shape_of(x)), scales=scales, bias=bias))

    def reshape(self, x: SSAValue, to: Sequence[int]) -> SSAValue:
        return x if tuple(to) == shape_of(x) else self.emit(ReshapeOp.to(x, tuple(to)))

    def transpose(self, x: SSAValue, order: Sequence[int]) -> SSAValue:
        return x if list(order) == list(range(len(shape_of(x)))) else self.emit(TransposeOp.to(x, tuple(order)))


def along(values: Array, axis: int, rank: int) -> Array:
    """A vector, shaped to broadcast along one axis."""
    return values.reshape(-1, *[1] * (rank - 1 - axis % rank))


Converter = Callable[[Node], Tensor]
CONVERTERS: dict[str, Converter] = {}
"""By op type. These see nodes with at least one input that is not a constant."""
SEES_CONSTANTS: set[str] = set()
"""The standard ops whose converters also take constants alone, which are otherwise folded as ONNX would."""


def converts(*op_types: str, constants_too: bool = False) -> Callable[[Converter], Converter]:
    def register(converter: Converter) -> Converter:
        CONVERTERS.update(dict.fromkeys(op_types, converter))
        SEES_CONSTANTS.update(op_types if constants_too else ())
        return converter

    return register
