"""Brings weights into the form that the device multiplies by: integers, dense or depthwise."""

from dataclasses import dataclass

import numpy as np
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from qdf.dialects import qnn
from qdf.passes.constants import common_unit, in_units
from qdf.passes.rewriting import PatternPass

LARGEST_WEIGHT = 2**16


class FactorOutScale(RewritePattern):
    """conv(x, s·W) = s·conv(x, W), where each output's weights are exact multiples of some s.

    Exports with MultiThreshold hold their quantized weights as plain floats.
    """

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: qnn.ConvOp, rewriter: PatternRewriter, /) -> None:
        if (weights := op.weights.array).dtype.kind != "f":
            return
        if (unit := common_unit(weights.reshape(len(weights), -1), LARGEST_WEIGHT)) is not None:
            integers = op.rebuilt([op.source], op.result.type, weights=in_units(weights, unit[:, None, None, None]))
            rewriter.replace(op, [integers, qnn.AffineOp.of([integers.result], op.result.type, scale=unit)])


class ExpandGroups(RewritePattern):
    """A grouped convolution is a dense one with block-diagonal weights."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: qnn.ConvOp, rewriter: PatternRewriter, /) -> None:
        if op.groups == 1 or op.depthwise:
            return
        weights = op.weights.array
        outputs, inputs = len(weights), weights.shape[-1]
        on_diagonal = np.arange(outputs)[:, None] * op.groups // outputs == np.arange(op.groups * inputs) // inputs
        dense = np.tile(weights, op.groups) * on_diagonal[:, None, None, :]
        rewriter.replace(op, op.rebuilt([op.source], op.result.type, weights=dense))


@dataclass(frozen=True)
class LegalizeWeightsPass(PatternPass):
    name = "qnn-legalize-weights"
    GROUPS = [[FactorOutScale(), ExpandGroups()]]
