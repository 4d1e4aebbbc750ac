"""`qdf verify`: each stage against the one before it, layer by layer."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from types import UnionType
from typing import cast

import numpy as np

from qdf.backends.cpu import to_frames
from qdf.backends.folder import DESIGN, MODEL, Folder
from qdf.dialects import qint, qnn
from qdf.dialects.core import DeviceOp, GraphOp, MoveOp, graph_of
from qdf.dialects.interpreter import evaluate, interpret
from qdf.dialects.op import Op, layer_of, users
from qdf.dialects.types import range_of, shape_of
from qdf.errors import QdfError
from qdf.hardware.integers import Array
from qdf.passes.pipeline import LEGALIZE, STREAMLINE, run_passes
from qdf.tools.simulator import Simulator

COMPUTES = qint.Padded | qint.Requantizer | qint.Multiplying | qint.LookingUp | qint.Recurring
NEAR_A_STEP = 2.0**-20
"""How close to a boundary a value must be for the integer IR to round it the other way."""


def verify(path: Path, arrays: Mapping[str, Array] | None, frames: int, rtl: bool) -> Iterator[str]:
    """Yields what has passed, and raises at the first difference. With no arrays, `frames` random frames are used."""
    folder = Folder.open(path)
    model, design = folder.module(MODEL), graph_of(folder.module(DESIGN))
    legal = run_passes(LEGALIZE, model)
    integer = run_passes(STREAMLINE, legal)
    inputs = random_frames(graph_of(model), frames) if arrays is None else to_frames(design, arrays)
    for frame in zip(*inputs, strict=True):
        arguments = [np.asarray(values, float)[None] for values in frame]
        check_legalized(graph_of(model), graph_of(legal), arguments)
        check_design(check_integer(graph_of(legal), graph_of(integer), arguments), design, arguments)
    check_constants(graph_of(integer), design)
    yield f"the legalized IR, the integer IR and the CPU engine agree with the model on {len(inputs[0])} frames"
    if rtl:
        check_rtl(Simulator(folder, design, "stall"), [values.astype(float) for values in inputs])
        yield "the RTL agrees with the CPU engine, under random stalls"


def random_frames(model: GraphOp, frames: int) -> list[Array]:
    """Spread over the range of each input's quantizer, where scales alone lead to one."""
    generator, arrays = np.random.default_rng(0), []
    for argument in model.block.args:
        value, scale, bias, shape = argument, np.ones(()), np.zeros(()), (frames, *shape_of(argument))
        while isinstance(op := next(iter(users(value)), None), qnn.AffineOp | MoveOp):
            if isinstance(op, qnn.AffineOp):
                scale, bias = scale * op.scale.array, bias * op.scale.array + op.bias.array
            value = op.result
        if isinstance(op, qnn.QuantizeOp) and qnn.broadcasts(np.shape(scale + bias), shape[1:]) and scale.all():
            steps = range_of(op.result)
            arrays.append((generator.integers(steps.lo, steps.hi, shape, endpoint=True) - bias) / scale)
        else:
            arrays.append(generator.standard_normal(shape))
    return arrays


class Trace:
    """One run of a graph, with what the ops of the given kinds gave, by layer."""

    def __init__(self, graph: GraphOp, arguments: Sequence[Array], kinds: type | UnionType) -> None:
        self.graph, self.kinds = graph, kinds
        self.layers: dict[str, list[Array]] = defaultdict(list)
        self.outputs = interpret(graph, arguments, self._step)

    def _step(self, op: Op, operands: Sequence[Array]) -> Sequence[Array]:
        results = interpret(op, operands, self._step) if isinstance(op, DeviceOp) else evaluate(op, operands)
        if isinstance(op, self.kinds):
            self.layers[layer_of(op)] += results
        return results

    def require_outputs(self, expected: Sequence[Array], stage: str, tolerance: float) -> None:
        for name, got, want in zip(self.graph.outputs.data, self.outputs, expected, strict=True):
            error = tolerance * (np.abs(want).max(initial=0) or 1)
            same = got.shape == want.shape and np.allclose(got, want, rtol=0, atol=error, equal_nan=True)
            _require(same, stage, f'the output "{name}"')


def _require(agrees: object, stage: str, place: str) -> None:
    if not agrees:
        raise QdfError(f"{stage} differs from the model at {place}")


def check_legalized(model: GraphOp, legal: GraphOp, arguments: Sequence[Array]) -> None:
    """Layouts differ, so each quantizer's integers are compared in sorted order."""
    before, after = (Trace(graph, arguments, qnn.Quantizer) for graph in (model, legal))
    for layer, results in after.layers.items():
        expected = np.sort(before.layers[layer][0], axis=None)
        _require(all(np.array_equal(np.sort(got, axis=None), expected) for got in results), "the legalized IR", layer)
    after.require_outputs(before.outputs, "the legalized IR", 1e-6)


def check_integer(legal: GraphOp, integer: GraphOp, arguments: Sequence[Array]) -> Trace:
    """Each real quantizer is given the integer IR's own earlier results, so one flipped step does not spread."""
    trace = Trace(integer, arguments, qint.IntegerOp)

    def step(op: Op, operands: Sequence[Array]) -> Sequence[Array]:
        if not (isinstance(op, qnn.Quantizer) and layer_of(op) in trace.layers):
            return evaluate(op, operands)
        slack = NEAR_A_STEP * (op.step if np.isfinite(op.step) else np.abs(operands[0]).max())
        got = trace.layers[layer_of(op)][-1]
        within = (op.evaluate(operands[0] - slack) <= got) & (got <= op.evaluate(operands[0] + slack))
        _require(within.all(), "the integer IR", layer_of(op))
        return [got]

    trace.require_outputs(interpret(legal, arguments, step), "the integer IR", 1e-5)
    return trace


def check_design(integer: Trace, design: GraphOp, arguments: Sequence[Array]) -> None:
    trace = Trace(design, arguments, COMPUTES)
    for layer, results in trace.layers.items():
        known = all(any(np.array_equal(got, want) for want in integer.layers[layer]) for got in results)
        _require(known, "the design", layer)
    trace.require_outputs(integer.outputs, "the design", 0)


def check_constants(integer: GraphOp, design: GraphOp) -> None:
    """A few frames do not reach every weight and threshold, so the design's are compared with the integer IR's."""
    by_layer: dict[str, list[Op]] = defaultdict(list)
    for op in integer.steps:
        by_layer[layer_of(op)].append(op)
    for op in (op for device in design.devices for op in device.steps if isinstance(op, COMPUTES)):
        _require(any(_computes_the_same(op, twin) for twin in by_layer[layer_of(op)]), "the design", layer_of(op))


def _computes_the_same(op: Op, twin: Op) -> bool:
    if isinstance(op, qint.Scaling) and isinstance(twin, qint.Thresholding):
        # Both are monotone, so they agree everywhere if they agree on both sides of each threshold.
        edges, values = np.moveaxis(twin.tables()[0], -1, 0), range_of(twin.operands[0])
        probes = np.concatenate([edges - 1, edges]).clip(values.lo, values.hi)
        same_shape = len(op.operands) == 1 and shape_of(op.result) == shape_of(twin.result)
        return same_shape and np.array_equal(op.evaluate(probes), twin.evaluate(probes))
    same_kind = op.name.partition(".")[2] == twin.name.partition(".")[2]
    return same_kind and twin.properties.items() <= op.properties.items()


def check_rtl(simulator: Simulator, arguments: Sequence[Array]) -> None:
    def step(op: Op, operands: Sequence[Array]) -> Sequence[Array]:
        results = evaluate(op, operands)
        if isinstance(op, DeviceOp):
            for value, got, want in zip(op.returned, simulator(op, operands), results, strict=True):
                _require(np.array_equal(got, want), "the RTL", f"or before {layer_of(cast(Op, value.owner))}")
        return results

    interpret(simulator.design, arguments, step)
