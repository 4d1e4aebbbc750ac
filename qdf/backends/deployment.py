"""What takes a design from its sources to a board."""

from collections.abc import Mapping
from typing import Any

from qdf.dialects.core import GraphOp
from qdf.options import Options


def emit(
    graph: GraphOp, options: Options, report: dict[str, Any], sources: Mapping[str, str | bytes]
) -> dict[str, str | bytes]:
    """The files, by their paths in the build folder. `sources` are those that the backends wrote."""
    return {}
