"""Makes room in the ranges for any weights of the same type, so that a retrained model gives the same hardware."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from qdf.dialects import qint
from qdf.dialects.core import TensorOp, graph_of
from qdf.dialects.op import users
from qdf.dialects.types import IntType, range_of
from qdf.hardware.integers import Range


@dataclass(frozen=True)
class WidenRangesPass(ModulePass):
    name = "qint-widen-ranges"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        steps = [step for step in graph_of(op).steps if isinstance(step, TensorOp)]
        sums = {step for step in steps if isinstance(step, qint.ScaleOp) and _only_adds(step)}
        for step in steps:
            if isinstance(kind := step.result.type, IntType):
                if isinstance(step, qint.ConvOp):
                    values = _for_any_weights(step)
                else:
                    values = (
                        step.unit().unclamped
                        if isinstance(step, qint.ScaleOp) and step in sums
                        else step.proven_range()
                    )
                values = values.including(range_of(step.result).lo).including(range_of(step.result).hi)
                Rewriter.replace_value_with_new_type(step.result, kind.with_range(values))


def _only_adds(op: qint.ScaleOp) -> bool:
    """Whether its range is no clamp, and no table's size either."""
    return not any(op.unit().clamps) and not any(isinstance(user, qint.LookupOp) for user in users(op.result))


def _for_any_weights(op: qint.ConvOp) -> Range:
    values, weights = range_of(op.source).including(0), op.weights.data.range.whole_word
    corners = [x * w * op.weights.array[0].size for x in (values.lo, values.hi) for w in (weights.lo, weights.hi)]
    return Range(min(corners), max(corners))
