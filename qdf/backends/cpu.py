"""Runs a graph on named arrays, as the `.npz` files hold them: in the ONNX layout, frames along the batch axis."""

from collections.abc import Mapping, Sequence
from math import prod

import numpy as np

from qdf.dialects.core import GraphOp
from qdf.dialects.host import OPEN, as_type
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
    largest = max([1, *(prod(shape_of(result)) for op in graph.walk() for result in op.results)])
    count = len(frames[0])
    chunk = max(CHUNK_ELEMENTS // largest, 1) if step is evaluate else count
    chunks = [interpret(graph, [x[i : i + chunk].astype(float) for x in frames], step) for i in range(0, count, chunk)]
    outputs: dict[str, Array] = {}
    for name, kind, value, *parts in zip(
        graph.outputs.data, graph.output_types.data, graph.returned, *chunks, strict=True
    ):
        if shape_of(value) == OPEN:
            outputs |= _padded(name, [as_type(frame, kind) for part in parts for frame in part])
        else:
            outputs[name] = as_type(np.concatenate(parts).reshape(-1, *parts[0].shape[2:]), kind)
    return outputs


def _padded(name: str, frames: Sequence[Array]) -> dict[str, Array]:
    """Frames of any shapes, end to end along the first axis and padded with zeros along the others."""
    frames = [np.atleast_1d(frame) for frame in frames]
    if len({frame.ndim for frame in frames}) > 1:
        raise QdfError(f'the output "{name}" has different ranks in different frames', "run one frame at a time")
    shapes = np.array([frame.shape for frame in frames])
    room = shapes.max(axis=0) - shapes
    padded = [np.pad(frame, [(0, 0), *((0, n) for n in left[1:])]) for frame, left in zip(frames, room, strict=True)]
    return {name: np.concatenate(padded)} | ({f"{name}.shapes": shapes} if len(frames) > 1 else {})
