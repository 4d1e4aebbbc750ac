"""`qdf run`: a model as it was imported, or a design on one of the engines."""

from collections.abc import Mapping
from pathlib import Path

from qdf.backends import cpu
from qdf.backends.folder import DESIGN, Folder
from qdf.dialects.core import graph_of
from qdf.hardware.integers import Array
from qdf.tools.simulator import Simulator


def run_model(path: Path, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Open dimensions are those of the arrays."""
    from qdf.frontends.importer import import_model, input_ports, load  # designs run without loading onnx
    from qdf.frontends.inputs import Inputs

    model, shapes = load(path), {}
    cpu.require_names(arrays, [port.name for port in input_ports(model)])
    for port in input_ports(model):
        given, dims = (1, *arrays[port.name].shape[1:]), port.type.tensor_type.shape.dim
        sizes = [dim.dim_value for dim in dims] if port.type.tensor_type.HasField("shape") else [0] * len(given)
        shapes[port.name] = tuple(size if size > 0 else (*given, *[1] * len(sizes))[a] for a, size in enumerate(sizes))
    return cpu.run(graph_of(import_model(model, Inputs(shapes))), arrays)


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
