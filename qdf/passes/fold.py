"""Chooses each engine's parallelism, arithmetic and memory: the least area at a rate, or the fastest that fits."""

from dataclasses import dataclass, replace

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue, Use
from xdsl.passes import ModulePass

from qdf.dialects import qstream
from qdf.dialects.core import DeviceOp, graph_of
from qdf.dialects.op import layer_of
from qdf.dialects.types import stream_of
from qdf.errors import QdfError
from qdf.hardware.engine import Engine
from qdf.hardware.folding import ANY_RATE, Infeasible, Link, fold, least_budget, overflow
from qdf.hardware.parts import find_part
from qdf.hardware.plumbing import Reshaping
from qdf.hardware.resources import Resources
from qdf.options import DEFAULT_PART
from qdf.passes.size_buffers import SizeBuffersPass
from qdf.passes.streams import adopt, deliver, remove, set_lanes

USABLE_LUTS = 0.8
"""A fuller part does not route."""
ATTEMPTS = 6


def capacity(part: str) -> Resources:
    resources = find_part(part).resources
    return replace(resources, lut=resources.lut * USABLE_LUTS, lutram=resources.lutram * USABLE_LUTS)


@dataclass(frozen=True)
class FoldPass(ModulePass):
    name = "qstream-fold"

    fps: int | float | None = None
    clock_mhz: int | float = 200
    part: str = DEFAULT_PART

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if self.clock_mhz <= 0 or self.fps is not None and self.fps <= 0:
            raise QdfError("the rate and the clock must be positive")
        if graph_of(op).devices:
            self._fold(ctx, op, Resources(), ATTEMPTS)

    def _fold(self, ctx: Context, module: ModuleOp, buffers: Resources, attempts: int) -> None:
        """Buffers are sized after folding. If they overfill the part, this folds again with room set aside for them."""
        problem, usable = _Problem(graph_of(module).devices), capacity(self.part)
        forms, budget, limit = self._solve(problem, usable - buffers)
        if forms:
            problem.adopt(forms, budget)
            sized = module.clone()
            SizeBuffersPass().apply(ctx, sized)
            if overflowing := overflow(used := _resources(sized), usable):
                if attempts == 1:
                    raise self._refusal(problem, None, overflowing)
                needed = (used - _resources(module)) * 1.1
                self._fold(ctx, module, Resources(*map(max, buffers.amounts, needed.amounts)), attempts - 1)
                return
        if limit and (self.fps or not forms):
            raise self._refusal(problem, budget if forms else None, limit)

    def _solve(self, problem: "_Problem", room: Resources) -> tuple[list[Engine], int, Infeasible | None]:
        """With what stops it from going faster, unless it reaches the rate."""
        if self.fps is not None:
            budget = int(min(self.clock_mhz * 1e6 / self.fps, ANY_RATE))
            if not isinstance(forms := fold(problem.engines, problem.links, budget, room), Infeasible):
                return forms, budget, None
        budget, forms, limit = least_budget(problem.engines, problem.links, room)
        return forms, budget, limit

    def _refusal(self, problem: "_Problem", budget: int | None, limit: Infeasible) -> QdfError:
        if limit.engine is None:
            usable = getattr(capacity(self.part), limit.kind)
            cause = f"needs {usable + limit.excess:,.0f} {limit.kind.upper()} of the {usable:,.0f} that are usable"
        else:
            cause = f"is more than {problem.names[limit.engine]} can take, {_top_speed(problem.engines[limit.engine])}"
        if budget is None:
            return QdfError(f"the model does not fit {self.part} at any rate: it {cause}", "choose a larger --part")
        reached = _rounded_down(self.clock_mhz * 1e6 / budget)
        return QdfError(
            f"{self.part} cannot reach {self.fps:,.10g} frames/s at {self.clock_mhz:g} MHz; "
            f"it reaches {reached:,.10g}, and going faster {cause}",
            f"use --fps {reached:.10g} or less, or a {'larger --part' if limit.engine is None else 'faster clock'}",
        )


def _resources(module: ModuleOp) -> Resources:
    return sum((op.engine.resources for op in module.walk() if isinstance(op, qstream.EngineOp)), Resources())


def _top_speed(engine: Engine) -> str:
    if engine.least_cycles == max(engine.source.pixels, engine.result.pixels):
        return "at one pixel per cycle"
    return f"at {engine.least_cycles:,} cycles per frame in its widest form"


def _rounded_down(rate: float) -> float:
    return int(rate) if rate >= 100 else int(rate * 1e4) / 1e4


class _Problem:
    """All partitions at once, since they share the part. Each port is an engine of wires."""

    def __init__(self, devices: list[DeviceOp]) -> None:
        self.engines: list[Engine] = []
        self.links: list[Link] = []
        self.names: list[str] = []
        self.places: list[SSAValue | qstream.EngineOp | Use] = []
        self._writers: dict[SSAValue, int] = {}
        for device in devices:
            remove(device, qstream.RepackOp)
            remove(device, qstream.FifoOp)
            for argument in device.block.args:
                self._add(argument, _port(argument), "the input", [], [argument])
            for op in qstream.engine_ops(device):
                self._add(op, op.engine, layer_of(op), list(op.operands), list(op.results))
            for index, value in enumerate(device.returned):
                self._add(Use(device.terminator, index), _port(value), "the output", [value], [])

    def _add(
        self,
        place: SSAValue | qstream.EngineOp | Use,
        engine: Engine,
        name: str,
        reads: list[SSAValue],
        writes: list[SSAValue],
    ) -> None:
        self.links += [Link(self._writers[value], len(self.engines), stream_of(value)) for value in reads]
        self._writers |= dict.fromkeys(writes, len(self.engines))
        self.engines.append(engine)
        self.names.append(name)
        self.places.append(place)

    def adopt(self, forms: list[Engine], budget: int) -> None:
        for place, form in zip(self.places, forms, strict=True):
            if isinstance(place, qstream.EngineOp):
                adopt(place, form, budget)
            elif isinstance(place, Use):
                deliver(place, form.source.lanes, budget)
            else:
                set_lanes(place, form.result.lanes)


def _port(value: SSAValue) -> Engine:
    return Reshaping(stream_of(value), stream_of(value))
