"""Runs a graph on named arrays, as the `.npz` files hold them: in the ONNX layout, frames along the batch axis."""

from collections.abc import Mapping, Sequence
from math import prod

import numpy as np

from qdf.dialects.core import GraphOp
from qdf.dialects.interpreter import Step, evaluate, interpret
from qdf.dialects.types import shape_of
from qdf.errors import QdfError
from qdf.hardware.integers import Array

CHUNK_ELEMENTS = 2**18
"""Frames are run a few at a time, so that a layer's tensors stay in the cache."""


def require_names(arrays: Mapping[str, Array], names: Sequence[str]) -> None:
    for name in names:
        if name not in arrays:
            raise QdfError(f'there is no array for the input "{name}"', f"found: {', '.join(arrays) or 'none'}")


def to_frames(graph: GraphOp, arrays: Mapping[str, Array]) -> list[Array]:
    """The graph's arguments, each with a leading axis of frames."""
    require_names(arrays, graph.inputs.data)
    frames = []
    for name, argument in zip(graph.inputs.data, graph.block.args, strict=True):
        array, shape = np.atleast_1d(arrays[name]), shape_of(argument) or (1,)
        if array.shape[1:] != shape[1:] or not len(array) or len(array) % shape[0]:
            batches = "N" if shape[0] == 1 else f"N·{shape[0]}"
            expected = ", ".join(map(str, [batches, *shape[1:]]))
            raise QdfError(f'the input "{name}" has the shape {list(array.shape)}, but the model takes [{expected}]')
        if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
            raise QdfError(f'the input "{name}" holds something other than finite real numbers')
        frames.append(array.reshape(-1, *shape_of(argument)))
    if len({len(array) for array in frames}) > 1:
        raise QdfError("the inputs hold different numbers of frames")
    return frames


def run(graph: GraphOp, arrays: Mapping[str, Array], step: Step = evaluate) -> dict[str, Array]:
    """With a `step` of the caller's, all frames go through together."""
    frames = to_frames(graph, arrays)
    largest = max((prod(shape_of(result)) for op in graph.walk() for result in op.results), default=1)
    count = len(frames[0])
    chunk = max(CHUNK_ELEMENTS // largest, 1) if step is evaluate else count
    chunks = [interpret(graph, [x[i : i + chunk].astype(float) for x in frames], step) for i in range(0, count, chunk)]
    outputs = zip(graph.outputs.data, graph.output_types.data, zip(*chunks, strict=True), strict=True)
    return {name: np.concatenate(parts).reshape(-1, *parts[0].shape[2:]).astype(kind) for name, kind, parts in outputs}
