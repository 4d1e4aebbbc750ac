"""A host op as a call of the runtime."""

from functools import partial
from typing import Any

from qdf.dialects.core import Broadcast, Reshape, Take, Transpose
from qdf.dialects.host import Portable
from qdf.dialects.types import shape_of
from qdf.runtime import ops
from qdf.runtime.program import FUNCTIONS


def call_of(op: Any) -> tuple[str, dict[str, Any]]:
    """The function's name and its keywords. An op that the runtime lacks, such as a plug-in's, keeps its own name."""
    bound = _bound(op)
    if bound is None or bound.func not in FUNCTIONS.values():
        return op.name, {}
    return bound.func.__name__, bound.keywords


def _bound(op: Any) -> partial[Any] | None:
    match op:
        case Portable():
            return op.bound()
        case Reshape():
            return partial(ops.reshape, shape=shape_of(op.result))
        case Transpose():
            return partial(ops.transpose, order=op.order.data)
        case Broadcast():
            return partial(ops.broadcast, shape=shape_of(op.result))
        case Take():
            return partial(ops.take, indices=op.indices.array, axis=op.axis.data)
    return None
