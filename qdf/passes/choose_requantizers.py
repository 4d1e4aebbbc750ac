"""Picks the smaller of the two exact ways to requantize one tensor."""

from dataclasses import dataclass

import numpy as np
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from qdf.dialects import qint
from qdf.dialects.types import range_of
from qdf.hardware.multiplier_search import find_line
from qdf.passes.rewriting import PatternPass

FEWEST_LUTS = 60
"""No multiplier beats a search that is this small, so none is looked for."""


class ThresholdsToMultiplier(RewritePattern):
    """Evenly spaced thresholds are a multiply-and-shift, where one is proven to give the same steps."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: qint.ThresholdOp, rewriter: PatternRewriter, /) -> None:
        if (area := op.unit().resources.area) <= FEWEST_LUTS:
            return
        thresholds, falling = np.broadcast_arrays(op.thresholds.array, op.falling.array[..., None])
        rows = np.concatenate([thresholds, falling[..., :1]], axis=-1).reshape(-1, thresholds.shape[-1] + 1)
        _, first, row_of = np.unique(rows.view(f"V{rows[0].nbytes}"), return_index=True, return_inverse=True)
        line = find_line(range_of(op.source), range_of(op.result), rows[first, :-1], rows[first, -1])
        if line is None:
            return
        scale = qint.ScaleOp.of(
            [op.source],
            op.result.type,
            multipliers=line.multipliers[row_of].reshape(1, *thresholds.shape[:2]),
            drops=(0,),
            bias=line.bias[row_of].reshape(thresholds.shape[:2]),
            shift=line.shift,
            ties_to_even=int(line.ties_to_even),
        )
        if scale.unit().resources.area < area:
            rewriter.replace(op, scale)
        else:
            scale.erase()


@dataclass(frozen=True)
class ChooseRequantizersPass(PatternPass):
    name = "qint-choose-requantizers"
    GROUPS = [[ThresholdsToMultiplier()]]
