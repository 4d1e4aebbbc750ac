"""Between tensors with a leading axis of frames, and named arrays as the `.npz` files hold them."""

from collections.abc import Mapping, Sequence

import numpy as np

from qdf.errors import QdfError
from qdf.hardware.integers import Array


def require_names(arrays: Mapping[str, Array], names: Sequence[str]) -> None:
    for name in names:
        if name not in arrays:
            raise QdfError(f'there is no array for the input "{name}"', f"found: {', '.join(arrays) or 'none'}")


def to_frames(shapes: Mapping[str, Sequence[int]], arrays: Mapping[str, Array]) -> list[Array]:
    """The model's inputs, each with a leading axis of frames."""
    require_names(arrays, list(shapes))
    frames = []
    for name, sizes in shapes.items():
        array, shape = np.atleast_1d(arrays[name]), tuple(sizes) or (1,)
        if array.shape[1:] != shape[1:] or not len(array) or len(array) % shape[0]:
            batches = "N" if shape[0] == 1 else f"N·{shape[0]}"
            expected = ", ".join(map(str, [batches, *shape[1:]]))
            raise QdfError(f'the input "{name}" has the shape {list(array.shape)}, but the model takes [{expected}]')
        if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
            raise QdfError(f'the input "{name}" holds something other than finite real numbers')
        frames.append(array.reshape(-1, *sizes))
    if len({len(array) for array in frames}) > 1:
        raise QdfError("the inputs hold different numbers of frames")
    return frames


def from_frames(name: str, kind: str, is_open: bool, batches: Sequence[Array]) -> dict[str, Array]:
    """One output's arrays. The shape of one that `is_open` depends on the data."""
    if is_open:
        return _padded(name, [as_type(frame, kind) for batch in batches for frame in batch])
    return {name: as_type(np.concatenate(batches).reshape(-1, *batches[0].shape[2:]), kind)}


def as_type(values: Array, kind: str) -> Array:
    """A real that stands for an integer may have come out a little below it."""
    with np.errstate(over="ignore"):  # what stands for infinity becomes it again
        return np.asarray(np.rint(values.astype(float)) if "int" in kind else values, kind)


def _padded(name: str, frames: Sequence[Array]) -> dict[str, Array]:
    """Frames of any shapes, end to end along the first axis and padded with zeros along the others."""
    frames = [np.atleast_1d(frame) for frame in frames]
    if len({frame.ndim for frame in frames}) > 1:
        raise QdfError(f'the output "{name}" has different ranks in different frames', "run one frame at a time")
    shapes = np.array([frame.shape for frame in frames])
    room = shapes.max(axis=0) - shapes
    padded = [np.pad(frame, [(0, 0), *((0, n) for n in left[1:])]) for frame, left in zip(frames, room, strict=True)]
    return {name: np.concatenate(padded)} | ({f"{name}.shapes": shapes} if len(frames) > 1 else {})
