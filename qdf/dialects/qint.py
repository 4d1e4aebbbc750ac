"""The `qint` dialect: exact integer arithmetic, with a proven range in every type.

Every op here can run on the device. Nothing here says how fast: that is the `qstream` dialect, whose ops take their
meaning from the same base classes. The tables of requantizers are [pixels, channels], where either may be 1.
"""

from math import isqrt, prod

import numpy as np
from xdsl.ir import Dialect
from xdsl.irdl import irdl_op_definition, operand_def, prop_def, result_def, var_operand_def

from qdf.dialects.attributes import INTEGER, INTEGERS, TEXT, ArrayAttr, ValueAttr, integers
from qdf.dialects.core import TensorOp
from qdf.dialects.op import require
from qdf.dialects.types import WIDEST, IntType, range_of, shape_of
from qdf.dialects.windowed import Convolution, Pooling, Windowed
from qdf.hardware.dot_products import DSP_WIDE_BITS
from qdf.hardware.integers import Array, Range
from qdf.hardware.multiplier import Multiplier
from qdf.hardware.thresholder import Thresholder


class Padded(Windowed):
    fill = prop_def(INTEGER, default_value=ValueAttr(0))

    def verify_(self) -> None:
        padded = range_of(self.operands[0]).including(0)
        require(padded.covers(Range(self.fill.data, self.fill.data)), "the fill lies outside the operand's range")
        super().verify_()


class IntegerConvolution(Padded, Convolution):
    def evaluate(self, *operands: Array) -> Array:
        negative, positive = self.weights.data.row_sums
        largest = int((positive - negative).max()) * range_of(self.operands[0]).magnitude
        # BLAS is far faster than integer matmul, and exact while every partial sum fits the mantissa.
        kind = np.float32 if largest < 2**24 else np.float64 if largest < 2**53 else np.int64
        return self.convolve(operands[0].astype(kind), self.fill.data).astype(np.int64)

    def proven_range(self) -> Range:
        values = range_of(self.operands[0]).including(0)
        negative, positive = (sums.astype(object) for sums in self.weights.data.row_sums)
        return Range(min(negative * values.hi + positive * values.lo), max(negative * values.lo + positive * values.hi))

    def verify_(self) -> None:
        require(self.weights.array.dtype.kind == "i", "the weights are not integers")
        super().verify_()


class IntegerPooling(Padded, Pooling):
    @property
    def padding(self) -> int:
        return range_of(self.operands[0]).lo if self.is_max else self.fill.data

    def evaluate(self, *operands: Array) -> Array:
        return self.pool(operands[0], self.padding)

    def proven_range(self) -> Range:
        values, taps = range_of(self.operands[0]).including(0), 1 if self.is_max else self.window.data.taps
        return Range(values.lo * taps, values.hi * taps)


class Requantizer(TensorOp):
    def rows(self, values: Array) -> Array:
        """Frames as [frames, pixels, channels], which tables broadcast against."""
        return values.reshape(len(values), -1, values.shape[-1])

    def by_channel(self, *tables: Array) -> list[Array]:
        """Tables of [pixels, channels, ...], with every channel written out, and all with the same pixels."""
        rows = max(map(len, tables)), shape_of(self.result)[-1]
        return [np.broadcast_to(table.astype(np.int64), rows + table.shape[2:]) for table in tables]

    def require_table(self, table: Array) -> None:
        *pixels, channels = shape_of(self.result)
        fits = table.shape[0] in (1, prod(pixels)) and table.shape[1] in (1, channels)
        require(fits, "a table is not [pixels or 1, channels or 1]")


class Thresholding(Requantizer):
    """Counts the thresholds that the operand reaches: up from the result's lowest value, or, where `falling`, down
    from its highest. Thresholds are [pixels, channels, steps], ascending."""

    thresholds = prop_def(integers(3))
    falling = prop_def(integers(2), default_value=ArrayAttr.get([[0]]))

    def evaluate(self, *operands: Array) -> Array:
        values, table, result = self.rows(operands[0]), self.thresholds.array, range_of(self.result)
        steps = table.shape[-1]
        padded = np.pad(table.astype(np.int64), [(0, 0), (0, 0), (0, 2 ** steps.bit_length() - steps)], "constant",
                        constant_values=WIDEST.hi + 1)  # fmt: skip
        starts = np.arange(0, padded.size, padded.shape[-1]).reshape(table.shape[:2])
        places = np.broadcast_to(starts, values.shape).copy()
        for level in reversed(range(steps.bit_length())):
            places += (values >= padded.ravel()[(1 << level) - 1 :].take(places)) << level
        counts = places - starts
        return np.where(self.falling.array, result.hi - counts, result.lo + counts).reshape(operands[0].shape)

    def tables(self) -> list[Array]:
        """The thresholds, within the operand's range, and `falling`."""
        source = range_of(self.operands[0])
        return self.by_channel(
            self.thresholds.array.astype(np.int64).clip(source.lo, source.hi + 1), self.falling.array
        )

    def unit(self) -> Thresholder:
        return Thresholder.of(range_of(self.operands[0]), range_of(self.result), *self.tables())

    def verify_(self) -> None:
        table, result = self.thresholds.array, range_of(self.result)
        require(table.shape[2:] == (result.hi - result.lo,), f"the range {result} needs one threshold for each step")
        self.require_table(table[..., 0])
        self.require_table(self.falling.array)
        require((table[..., 1:] >= table[..., :-1]).all(), "the thresholds do not ascend")
        super().verify_()


class Scaling(Requantizer):
    """(Σ (multipliersᵢ · termsᵢ >> dropsᵢ) + bias) >> shift, clamped to the result's range.

    With `ties_to_even`, an odd result loses one if the shift discarded only zeros.
    """

    multipliers = prop_def(integers(3))
    drops = prop_def(INTEGERS)
    bias = prop_def(integers(2), default_value=ArrayAttr.get([[0]]))
    shift = prop_def(INTEGER, default_value=ValueAttr(0))
    ties_to_even = prop_def(INTEGER, default_value=ValueAttr(0))

    def unclamped(self, terms: list[Array]) -> Array:
        multipliers, shift = self.multipliers.array, self.shift.data
        largest = self.multipliers.data.range.magnitude * sum(range_of(term).magnitude for term in self.operands)
        kind = np.int64 if largest + self.bias.data.range.magnitude <= WIDEST.hi else object
        products = zip(multipliers.astype(kind), terms, self.drops.data, strict=True)
        total = sum(((m * x.astype(kind)) >> drop for m, x, drop in products), self.bias.array.astype(kind))
        result = total >> shift
        return np.where(result << shift == total, result & -2, result) if self.ties_to_even.data and shift else result

    def evaluate(self, *operands: Array) -> Array:
        result, values = self.unclamped([self.rows(term) for term in operands]), range_of(self.result)
        return np.clip(result, values.lo, values.hi).astype(np.int64).reshape(operands[0].shape)

    def proven_range(self) -> Range:
        ranges, clamp = map(range_of, self.operands), range_of(self.result)
        ends = [
            np.where(multipliers < 0, [[[values.hi]], [[values.lo]]], [[[values.lo]], [[values.hi]]])
            for multipliers, values in zip(self.multipliers.array, ranges, strict=True)
        ]
        reach = Range.of(self.unclamped(ends)).including(0)
        return Range(*(min(max(end, clamp.lo), clamp.hi) for end in (reach.lo, reach.hi)))

    def tables(self) -> tuple[Array, Array]:
        """The multipliers and the bias."""
        *multipliers, bias = self.by_channel(*self.multipliers.array, self.bias.array)
        return np.stack(multipliers), bias

    def unit(self, dsp_bits: int = DSP_WIDE_BITS) -> Multiplier:
        multipliers, bias = self.tables()
        ranges = tuple(map(range_of, self.operands)), range_of(self.result)
        rounding = self.shift.data, bool(self.ties_to_even.data)
        return Multiplier.of(*ranges, multipliers, self.drops.data, bias, *rounding, dsp_bits)

    def verify_(self) -> None:
        counts = {len(self.operands), len(self.multipliers.array), len(self.drops.data)}
        require(len(counts) == 1, "each term needs its multipliers and its drop")
        require(all(shape_of(term) == shape_of(self.result) for term in self.operands), "the operands' shapes differ")
        require(min(*self.drops.data, self.shift.data) >= 0, "a shift is negative")
        self.require_table(self.multipliers.array[0])
        self.require_table(self.bias.array)
        super().verify_()


class Multiplying(TensorOp):
    """lhs · rhs >> drop."""

    drop = prop_def(INTEGER, default_value=ValueAttr(0))

    def evaluate(self, *operands: Array) -> Array:
        kind = np.int64 if prod(range_of(factor).magnitude for factor in self.operands) <= WIDEST.hi else object
        return (operands[0].astype(kind) * operands[1].astype(kind) >> self.drop.data).astype(np.int64)

    def proven_range(self) -> Range:
        lhs, rhs = (range_of(factor).including(0) for factor in self.operands)
        corners = [a * b >> self.drop.data for a in (lhs.lo, lhs.hi) for b in (rhs.lo, rhs.hi)]
        return Range(min(corners), max(corners))

    def verify_(self) -> None:
        require(shape_of(self.operands[0]) == shape_of(self.operands[1]), "the operands' shapes differ")
        require(self.drop.data >= 0, "a shift is negative")
        super().verify_()


class LookingUp(TensorOp):
    """table[x], the same for every element."""

    table = prop_def(integers(1))

    def evaluate(self, *operands: Array) -> Array:
        return self.table.array.astype(np.int64)[operands[0]]

    def proven_range(self) -> Range:
        return self.table.data.range.including(0)

    def verify_(self) -> None:
        inside = Range(0, len(self.table.array) - 1).covers(range_of(self.operands[0]))
        require(inside, "the operand's range lies outside the table")
        super().verify_()


class Recurring(TensorOp):
    """A function that is found one bit at a time, of an x that counts as `least` if it is below that: the "reciprocal"
    ⌊2^shift / x⌋, or the "root" ⌊√(x · 2^shift)⌋."""

    function = prop_def(TEXT)
    shift = prop_def(INTEGER)
    least = prop_def(INTEGER, default_value=ValueAttr(1))

    def at(self, x: int) -> int:
        x, shift = max(int(x), self.least.data), self.shift.data
        return isqrt(x << shift) if self.function.data == "root" else (1 << shift) // x

    def evaluate(self, *operands: Array) -> Array:
        return np.vectorize(self.at, [np.int64])(operands[0])

    def proven_range(self) -> Range:
        values = range_of(self.operands[0])
        return Range(0, max(self.at(values.lo), self.at(values.hi)))

    def verify_(self) -> None:
        require(self.function.data in ("reciprocal", "root"), 'the function is "reciprocal" or "root"')
        require(self.shift.data >= 0, "a shift is negative")
        require(self.least.data >= 1, "the least operand must be positive")
        super().verify_()


class IntegerOp(TensorOp):
    result = result_def(IntType)


@irdl_op_definition
class ConvOp(IntegerOp, IntegerConvolution):
    name = "qint.conv"
    source = operand_def(IntType)


@irdl_op_definition
class PoolOp(IntegerOp, IntegerPooling):
    name = "qint.pool"
    source = operand_def(IntType)


@irdl_op_definition
class ThresholdOp(IntegerOp, Thresholding):
    name = "qint.threshold"
    source = operand_def(IntType)


@irdl_op_definition
class ScaleOp(IntegerOp, Scaling):
    name = "qint.scale"
    terms = var_operand_def(IntType)


@irdl_op_definition
class MultiplyOp(IntegerOp, Multiplying):
    name = "qint.multiply"
    lhs = operand_def(IntType)
    rhs = operand_def(IntType)


@irdl_op_definition
class LookupOp(IntegerOp, LookingUp):
    name = "qint.lookup"
    source = operand_def(IntType)


@irdl_op_definition
class RecurrenceOp(IntegerOp, Recurring):
    name = "qint.recurrence"
    source = operand_def(IntType)


QINT = Dialect("qint", [ConvOp, PoolOp, ThresholdOp, ScaleOp, MultiplyOp, LookupOp, RecurrenceOp])
