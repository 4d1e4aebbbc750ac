"""Gives every ring buffer its depth, and puts FIFOs where beats have to wait."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from qdf.dialects import qstream
from qdf.dialects.attributes import ValueAttr
from qdf.dialects.core import graph_of
from qdf.dialects.types import stream_of
from qdf.passes.streams import remove, splice


@dataclass(frozen=True)
class SizeBuffersPass(ModulePass):
    name = "qstream-size-buffers"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for device in graph_of(op).devices:
            remove(device, qstream.FifoOp)
            timetable, uses = qstream.timetable(device)
            for use, depth in zip(uses, timetable.depths(), strict=True):
                reader = use.operation
                if isinstance(reader, qstream.BufferingOp) and reader.engine.buffered:
                    reader.depth = ValueAttr(depth)
                elif depth and reader.operands[use.index].owner is not device.block:  # a port can wait
                    splice(use, qstream.FifoOp, stream_of(reader.operands[use.index]).lanes, depth=depth)
