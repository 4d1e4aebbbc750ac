"""The rules of ops that combine or move elements: they act on the integer tensor."""

import numpy as np
from xdsl.ir import SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from qdf.dialects import qint, qnn
from qdf.dialects.core import ReshapeOp, TakeOp, TransposeOp, take
from qdf.dialects.types import WIDEST, integer, range_of, shape_of
from qdf.hardware.integers import Array
from qdf.passes.constants import common_unit, in_units, is_per_channel
from qdf.passes.legalize.layouts import Layout
from qdf.passes.rewriting import emit
from qdf.passes.streamline.demand import feeds_device
from qdf.passes.streamline.form import LARGEST_MULTIPLE, Form


def with_zero_point(form: Form, op: qnn.ConvOp | qnn.PoolOp, rewriter: PatternRewriter) -> tuple[Form, int]:
    """The integer to pad with: the one that stands for the real zero, if there is one."""
    scale, bias = np.broadcast_arrays(form.scale, form.bias)
    zeros = -bias[scale != 0] / scale[scale != 0]
    if not op.window.data.reads_padding(op.image) or not zeros.size:
        return form, 0
    doubled, values = round(2 * float(zeros[0])), range_of(form.term)
    if not (np.allclose(2 * zeros, doubled, rtol=0, atol=1e-9) and 2 * values.lo <= doubled <= 2 * values.hi):
        return form, 0
    if doubled % 2 == 0:
        return form, doubled // 2
    # Halfway between two integers, as in a bipolar tensor: s·X + b = (s / 2)·(2·X − 2·zero).
    centred = Form.sum([(form.term, np.array(2))], np.array(-doubled)).floored(rewriter, WIDEST, exact_bits=0)
    return Form.sum([(centred, form.scale / 2)], form.bias + form.scale * doubled / 2), 0


def bias_through(op: qnn.ConvOp | qnn.PoolOp, form: Form, fill: int, filled_sums: Array) -> Array:
    """For a linear op that pads with zeros, op(s·X + b) = s·op(X − fill) + op(b + s·fill).

    The integer op gives op(X − fill) plus what it makes of a tensor of `fill`, which scaled is `filled_sums`. Where
    b + s·fill is not zero, the result's bias varies along the borders.
    """
    rest = form.bias + form.scale * fill
    if np.allclose(rest, 0, rtol=0, atol=1e-12 * np.abs(form.bias).max()):
        return -filled_sums
    return op.evaluate(np.broadcast_to(rest, form.shape)[None])[0] - filled_sums


class ConvolveIntegers(RewritePattern):
    """conv(s·X + b) = s·conv(X) + conv(b). Related scales along the contracted axis go into the weights."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: qnn.ConvOp, rewriter: PatternRewriter, /) -> None:
        weights = op.weights.array
        if not (form := Form.of(op.source)) or weights.dtype.kind != "i" or not (op.groups == 1 or op.depthwise):
            return
        if not form.is_per_channel:
            form = form.single(rewriter, op.source, per_channel=op.depthwise)
        form, fill = with_zero_point(form, op, rewriter)
        scale = form.scale.ravel()
        if not op.depthwise and scale.size > 1:
            if (unit := common_unit(scale[None], LARGEST_MULTIPLE)) is None:
                form, fill = form.fixed_point(rewriter, op.source), 0
                scale = form.scale.ravel()
            else:
                weights, scale = weights * in_units(scale, unit), unit
        result = integer(shape_of(op.result), WIDEST)
        held = op.weights if weights is op.weights.array else weights
        conv = qint.ConvOp.of([form.term], result, weights=held, window=op.window, fill=fill)
        bias = bias_through(op, form, fill, scale * fill * sum(conv.weights.data.row_sums))
        rewriter.replace(op, Form.sum([(emit(rewriter, conv), scale)], bias).op())


class PoolIntegers(RewritePattern):
    """sum(s·X + b) = s·sum(X) + sum(b), and max(s·X + b) = |s|·max(sign(s)·X) + b."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: qnn.PoolOp, rewriter: PatternRewriter, /) -> None:
        if not (form := Form.of(op.source)):
            return
        if op.is_max and not is_per_channel(form.bias):
            form = form.fixed_point(rewriter, op.source)
        elif op.is_max or not form.is_per_channel:
            form = form.single(rewriter, op.source)
        fill, bias = 0, form.bias
        if not op.is_max:
            form, fill = with_zero_point(form, op, rewriter)
            bias = bias_through(op, form, fill, form.scale * fill * op.window.data.taps)
        result = integer(shape_of(op.result), WIDEST)
        pool = qint.PoolOp.of([form.term], result, kind=op.kind, window=op.window, fill=fill)
        rewriter.replace(op, Form.sum([(emit(rewriter, pool), form.scale)], bias).op())


class MoveIntegers(RewritePattern):
    """move(Σ sᵢ·Xᵢ + b) = Σ move(sᵢ)·move(Xᵢ) + move(b). On the way out of the device, the host moves the reals."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: ReshapeOp | TransposeOp | TakeOp, rewriter: PatternRewriter, /) -> None:
        if not (form := Form.of(op.source)) or not feeds_device(op.result):
            return

        def move_term(term: SSAValue) -> SSAValue:
            moved = op.along(term, op.axis.data) if isinstance(op, TakeOp) else Layout(op).of_value(term)
            return rewriter.insert(moved).result

        def move_constant(constant: Array, zeroed: bool) -> Array:
            if not isinstance(op, TakeOp):
                return Layout(op).of_constant(constant)
            axis = op.axis.data
            if constant.shape[axis] == 1 and not zeroed:
                return constant  # the integer zeros need no scale of their own
            return take(constant.repeat(form.shape[axis] // constant.shape[axis], axis), op.indices.array, axis)

        # Padded channels get the scale 0, so that the parts of a concatenation merge exactly.
        picks_channels = isinstance(op, TakeOp) and op.axis.data == len(form.shape) - 1
        terms = [(move_term(term), move_constant(scale, zeroed=picks_channels)) for term, scale in form.terms.items()]
        rewriter.replace(op, Form.sum(terms, move_constant(form.bias, zeroed=True)).op())
