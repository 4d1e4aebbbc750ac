"""The rules of elementwise ops."""

from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from qdf.dialects import qnn
from qdf.passes.streamline.demand import feeds_device, needs_form
from qdf.passes.streamline.form import Form


class ScaleForm(RewritePattern):
    """a·(Σ sᵢ·Xᵢ + b) + c = Σ (a·sᵢ)·Xᵢ + (a·b + c)."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: qnn.AffineOp, rewriter: PatternRewriter, /) -> None:
        if form := Form.of(op.source):
            rewriter.replace(op, form.affine(op.scale.array, op.bias.array).op())


class AddForms(RewritePattern):
    """The sum of two forms has the terms of both. One with several readers is added up once, for them all."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: qnn.AddOp, rewriter: PatternRewriter, /) -> None:
        if (lhs := Form.of(op.lhs)) and (rhs := Form.of(op.rhs)):
            total = Form.sum([*lhs.terms.items(), *rhs.terms.items()], lhs.bias + rhs.bias)
            if len(total.terms) > 1 and op.result.has_more_than_one_use():
                total = total.single(rewriter, op.result)
            rewriter.replace(op, total.op())


class ClampForm(RewritePattern):
    """A clamp that cannot bind goes. One that no quantizer can absorb starts a new form."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: qnn.ClampOp, rewriter: PatternRewriter, /) -> None:
        if not (form := Form.of(op.source)):
            return
        lowest, highest = form.bounds
        if op.lo.data <= lowest and highest <= op.hi.data:
            rewriter.replace(op, [], [op.source])
        elif needs_form(op.result):
            rewriter.replace(op, form.fixed_point(rewriter, op.result, op.lo.data, op.hi.data).op())


class SplitLeakyRelu(RewritePattern):
    """leaky(x) = α·x + (1 − α)·relu(x), where no quantizer can absorb it."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: qnn.LeakyReluOp, rewriter: PatternRewriter, /) -> None:
        if Form.of(op.source) and (needs_form(op.result) or not op.monotone and feeds_device(op.result)):
            kind, slope = op.result.type, op.slope.array
            relu = qnn.ClampOp.of([op.source], kind, lo=0.0)
            parts = (
                qnn.AffineOp.of([op.source], kind, scale=slope),
                qnn.AffineOp.of([relu.result], kind, scale=1 - slope),
            )
            rewriter.replace(op, [relu, *parts, qnn.AddOp.of([part.result for part in parts], kind)])


class SumOnDevice(RewritePattern):
    """A sum that is left for the host is added up first, so that one tensor crosses over."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: qnn.DequantizeOp, rewriter: PatternRewriter, /) -> None:
        if len(op.terms) > 1 and (form := Form.of(op.result)):
            rewriter.replace(op, form.single(rewriter, op.result).op())
