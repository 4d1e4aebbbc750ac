"""A quantized function of one integer tensor is a step function, given exactly by where it steps."""

from collections.abc import Callable
from math import prod

import numpy as np
from xdsl.ir import SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from qdf.dialects import qint
from qdf.dialects.types import integer, range_of
from qdf.hardware.integers import Array, Range
from qdf.passes.constants import as_table, compact
from qdf.passes.rewriting import emit
from qdf.passes.streamline.expressions import Expression, Interval
from qdf.passes.streamline.form import Form
from qdf.passes.streamline.integers import Integers

MOST_THRESHOLDS = 2**23
TABLE_BITS = 12
LARGE = 2**11
"""So many thresholds take more area than a further multiplier."""


class StepFunction:
    """Arrays here have a leading axis of their own, before axes that broadcast against the tensor."""

    def __init__(self, forms: list[Form], expression: Expression) -> None:
        """`forms` are the expression's starts, and all have the same single term."""
        self.forms, self.expression = forms, expression
        self.term, self.shape, self.domain = forms[0].term, forms[0].shape, range_of(forms[0].term)
        self.ends = self.at(np.array([self.domain.lo, self.domain.hi]).reshape(2, *[1] * len(self.shape)))

    def at(self, integers: Array) -> Array:
        return self.expression.at([integers * form.scale + form.bias for form in self.forms])

    def over(self, lo: Array, hi: Array) -> Interval:
        ends = [(lo * form.scale + form.bias, hi * form.scale + form.bias) for form in self.forms]
        return self.expression.over([(np.minimum(*pair), np.maximum(*pair)) for pair in ends])

    @property
    def is_too_fine(self) -> bool:
        """Past 12 bits, a line that is proven equal seldom fits 63 bits, and a table per channel fills the part."""
        steps = int(np.ptp(self.ends))
        most = MOST_THRESHOLDS if steps < 2**TABLE_BITS else 2**16 - 1 if self.domain.bits <= 24 else 0
        return prod(self.ends.shape[1:]) * steps > most

    @property
    def is_large(self) -> bool:
        """Whether it differs from channel to channel, and their tables are large together."""
        return (tables := prod(self.ends.shape[1:])) > 1 and tables * int(np.ptp(self.ends)) > LARGE

    def emit(self, rewriter: PatternRewriter, whole: bool) -> SSAValue | None:
        """Nothing, if the function is too wild for its steps to be listed. Unless `whole`, it may come in halves."""
        if self.expression.is_monotone:
            knee = self.expression.knee if self.is_large and not whole else None
            return self._monotone(rewriter) if knee is None else self._in_halves(knee, rewriter)
        if (places := self._places()) is None:
            return None
        jumps = np.where(places > self.domain.hi, 0, self.at(places) - self.at(places - 1))
        rises, falls = jumps.clip(min=0), (-jumps).clip(min=0)
        if not (rises.any(axis=0) & falls.any(axis=0)).any():
            return self._monotone(rewriter)
        # Count the steps in each element's main direction, and those against it.
        sign = np.where(rises.sum(axis=0) >= falls.sum(axis=0), 1, -1)
        counts = [self._count(places, (jumps * way).clip(min=0), rewriter) for way in (sign, -sign)]
        total = Form.sum(list(zip(counts, (sign, -sign), strict=True)), self.ends[0])
        reach = Range.of(np.concatenate([self.ends, self.ends[0] + jumps.cumsum(axis=0)])).including(0)
        return total.floored(rewriter, reach, exact_bits=0)

    def _in_halves(self, knee: int, rewriter: PatternRewriter) -> SSAValue:
        """y = min(y − k, 0) + max(y − k, 0) + k. Each half's steps are evenly spaced, so it can become a multiplier."""
        reach = Range.of(self.ends).including(0)
        if not reach.lo < knee < reach.hi:
            return self._monotone(rewriter)
        halves = (
            self._monotone(rewriter, lambda steps, side=side: side(steps - knee, 0))
            for side in (np.minimum, np.maximum)
        )
        return Integers(rewriter).linear(*((half, 1) for half in halves), bias=knee, clamp=reach)

    def _monotone(self, rewriter: PatternRewriter, part: Callable[[Array], Array] = np.asarray) -> SSAValue:
        """Bisects for every threshold of `part` of the function at once."""
        reach, falling = Range.of(part(self.ends)).including(0), self.ends[1] < self.ends[0]
        result = Range(reach.lo, max(reach.hi, reach.lo + 1))
        counts = np.arange(1, result.hi - result.lo + 1).reshape(-1, *[1] * len(self.shape))
        below, reached = (np.full((len(counts), *falling.shape), x) for x in (self.domain.lo - 1, self.domain.hi + 1))
        while (reached - below > 1).any():
            middle = (below + reached + 1) >> 1
            steps = part(self.at(middle))
            enough = (np.where(falling, result.hi - steps, steps - result.lo) >= counts) | (middle == reached)
            below, reached = np.where(enough, below, middle), np.where(enough, middle, reached)
        if not falling.any() and result.covers(self.domain) and (reached == counts + result.lo).all():
            return self.term
        return self._threshold(reached, result, rewriter, falling=as_table(compact(falling.astype(int)), self.shape))

    def _places(self) -> Array | None:
        """Every x at which the function may differ from x - 1, in order, and then places past the domain.

        Halves each span until interval arithmetic shows the function to be constant on it, so no step is missed.
        """
        lo, hi = (np.full((1, *self.ends.shape[1:]), end) for end in (self.domain.lo, self.domain.hi))
        undecided, found = lo < hi, []
        while len(lo):
            if lo.size > MOST_THRESHOLDS:
                return None
            undecided &= np.not_equal(*self.over(lo, hi))
            found.append(np.where(undecided & (hi - lo == 1), hi, self.domain.hi + 1))
            undecided &= hi - lo > 1
            kept = np.argsort(~undecided, axis=0)[: undecided.sum(axis=0).max()]
            lo, hi, undecided = (np.take_along_axis(array, kept, axis=0) for array in (lo, hi, undecided))
            middle = (lo + hi) >> 1
            lo, hi, undecided = map(np.concatenate, ((lo, middle), (middle, hi), (undecided, undecided)))
        places = np.sort(np.concatenate(found), axis=0)
        return places[: max((places <= self.domain.hi).sum(axis=0).max(), 1)]

    def _count(self, places: Array, jumps: Array, rewriter: PatternRewriter) -> SSAValue:
        """The sum of the jumps up to x."""
        thresholds = np.full((jumps.sum(axis=0).max(), *places.shape[1:]), self.domain.hi + 1)
        for element in np.ndindex(places.shape[1:]):
            repeated = places[:, *element].repeat(jumps[:, *element])
            thresholds[: len(repeated), *element] = repeated
        return self._threshold(thresholds, Range(0, len(thresholds)), rewriter)

    def _threshold(self, thresholds: Array, result: Range, rewriter: PatternRewriter, **properties: Array) -> SSAValue:
        table = np.moveaxis(thresholds, 0, -1)
        if prod(table.shape[:-2]) > 1:
            table = np.broadcast_to(table, (*self.shape[:-1], *table.shape[-2:]))
        table = table.reshape(-1, *table.shape[-2:])
        return emit(
            rewriter, qint.ThresholdOp.of([self.term], integer(self.shape, result), thresholds=table, **properties)
        )
