"""The rules of norms, softmax and top-k. Their arithmetic is fixed here, before any backend sees it."""

from math import ceil, exp, log, log2, sqrt

import numpy as np
from xdsl.ir import SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from qdf.dialects import qnn
from qdf.dialects.types import WIDEST, range_of, shape_of
from qdf.hardware.integers import Range, index_bits
from qdf.passes.streamline.demand import can_be_approximate, feeds_device, feeds_quantizer
from qdf.passes.streamline.form import Form, resolution
from qdf.passes.streamline.integers import Integers, bits_of

ROOM = 61
"""The bits that an intermediate result may fill."""
TABLE_BITS = 9
MOST_RANKS = 16


def on_one_scale(form: Form, op: qnn.Rowwise, rewriter: PatternRewriter, ignores_shifts: bool = True) -> Form:
    """One term on one positive scale. A bias that is the same along each row may stay, for an op that ignores it."""
    if form.bias.shape[-1] == 1 and (ignores_shifts or not form.bias.any()):
        return form.single(rewriter, op.source, per_channel=False)
    return form.fixed_point(rewriter, op.source)


class NormalizeIntegers(RewritePattern):
    """d / √(mean(d²) + ε) = D · (1 / √(ΣD² + ε′)) · scale, where D is the deviation d as an integer."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: qnn.NormalizeOp, rewriter: PatternRewriter, /) -> None:
        if not (form := Form.of(op.source)) or not (feeds_device(op.result) and can_be_approximate(op.result)):
            return
        ignores_shifts = bool(op.centred.data) and (not op.groups or form.bias.size == 1)
        form, ints, size = on_one_scale(form, op, rewriter, ignores_shifts), Integers(rewriter), op.size
        deviations, unit = form.term, form.scale.item() or 1.0
        if op.centred.data:
            deviations, finer = _deviations(form.term, op, ints)
            unit /= finer
        finest = resolution(op.result, sqrt(size))
        precision = ceil(log2(sqrt(size) / finest))

        drop = max(2 * bits_of(deviations) + size.bit_length() - ROOM, 0)
        squares = _sums(ints.multiply(deviations, deviations, drop), op, ints)
        epsilon = op.epsilon.data * size / unit**2 / 2**drop
        room = ROOM - ceil(log2(range_of(squares).hi + epsilon + 1))
        up = max(min(precision - int(log2(max(epsilon, 1))), room), 0)
        variance = ints.linear((squares, 1 << up), bias=round(epsilon * 2**up), clamp=Range(0, WIDEST.hi))
        # Below one unit every deviation is zero, and the factor does not matter.
        least = max(round(epsilon * 2**up), 1 << up, range_of(variance).hi >> 2 * (ROOM - precision - 2))
        root, root_scale, least_root = ints.root(variance, least, precision)
        factor, factor_scale = ints.reciprocal(root, least_root, precision)

        scale = factor_scale / root_scale * sqrt(size * 2 ** (up - drop))
        result, lost = ints.scaled_product(deviations, ints.spread(factor, form.shape), scale, finest)
        most = ceil(sqrt(size) / scale / 2**lost) + 1
        result = ints.linear((result, 1), clamp=Range(-most, most))
        rewriter.replace(op, Form.sum([(result, np.array(scale * 2**lost))], np.zeros(())).op())


def _sums(x: SSAValue, op: qnn.NormalizeOp, ints: Integers) -> SSAValue:
    return ints.group_sums(x, op.groups.data) if op.groups else ints.row_sums(x)


def _deviations(x: SSAValue, op: qnn.NormalizeOp, ints: Integers) -> tuple[SSAValue, int]:
    """k · (x − mean), and k: the row's length, which makes it exact, unless x is wide already."""
    size, sums = op.size, _sums(x, op, ints)
    if bits_of(sums) <= 40:
        return ints.linear((x, size), (ints.spread(sums, shape_of(x)), -1)), size
    finer = 1 << max(40 - bits_of(x), 0)
    means = Form.sum([(sums, np.array(finer / size))], np.array(0.5)).floored(ints.rewriter, WIDEST, exact_bits=1)
    return ints.linear((x, finer), (ints.spread(means, shape_of(x)), -1)), finer


class SoftmaxIntegers(RewritePattern):
    """softmax(s·X) = E · (1 / ΣE), where E = exp(−s·(top − X)) comes from tables."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: qnn.SoftmaxOp, rewriter: PatternRewriter, /) -> None:
        if not (form := Form.of(op.source)) or not (feeds_quantizer(op.result) and can_be_approximate(op.result)):
            return
        form, ints, finest = on_one_scale(form, op, rewriter), Integers(rewriter), resolution(op.result, 1)
        x, scale, precision = form.term, form.scale.item(), ceil(-log2(finest))
        values, bits = range_of(x), precision + index_bits(form.shape[-1])
        if (spare := ceil(scale * (values.hi - values.lo) / log(2))) <= 12:
            # So narrow a range takes a few more bits, and saves looking for each row's maximum.
            below = ints.linear((x, -1), bias=values.hi)
        else:
            spare, tops = 0, ints.spread(ints.row_maxima(x), form.shape)
            vanishes = min(ceil((bits + 1) * log(2) / scale), values.hi - values.lo)
            below = ints.linear((tops, 1), (x, -1), clamp=Range(0, vanishes))
        powers = _decay(below, scale, bits + spare, ints)
        factor, factor_scale = ints.reciprocal(ints.row_sums(powers), 1 << bits - 1, precision)
        result, lost = ints.scaled_product(powers, ints.spread(factor, form.shape), factor_scale, finest)
        result = ints.linear((result, 1), clamp=Range(0, ceil(1 / factor_scale / 2**lost)))
        rewriter.replace(op, Form.sum([(result, np.array(factor_scale * 2**lost))], np.zeros(())).op())


def _decay(x: SSAValue, rate: float, bits: int, ints: Integers) -> SSAValue:
    """2^bits · exp(−rate · x), as a product with one table for each few bits of x."""
    if bits_of(x) <= TABLE_BITS + 1:
        return ints.look_up(x, np.array([2**bits * exp(-rate * i) for i in range(range_of(x).hi + 1)]))
    high, low = ints.split(x, TABLE_BITS)
    return ints.multiply(_decay(high, rate * 2**TABLE_BITS, bits, ints), _decay(low, rate, bits, ints), bits)


class RankIntegers(RewritePattern):
    """With its index in its low bits, each element is unique. The largest is then found, and cleared, k times."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: qnn.TopOp, rewriter: PatternRewriter, /) -> None:
        ranks, size = shape_of(op.result)[-1], shape_of(op.source)[-1]
        if not (form := Form.of(op.source)) or ranks > MOST_RANKS:
            return
        form, ints, bits = on_one_scale(form, op, rewriter), Integers(rewriter), max(index_bits(size), 1)
        lowest, last_axis = range_of(form.term).lo, len(form.shape) - 1
        keys = ints.linear((form.term, 1 << bits), bias=(1 - lowest << bits) - 1 - np.arange(size))
        found = []
        for rank in range(ranks):
            top = ints.row_maxima(keys)
            found.append((ints.take(top, last_axis, np.where(np.arange(ranks) == rank, 0, -1)), 1))
            if rank + 1 < ranks:
                others = ints.linear((ints.spread(top, form.shape), 1), (keys, -1), clamp=Range(0, 1))
                keys = ints.multiply(keys, others)
        values, places = ints.split(ints.linear(*found) if ranks > 1 else found[0][0], bits)
        if op.indices.data:
            result = Form.sum([(ints.linear((places, -1), bias=(1 << bits) - 1), np.ones(()))], np.zeros(()))
        else:
            result = Form.sum([(values, form.scale)], form.bias + lowest * form.scale)
        rewriter.replace(op, result.op())
