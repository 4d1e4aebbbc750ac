"""Layers that exporters spell out in smaller ops. Taken op by op, their divisions would stay on the host."""

from xdsl.ir import SSAValue

from qdf.frontends.node import Known, Node, Tensor, shape
from qdf.frontends.norms import LEAST_LENGTH, normalize, softmax_over, unit_length
from qdf.frontends.reductions import read_axes


def recognized(node: Node) -> SSAValue | None:
    """The whole layer, if this Mul or Div ends one."""
    return _norm(node) or (_softmax(node) or _unit_length(node) if node.op_type == "Div" else None)


def _softmax(node: Node) -> SSAValue | None:
    """exp(x) / Σ exp(x), where x may be y - max(y)."""
    power, total = node.maker(0, "Exp"), _unexpanded(node, "ReduceSum")
    if not (power and total and total.tensor(0) is node.tensor(0) and (axes := _kept_axes(total))):
        return None
    return softmax_over(node, _uncentred(power, 0, "ReduceMax", axes) or power.value(), axes)


def _unit_length(node: Node) -> SSAValue | None:
    """x / ‖x‖, where the length may be kept from zero by a bound too small to matter otherwise."""
    if bound := _unexpanded(node, "Clip"):
        least = _number(bound.tensor(1)) if bound.has(1) else bound.attributes.get("min")
        if least is None or least > LEAST_LENGTH or bound.has(2) or "max" in bound.attributes:
            return None
    length = bound.maker(0, "ReduceL2") if bound else _unexpanded(node, "ReduceL2")
    if length and length.tensor(0) is node.tensor(0) and (axes := _kept_axes(length)):
        return unit_length(node, node.value(), axes)
    return None


def _unexpanded(node: Node, op_type: str) -> Node | None:
    """The maker of the divisor, which may have been expanded to the dividend's shape."""
    if (expand := node.maker(1, "Expand")) and shape(node.tensor(1)) == shape(node.tensor(0)):
        return expand.maker(0, op_type)
    return node.maker(1, op_type)


def _uncentred(node: Node, index: int, reduction: str, axes: list[int]) -> SSAValue | None:
    """y, if the input is y less that reduction of y."""
    difference = node.maker(index, "Sub")
    centre = difference and difference.maker(1, reduction)
    if difference and centre and centre.tensor(0) is difference.tensor(0) and _kept_axes(centre) == axes:
        return centre.value()
    return None


def _norm(node: Node) -> SSAValue | None:
    """x / √(mean(x²) + ε) or x · (1 / √…), where x may be y - mean(y): a norm, as older opsets spell it."""
    for index in (0,) if node.op_type == "Div" else (0, 1):
        x, holder, at = node.tensor(index), node, 1 - index
        if node.op_type == "Mul":
            holder = node.maker(at, "Reciprocal", "Div")
            if holder is None or holder.op_type == "Div" and _number(holder.tensor(0)) != 1:
                continue
            at = len(holder.inputs) - 1
        if not isinstance(x, Known) and (root := holder.maker(at, "Sqrt")) and (spread := _mean_square(root, x)):
            axes, epsilon = spread
            y = _uncentred(node, index, "ReduceMean", axes)
            return normalize(node, y or x, axes, epsilon, centred=y is not None)
    return None


def _mean_square(root: Node, x: SSAValue) -> tuple[list[int], float] | None:
    """The axes and the ε, if `root` reads mean(x²) + ε."""
    if (total := root.maker(0, "Add")) is None:
        return None
    at = int(isinstance(total.tensor(0), Known))
    mean, epsilon = total.maker(at, "ReduceMean"), _number(total.tensor(1 - at))
    if mean is None or epsilon is None or (square := mean.maker(0, "Pow", "Mul")) is None:
        return None
    squares = _number(square.tensor(1)) == 2 if square.op_type == "Pow" else square.tensor(1) is x
    same_shape = len(shape(root.value())) == len(shape(x))
    return (axes, epsilon) if squares and same_shape and square.tensor(0) is x and (axes := _kept_axes(mean)) else None


def _kept_axes(mean: Node) -> list[int]:
    return read_axes(mean) if mean.attributes.get("keepdims", 1) else []


def _number(x: Tensor) -> float | None:
    return x.exact.item() if isinstance(x, Known) and x.values.size == 1 else None
