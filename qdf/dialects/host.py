"""The op that stands for any ONNX node that qdf has no converter for."""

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


@irdl_op_definition
class HostOp(Op):
    """Runs `model`, the bytes of an ONNX model of one node, in onnxruntime."""

    name = "qnn.host"
    inputs = var_operand_def(RealType)
    outputs = var_result_def(RealType)
    op_type = prop_def(TEXT)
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
        return [np.stack(result).astype(float) for result in zip(*results, strict=True)]


def run_onnx(model: bytes, inputs: Sequence[Array], what: str) -> list[Array]:
    try:
        session = _session(model)
        feeds = {}
        for port, values in zip(session.get_inputs(), inputs, strict=True):
            kind = port.type.removeprefix("tensor(").removesuffix(")")
            feeds[port.name] = np.asarray(values, "float32" if kind == "float" else kind)
        return session.run(None, feeds)
    except Exception as problem:  # onnxruntime's exceptions have no common base
        raise QdfError(f"onnxruntime cannot run {what}: {problem}") from problem


@lru_cache(maxsize=32)
def _session(model: bytes) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1  # a pool of threads for each node would cost more than it saves
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
