"""The op that stands for ONNX nodes that qdf does not convert."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from xdsl.irdl import irdl_op_definition, prop_def, traits_def, var_operand_def, var_result_def
from xdsl.traits import Pure

from qdf.dialects.attributes import INTEGER, TEXT, ValueAttr, integers
from qdf.dialects.op import Op, layer_of
from qdf.dialects.types import RealType
from qdf.errors import QdfError
from qdf.hardware.integers import Array

OPEN = (0,)
"""The shape of a result whose shape depends on the data. Only the graph returns such a value."""


@irdl_op_definition
class HostOp(Op):
    """Runs `model`, the bytes of an ONNX model, in onnxruntime. `op_type` is that of its first node."""

    name = "qnn.host"
    inputs = var_operand_def(RealType)
    outputs = var_result_def(RealType)
    op_type = prop_def(TEXT)
    reason = prop_def(TEXT, default_value=ValueAttr("the device has no kernel for it"))
    products = prop_def(INTEGER, default_value=ValueAttr(0))
    model = prop_def(integers(1))
    traits = traits_def(Pure())

    @property
    def macs(self) -> int:
        return self.products.data

    def evaluate(self, *operands: Array) -> list[Array]:
        what = f"{layer_of(self)} ({self.op_type.data})"
        frames = zip(*operands, strict=True) if operands else [()]
        results = [run_onnx(self.model.array.tobytes(), frame, what) for frame in frames]
        return list(map(_stacked, zip(*results, strict=True)))


def _stacked(frames: Sequence[Array]) -> Array:
    """Frames of unequal shapes are held as a vector of objects."""
    if len({frame.shape for frame in frames}) == 1:
        return np.stack(frames).astype(float)
    return np.fromiter(frames, object)


def as_type(values: Array, kind: str) -> Array:
    """A real that stands for an integer may have come out a little below it."""
    with np.errstate(over="ignore"):  # what stands for infinity becomes it again
        return np.asarray(np.rint(values.astype(float)) if "int" in kind else values, kind)


def run_onnx(model: bytes, inputs: Sequence[Array], what: str) -> list[Array]:
    try:
        session = open_session(model)
        feeds = {}
        for port, values in zip(session.get_inputs(), inputs, strict=True):
            kind = port.type.removeprefix("tensor(").removesuffix(")")
            feeds[port.name] = as_type(values, "float32" if kind == "float" else kind)
        return session.run(None, feeds)
    except Exception as problem:  # onnxruntime's exceptions have no common base
        raise QdfError(f"onnxruntime cannot run {what}: {problem}") from problem


@lru_cache(maxsize=32)
def open_session(model: bytes) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1  # a pool of threads for each node would cost more than it saves
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
