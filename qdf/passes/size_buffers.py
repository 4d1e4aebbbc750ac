"""Gives every ring buffer its depth, and puts FIFOs where beats have to wait."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from qdf.dialects import qstream
from qdf.dialects.attributes import ValueAttr
from qdf.dialects.core import graph_of
from qdf.dialects.types import stream_of
from qdf.hardware.timing import camera_backlog
from qdf.passes.streams import remove, splice


@dataclass(frozen=True)
class SizeBuffersPass(ModulePass):
    name = "qstream-size-buffers"

    video: int | float | None = None
    """For inputs from a camera, which cannot wait: the share of the period in which a frame's rows arrive."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for device in graph_of(op).devices:
            remove(device, qstream.FifoOp)
            timetable, uses = qstream.timetable(device)
            for use, depth in zip(uses, timetable.depths(), strict=True):
                reader, value = use.operation, use.operation.operands[use.index]
                if isinstance(reader, qstream.BufferingOp) and reader.engine.buffered:
                    reader.depth, depth = ValueAttr(depth), 0
                if value.owner is device.block:  # any other port can wait
                    depth = 0 if self.video is None else depth + camera_backlog(stream_of(value), self.video)
                if depth:
                    splice(use, qstream.FifoOp, depth=depth)
