"""The accelerator's AXI-Stream ports, numbered across all partitions."""

from dataclasses import dataclass

from xdsl.ir import SSAValue

from qdf.dialects.core import GraphOp
from qdf.dialects.types import stream_of
from qdf.hardware.integers import ceil_div
from qdf.hardware.stream import Stream


@dataclass(frozen=True)
class Port:
    name: str
    partition: int
    is_input: bool
    inside: SSAValue
    """The stream in the partition."""
    outside: SSAValue
    """The host's tensor."""

    @property
    def stream(self) -> Stream:
        return stream_of(self.inside)

    @property
    def bytes(self) -> int:
        return ceil_div(self.stream.width, 8)


def ports_of(graph: GraphOp) -> list[Port]:
    inputs: list[Port] = []
    outputs: list[Port] = []
    for partition, device in enumerate(graph.devices):
        for ends in zip(device.block.args, device.inputs, strict=True):
            inputs.append(Port(f"s_axis_{len(inputs)}", partition, True, *ends))
        for ends in zip(device.returned, device.outputs, strict=True):
            outputs.append(Port(f"m_axis_{len(outputs)}", partition, False, *ends))
    return inputs + outputs
