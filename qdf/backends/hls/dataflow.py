"""A design as tasks and the channels between them, with the channels' depths."""

import re
from dataclasses import dataclass, field

from xdsl.ir import SSAValue

from qdf.backends.hls.engines import kernels
from qdf.backends.hls.kernel import Beat, Kernel, template
from qdf.backends.hls.table import Table
from qdf.dialects.core import GraphOp
from qdf.dialects.op import layer_of
from qdf.dialects.ports import Port, ports_of
from qdf.dialects.qstream import FifoOp, engine_ops
from qdf.errors import QdfError

WIDEST_STREAM = 4096
LEAST_DEPTH = 16
TASK_LATENCY = 16
"""The cycles that a task may take beyond its Verilog twin's latency. Vitis HLS chooses the real figure."""


@dataclass
class Channel:
    name: str
    beat: Beat
    depth: int
    upstream: frozenset[str]
    """The tasks that its beats have passed."""


@dataclass
class Task:
    name: str
    layer: str
    kernel: Kernel
    inputs: list[Channel | Port]
    outputs: list[Channel | Port]
    types: dict[str, str] = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for alias, value in self.kernel.types.items():
            if isinstance(value, str):
                self.types[alias] = value
            elif isinstance(value, Table):
                self.types[alias] = self._named(value, alias)
            else:
                self.types[alias] = template("List", [self._named(t, f"{alias}{i}") for i, t in enumerate(value)])

    @property
    def too_wide(self) -> int:
        """The bits of its beats if Vitis HLS cannot synthesize so many, and otherwise 0. They still run in C."""
        widths = (out.beat.lanes * out.beat.range.bits for out in self.outputs if isinstance(out, Channel))
        return next((width for width in widths if width > WIDEST_STREAM), 0)

    def _named(self, table: Table, alias: str) -> str:
        self.tables[name := f"{self.name}_{alias.lower()}"] = table
        return f"tables::{name}"


class Dataflow:
    """Writers come before their readers."""

    def __init__(self, graph: GraphOp) -> None:
        self.ports = ports_of(graph)
        self.tasks: list[Task] = []
        self.channels: list[Channel] = []
        streams: dict[SSAValue, Channel] = {}
        for port in (port for port in self.ports if port.is_input):
            (streams[port.inside],) = self._add(port.name, _port_kernel(port), [port], [Beat.of(port.stream)])
        for op in (op for device in graph.devices for op in engine_ops(device)):
            channels = [streams[operand] for operand in op.operands]
            if isinstance(op, FifoOp):
                channels[0].depth += op.depth.data
            _allow_for_latency(channels)
            for kernel, beat in kernels(op):
                channels = self._add(layer_of(op), kernel, [*channels], [beat] * len(op.results))
            streams.update(zip(op.results, channels, strict=True))
        for port in (port for port in self.ports if not port.is_input):
            self._add(port.name, _port_kernel(port), [streams[port.inside]], [])
            self.tasks[-1].outputs.append(port)

    def _add(self, layer: str, kernel: Kernel, inputs: list[Channel | Port], beats: list[Beat]) -> list[Channel]:
        name = "_".join([f"{kernel.function}{len(self.tasks)}", *re.findall("[A-Za-z0-9]+", layer[-48:])])
        upstream = frozenset([name]).union(*(source.upstream for source in inputs if isinstance(source, Channel)))
        outputs = [Channel(f"{name}_out{index}", beat, LEAST_DEPTH, upstream) for index, beat in enumerate(beats)]
        self.tasks.append(Task(name, layer, kernel, inputs, [*outputs]))
        self.channels += outputs
        return outputs


def _allow_for_latency(joined: list[Channel]) -> None:
    """Where channels join, each takes up to a beat a cycle while the others' beats pass the tasks that it bypasses."""
    upstream = frozenset[str]().union(*(channel.upstream for channel in joined))
    for channel in joined:
        channel.depth += TASK_LATENCY * len(upstream - channel.upstream)


def _port_kernel(port: Port) -> Kernel:
    stream, width = port.stream, 8 * port.bytes
    if width > WIDEST_STREAM:
        raise QdfError(
            f"the port {port.name} has {width} bits, and Vitis HLS allows {WIDEST_STREAM}",
            "lower --fps, or use --backend verilog",
        )
    sizes = {"WIDTH": width, "BITS": stream.range.bits, "SIGNED": stream.range.signed, "BEATS": stream.beats}
    return Kernel("ports", "receive" if port.is_input else "send", sizes)
