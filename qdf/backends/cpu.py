"""Runs a graph on named arrays, as the `.npz` files hold them: in the ONNX layout, frames along the batch axis."""

from collections.abc import Mapping
from math import prod

from qdf.dialects.core import GraphOp
from qdf.dialects.host import OPEN
from qdf.dialects.interpreter import Step, evaluate, interpret
from qdf.dialects.types import shape_of
from qdf.hardware.integers import Array
from qdf.hardware.window import Shape
from qdf.runtime import frames

CHUNK_ELEMENTS = 2**20
"""Frames are run a few at a time, enough to keep BLAS busy on small layers, in little memory."""


def input_shapes(graph: GraphOp) -> dict[str, Shape]:
    return dict(zip(graph.inputs.data, map(shape_of, graph.block.args), strict=True))


def to_frames(graph: GraphOp, arrays: Mapping[str, Array]) -> list[Array]:
    return frames.to_frames(input_shapes(graph), arrays)


def run(graph: GraphOp, arrays: Mapping[str, Array], step: Step = evaluate) -> dict[str, Array]:
    """With a `step` of the caller's, all frames go through together."""
    inputs = to_frames(graph, arrays)
    largest = max([1, *(prod(shape_of(result)) for op in graph.walk() for result in op.results)])
    count = len(inputs[0])
    chunk = max(CHUNK_ELEMENTS // largest, 1) if step is evaluate else count
    chunks = [interpret(graph, [x[i : i + chunk].astype(float) for x in inputs], step) for i in range(0, count, chunk)]
    outputs: dict[str, Array] = {}
    for name, kind, value, *parts in zip(
        graph.outputs.data, graph.output_types.data, graph.returned, *chunks, strict=True
    ):
        outputs |= frames.from_frames(name, kind, shape_of(value) == OPEN, parts)
    return outputs
