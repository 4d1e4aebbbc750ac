"""The rule of quantizers: each absorbs the whole expression before it."""

from collections.abc import Sequence
from math import prod

import numpy as np
from xdsl.ir import SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from qdf.dialects import qint, qnn
from qdf.dialects.types import integer, range_of
from qdf.hardware.integers import Array, Range
from qdf.passes.constants import as_table, compact
from qdf.passes.rewriting import emit
from qdf.passes.streamline.demand import needs_form
from qdf.passes.streamline.form import Form

SUM_BITS = 21
"""A sum on unrelated scales errs by at most 2⁻²¹ of a step."""
MOST_THRESHOLDS = 2**23
WIDE_BITS = 30
"""Past `MOST_THRESHOLDS` the steps are not listed one by one, and a multiplier errs by less than the width of a tie."""


class AbsorbForm(RewritePattern):
    """quantize(f(s·X + b)) is a step function of X, for monotone f: it is given exactly by its thresholds.

    A sum on unrelated scales is a multiply-and-shift instead, if f only scales and clamps; otherwise it first
    becomes one fixed-point tensor.
    """

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: qnn.Quantizer, rewriter: PatternRewriter, /) -> None:
        chain: list[qnn.Elementwise] = [op]
        while isinstance(f := chain[0].operands[0].owner, qnn.Function) and f.monotone:
            if isinstance(f, qnn.ClampOp | qnn.LeakyReluOp) and needs_form(f.result):
                return  # it is about to start a form of its own
            chain.insert(0, f)
        source = chain[0].operands[0]
        if not (form := Form.of(source)):
            return
        if len(form.terms) > 1:
            if not (merged := form.merged(rewriter)) and (result := _multiply(form, chain, SUM_BITS, rewriter)):
                rewriter.replace(op, [], [result])
                return
            form = merged or form.fixed_point(rewriter, source)
        steps = _StepFunction(form, chain)
        result = _multiply(form, chain, WIDE_BITS, rewriter) if steps.size > MOST_THRESHOLDS else None
        rewriter.replace(op, [], [result or steps.emit(rewriter)])


def _run(chain: Sequence[qnn.Elementwise], values: Array) -> Array:
    for op in chain:
        values = op.evaluate(values)
    return values


def _multiply(form: Form, chain: Sequence[qnn.Elementwise], bits: int, rewriter: PatternRewriter) -> SSAValue | None:
    """Scales and clamps in a row are one scale and one clamp, and rounding is a floor after an offset."""
    *functions, quantizer = chain
    if not isinstance(quantizer, qnn.QuantizeOp) or not all(
        isinstance(f, qnn.AffineOp | qnn.ClampOp) for f in functions
    ):
        return None
    ends = np.sort(_run(chain, np.array([-1e100, 1e100]).reshape(2, *[1] * len(form.shape))), axis=0)
    rounding, slack = quantizer.rounding.data, 2.0 ** -(bits + 1)
    if ends[0].min() >= 0:  # toward zero is then down
        rounding = {"down": "floor", "up": "ceil", "half_up": "half_ceil", "half_down": "half_floor"}.get(
            rounding, rounding
        )
    offsets = {"half_even": 0.5, "floor": slack, "ceil": 1 - slack, "half_ceil": 0.5 + slack, "half_floor": 0.5 - slack}
    if rounding not in offsets or np.ptp(ends[0]) or np.ptp(ends[1]):
        return None
    for f in functions:
        if isinstance(f, qnn.AffineOp):
            form = form.affine(f.scale.array, f.bias.array)
    form, to_even = form.affine(np.ones(()), np.array(offsets[rounding])), rounding == "half_even"
    return form.floored(rewriter, Range.of(ends), bits if to_even else bits + 2, ties_to_even=to_even)


class _StepFunction:
    """A form of one term, the functions after it and their quantizer, as a function of that term."""

    def __init__(self, form: Form, chain: Sequence[qnn.Elementwise]) -> None:
        self.form, self.chain, self.domain = form, chain, range_of(form.term)
        self.ends = self(np.array([self.domain.lo, self.domain.hi]).reshape(2, *[1] * len(form.shape)))
        reach = Range.of(self.ends).including(0)
        self.result = Range(reach.lo, max(reach.hi, reach.lo + 1))
        self.size = prod(self.ends.shape[1:]) * (self.result.hi - self.result.lo)

    def __call__(self, integers: Array) -> Array:
        return _run(self.chain, integers * self.form.scale + self.form.bias)

    def emit(self, rewriter: PatternRewriter) -> SSAValue:
        shape, falling = self.form.shape, self.ends[1] < self.ends[0]
        counts = np.arange(1, self.result.hi - self.result.lo + 1).reshape(-1, *[1] * len(shape))
        below, reached = (np.full((len(counts), *falling.shape), x) for x in (self.domain.lo - 1, self.domain.hi + 1))
        while (reached - below > 1).any():
            middle = (below + reached + 1) >> 1
            steps = self(middle)
            enough = np.where(falling, self.result.hi - steps, steps - self.result.lo) >= counts
            enough |= middle == reached
            below, reached = np.where(enough, below, middle), np.where(enough, middle, reached)
        if not falling.any() and self.result.covers(self.domain) and (reached == counts + self.result.lo).all():
            return self.form.term
        by_step = np.moveaxis(reached, 0, -1)
        thresholds = (
            np.broadcast_to(by_step, (*shape[:-1], *by_step.shape[-2:])) if prod(by_step.shape[:-2]) > 1 else by_step
        )
        op = qint.ThresholdOp.of(
            [self.form.term],
            integer(shape, self.result),
            thresholds=thresholds.reshape(-1, *by_step.shape[-2:]),
            falling=as_table(compact(falling.astype(int)), shape),
        )
        return emit(rewriter, op)
