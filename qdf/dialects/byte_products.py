"""Large convolutions of bytes, in onnxruntime's integer kernels, which are several times faster than BLAS."""

from typing import Any

import numpy as np

from qdf.dialects.attributes import Constant
from qdf.hardware.integers import Array, Range
from qdf.hardware.window import Window
from qdf.runtime.onnx_nodes import new_session
from qdf.runtime.windows import weigh_windows

LEAST_MACS = 2**22
"""In a frame. A smaller layer does not repay loading onnxruntime."""
BYTE = Range.of_word(8, signed=True)


def fit(values: Range, weights: Constant) -> bool:
    """Whether the operands fit bytes, and any sum of such products 32 bits."""
    return values.hi - values.lo <= 255 and BYTE.covers(weights.range) and weights.array[0].size < 2**15


def convolve(images: Array, values: Range, window: Window, weights: Constant, fill: int, kind: Any) -> Array:
    """The images count from `values.lo`, so that they are unsigned."""
    # Without VNNI, x86 adds two products with signed weights in 16 bits, and saturates. Unsigned weights are slower.
    signed = 2 * (values.hi - values.lo) * weights.range.magnitude < 2**15
    session = weights.derived(("session", signed), lambda: _session(weights.array, signed))

    def multiply(patches: Array, sums: Array) -> None:
        sums[...] = session.run(None, {"x": patches.reshape(-1, weights.array[0].size)})[0].reshape(sums.shape)

    unsigned = images.astype(np.uint8) - np.uint8(values.lo % 256)
    sums = weigh_windows(unsigned, window, fill - values.lo, len(weights.array), kind, multiply)
    if values.lo:  # the sums may have wrapped around in their word, and this wraps them back
        sums += (values.lo * np.add(*weights.row_sums)).astype(kind)
    return sums


def _session(weights: Array, signed: bool) -> Any:
    from onnx import TensorProto, helper, numpy_helper

    matrix, zero = weights.reshape(len(weights), -1).T, np.int8(0) if signed else np.uint8(128)
    stored = [
        numpy_helper.from_array(matrix.astype(zero.dtype) + zero, "w"),
        numpy_helper.from_array(np.array(zero), "z"),
    ]
    x, y = (helper.make_tensor_value_info(*port, None) for port in (("x", TensorProto.UINT8), ("y", TensorProto.INT32)))
    graph = helper.make_graph(
        [helper.make_node("MatMulInteger", ["x", "w", "", "z"], ["y"])], "bytes", [x], [y], stored
    )
    return new_session(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8).SerializeToString()
    )
