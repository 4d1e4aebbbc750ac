"""Ends each output in a quantizer, so that the device computes the last scale, softmax or curve in fixed point."""

from dataclasses import dataclass
from math import ceil, log2

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from qdf.dialects import qnn
from qdf.dialects.core import MoveOp, graph_of
from qdf.dialects.functions import HUGE
from qdf.dialects.op import layer_location
from qdf.dialects.types import integer, shape_of
from qdf.errors import QdfError
from qdf.hardware.integers import Range
from qdf.passes.streamline.demand import magnitude


@dataclass(frozen=True)
class KeepTailPass(ModulePass):
    """The step is the smallest power of two with which `bits` hold the output's bound. Indices are integers already."""

    name = "qnn-keep-tail"

    bits: int = 16

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        graph = graph_of(op)
        for index, (name, value) in enumerate(zip(graph.outputs.data, graph.returned, strict=True)):
            source = value.owner
            while isinstance(source, MoveOp):
                source = source.source.owner
            if isinstance(source, qnn.TopOp) and source.indices.data:
                continue
            if not (bound := magnitude(value)) < HUGE:
                raise QdfError(f'the output "{name}" has no bound, so the device cannot give it', "leave out --tail")
            step = 2.0 ** (ceil(log2(bound or 1)) - self.bits + 1)
            scaled = qnn.AffineOp.of([value], value.type, scale=1 / step, bias=0.0)
            steps = qnn.QuantizeOp.of([scaled.result], integer(shape_of(value), Range.of_word(self.bits, signed=True)))
            real = qnn.DequantizeOp.of([steps.result], value.type, scales=[step])
            for new in scaled, steps, real:
                new.location = layer_location(f"{name} in fixed point")
            Rewriter.insert_op([scaled, steps, real], InsertPoint.before(graph.terminator))
            graph.terminator.operands[index] = real.result
