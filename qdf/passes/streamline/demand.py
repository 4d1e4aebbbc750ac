"""What the ops downstream ask of a real value. They are still real ops themselves, since they wait for it."""

import numpy as np
from xdsl.ir import Operation, SSAValue

from qdf.dialects import qnn
from qdf.dialects.core import MoveOp
from qdf.dialects.op import users

_NEEDS_FORM = qnn.AddOp | qnn.ConvOp | qnn.PoolOp


def feeds_device(value: SSAValue) -> bool:
    """Whether it reaches a layer or a quantizer, and not only the host."""
    return any(
        feeds_device(op.result)
        if isinstance(op, qnn.Function | MoveOp)
        else isinstance(op, _NEEDS_FORM | qnn.Quantizer)
        for op in users(value)
    )


def needs_form(value: SSAValue) -> bool:
    """Whether some reader needs it as a plain sum. A quantizer does not: it absorbs functions too."""

    def needs(op: Operation) -> bool:
        if isinstance(op, qnn.Function):
            return needs_form(op.result)
        return feeds_device(op.result) if isinstance(op, MoveOp) else isinstance(op, _NEEDS_FORM)

    return any(map(needs, users(value)))


def finest_step(value: SSAValue) -> float:
    """The least change of the value that can move a quantizer by a whole step; infinite if none reads it."""
    steps: dict[SSAValue, float] = {}

    def through(op: Operation) -> float:
        if isinstance(op, qnn.Quantizer):
            return op.step
        if not isinstance(op, qnn.Function | MoveOp | _NEEDS_FORM):
            return np.inf
        if op.result not in steps:
            steps[op.result] = min(map(through, users(op.result)), default=np.inf)
        return steps[op.result] / gain if (gain := _gain(op)) else np.inf

    return min(map(through, users(value)), default=np.inf)


def _gain(op: Operation) -> float:
    if isinstance(op, qnn.ConvOp):
        negative, positive = op.weights.data.row_sums
        return float((positive - negative).max())
    if isinstance(op, qnn.PoolOp) and not op.is_max:
        return op.window.data.taps
    return op.gain if isinstance(op, qnn.Function) else 1
