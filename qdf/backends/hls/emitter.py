"""Prints a design as a dataflow function of kernels, for Vitis HLS."""

from qdf.dialects.core import GraphOp
from qdf.errors import QdfError
from qdf.options import Options


def emit(graph: GraphOp, options: Options) -> dict[str, str | bytes]:
    """The files, by their paths in the build folder."""
    raise QdfError("the HLS backend has no kernels yet", "use --backend verilog")
