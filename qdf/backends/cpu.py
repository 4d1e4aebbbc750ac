"""Runs a graph on named arrays, as the `.npz` files hold them: in the ONNX layout, frames along the batch axis."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from math import prod
from os import cpu_count

from threadpoolctl import threadpool_limits

from qdf.dialects.core import GraphOp
from qdf.dialects.host import OPEN
from qdf.dialects.interpreter import Step, evaluate, interpret
from qdf.dialects.types import shape_of
from qdf.hardware.integers import Array
from qdf.hardware.window import Shape
from qdf.runtime import frames

BATCH_ELEMENTS = 2**22
"""Frames are run a few at a time, enough to keep BLAS busy on small layers, in little memory."""
MOST_THREADS = 8
"""Each runs batches of its own. More would wait for the interpreter's lock, and only take memory."""


def input_shapes(graph: GraphOp) -> dict[str, Shape]:
    return dict(zip(graph.inputs.data, map(shape_of, graph.block.args), strict=True))


def to_frames(graph: GraphOp, arrays: Mapping[str, Array]) -> list[Array]:
    return frames.to_frames(input_shapes(graph), arrays)


def run(graph: GraphOp, arrays: Mapping[str, Array], step: Step = evaluate) -> dict[str, Array]:
    """With a `step` of the caller's, all frames go through together."""
    inputs, run_batch = to_frames(graph, arrays), partial(interpret, graph, step=step)
    are_open = (shape_of(value) == OPEN for value in graph.returned)
    outputs = list(map(frames.Output, graph.outputs.data, graph.output_types.data, are_open))
    largest = max([1, *(prod(shape_of(result)) for op in graph.walk() for result in op.results)])
    size = max(BATCH_ELEMENTS // largest, 1)
    if step is not evaluate or size >= len(inputs[0]):
        return frames.run_in_batches(run_batch, inputs, outputs, len(inputs[0]))
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(min(cpu_count() or 1, MOST_THREADS)) as pool:
        return frames.run_in_batches(run_batch, inputs, outputs, size, pool.map)
