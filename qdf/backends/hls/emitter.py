"""Prints a design as a dataflow function of kernels, for Vitis HLS."""

import json
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from qdf.backends.hls import testbench
from qdf.backends.hls.dataflow import Channel, Dataflow
from qdf.backends.hls.kernel import LIBRARY, SIMULATION
from qdf.backends.templates import copies
from qdf.dialects.core import GraphOp
from qdf.errors import QdfError
from qdf.options import Options

SOURCES, STAND_INS = "hls", "sim-hls"
STREAMS_FILE = f"{STAND_INS}/streams.json"
"""The layers at the ends of each stream, for the simulator's messages."""

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"), undefined=StrictUndefined, trim_blocks=True,
    keep_trailing_newline=True,
)  # fmt: skip
_TEMPLATES.filters["quoted"] = json.dumps  # a layer's name, which may hold anything, as one line of ASCII


def emit(graph: GraphOp, options: Options) -> dict[str, str | bytes]:
    """The files, by their paths in the build folder."""
    if not graph.devices:
        raise QdfError("the graph has no hardware partition", "run qdf-partition first")
    for option, asked in ("--video", options.video is not None), ("--reloadable", options.reloadable):
        if asked:
            raise QdfError(f"the HLS backend has no port for {option}", "use --backend verilog")
    name, flow = options.name, Dataflow(graph)
    facts = {"name": name, "ports": flow.ports, "tasks": flow.tasks, "channels": flow.channels}
    facts |= testbench.limits(graph)

    def render(file: str) -> str:
        return _TEMPLATES.get_template(f"{file}.j2").render(facts)

    generated = "top.cpp", "top.hpp", "layers.hpp", "constants.hpp", "testbench.cpp"
    return {
        **{f"{SOURCES}/{name}_{file}": render(file) for file in generated},
        **{f"{SOURCES}/{file}": text for file, text in copies(LIBRARY, name).items()},
        **{f"{SOURCES}/{name}_{port}.dat": text for port, text in testbench.data_files(graph).items()},
        **{f"{STAND_INS}/{file}": text for file, text in copies(SIMULATION, name).items()},
        f"{STAND_INS}/ports.inc": render("ports.inc"),
        STREAMS_FILE: json.dumps(_streams(flow), indent=1),
    }


def _streams(flow: Dataflow) -> dict[str, dict[str, str]]:
    writers = {channel.name: task for task in flow.tasks for channel in task.outputs}
    return {
        channel.name: {"from": writers[channel.name].layer, "to": task.layer, "reader": task.name}
        for task in flow.tasks
        for channel in task.inputs
        if isinstance(channel, Channel)
    }
