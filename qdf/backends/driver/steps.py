"""A host op as a call of the runtime."""

from typing import Any

from qdf.dialects.host import Portable
from qdf.runtime.program import FUNCTIONS


def call_of(op: Any) -> tuple[str, dict[str, Any]]:
    """The function's name and its keywords. An op that the runtime lacks, such as a plug-in's, keeps its own name."""
    bound = op.bound() if isinstance(op, Portable) else None
    if bound is None or bound.func not in FUNCTIONS.values():
        return op.name, {}
    return bound.func.__name__, bound.keywords
