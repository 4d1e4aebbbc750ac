"""`qdf run`: a model as it was imported, or a design on one of the engines."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qdf.backends import cpu
from qdf.backends.folder import DESIGN, Folder
from qdf.dialects.core import GraphOp, graph_of
from qdf.errors import QdfError
from qdf.hardware.integers import Array
from qdf.runtime.frames import require_names
from qdf.tools.hls_simulator import HlsSimulator
from qdf.tools.simulator import Simulator

if TYPE_CHECKING:
    from onnx import ModelProto

    from qdf.frontends.tail import Cut


def run_model(path: Path, arrays: Mapping[str, Array], cut: "Cut | None" = None) -> dict[str, Array]:
    from qdf.frontends.importer import load  # designs run without loading onnx

    return cpu.run(import_for(load(path), arrays, cut), arrays)


def import_for(model: "ModelProto", arrays: Mapping[str, Array], cut: "Cut | None" = None) -> GraphOp:
    """Open dimensions are those of the arrays."""
    from qdf.frontends.importer import import_model, input_ports
    from qdf.frontends.inputs import Inputs

    shapes = {}
    require_names(arrays, [port.name for port in input_ports(model)])
    for port in input_ports(model):
        given, kind = arrays[port.name].shape, port.type.tensor_type
        sizes = [dim.dim_value for dim in kind.shape.dim] if kind.HasField("shape") else [0] * len(given)
        if any(size < 1 for size in sizes[1:]) and (len(given) != len(sizes) or 0 in given):
            raise QdfError(f'the input "{port.name}" has the shape {list(given)}, but needs {len(sizes)} sizes above 0')
        shapes[port.name] = tuple(size if size > 0 else given[axis] if axis else 1 for axis, size in enumerate(sizes))
    return graph_of(import_model(model, Inputs(shapes), cut))


def run_on_cpu(path: Path, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return cpu.run(graph_of(Folder.open(path).module(DESIGN)), arrays)


def run_in_rtl(
    path: Path, arrays: Mapping[str, Array], measure: bool, structural: bool
) -> tuple[dict[str, Array], dict[str, int]]:
    """The outputs, and the cycle counts, of which the rate is steady only with `measure`."""
    folder = Folder.open(path)
    design = graph_of(folder.module(DESIGN))
    simulator = Simulator(folder, design, "measure" if measure else "plain", structural)
    return cpu.run(design, arrays, simulator), simulator.stats


def run_in_hls(path: Path, arrays: Mapping[str, Array], structural: bool) -> tuple[dict[str, Array], dict[str, Any]]:
    """The outputs, and how far each stream filled."""
    folder = Folder.open(path)
    design = graph_of(folder.module(DESIGN))
    simulator = HlsSimulator(folder, design, structural=structural)
    return cpu.run(design, arrays, simulator), simulator.stats
