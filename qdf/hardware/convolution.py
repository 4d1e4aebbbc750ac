"""The engine of a convolution: a ring buffer and a matvec."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal, Self

from qdf.hardware.integers import Range, ceil_div
from qdf.hardware.matvec import MatVec
from qdf.hardware.memories import MemoryStyle
from qdf.hardware.resources import Resources
from qdf.hardware.ring import Ring
from qdf.hardware.sliding import Sliding
from qdf.hardware.stream import divisors, lane_choices

Arithmetic = Literal["lut", "dsp"]
ARITHMETICS: tuple[Arithmetic, ...] = "lut", "dsp"
MEMORIES: tuple[MemoryStyle, ...] = "logic", "block"


@dataclass(frozen=True)
class Convolver(Sliding):
    """Each lane of the result is a processing element, which multiplies every lane of the ring's beat."""

    weights: Range
    bipolar: bool
    arithmetic: Arithmetic
    memory: MemoryStyle

    @property
    def matvec(self) -> MatVec:
        ring = self.ring
        simd = ring.copies * (1 if self.depthwise else self.source.lanes)
        # Spare input lanes need the weight 0, which one bit cannot hold.
        bipolar = self.bipolar and (self.depthwise or self.source.channels % self.source.lanes == 0)
        return MatVec(
            self.source.range.including(0),
            self.weights.including(0),
            bipolar,
            self.result.range,
            ring.passes,
            ring.beats_per_pass,
            self.result.lanes,
            simd,
            self.depthwise,
            self.arithmetic,
            self.memory,
        )

    @property
    def mac_lanes(self) -> int:
        return self.result.lanes * self.taps[0] * self.taps[1] * (1 if self.depthwise else self.source.lanes)

    @property
    def latency(self) -> int:
        return self.matvec.latency + Ring.LATENCY * self.buffered

    @property
    def resources(self) -> Resources:
        return self.matvec.resources + (self.ring.resources if self.buffered else Resources())

    def foldings(self, budget: int) -> Iterator[Self]:
        shapes = [shape for shape in self._shapes(budget) if shape.cycles <= budget]
        fewest = min((shape.mac_lanes for shape in shapes), default=0)
        for shape, arithmetic, memory in product(shapes, ARITHMETICS, MEMORIES):
            if shape.mac_lanes <= 2 * fewest + 8:
                form = replace(shape, arithmetic=arithmetic, memory=memory)
                if form.matvec.feasible:
                    yield form

    def _shapes(self, budget: int) -> Iterator[Self]:
        """For each width of the input, the fewest processing elements that keep up, and the next few."""
        outputs, groups = self.result.channels, 1 if self.depthwise else self.groups
        choices = lane_choices if groups == 1 else divisors  # spare lanes would run into the next group
        for lanes in choices(self.source.channels // groups):
            for taps in self.tap_choices(lanes):
                shape = replace(self.with_lanes(lanes, lanes if self.depthwise else 1), taps=taps, depth=0)
                if self.depthwise:
                    yield shape
                elif passes := budget // (self.result.pixels * shape.ring.beats_per_pass):
                    enough = [count for count in choices(outputs // groups) if count >= ceil_div(outputs, passes)]
                    for count in enough:
                        if count in enough[:2] or outputs % count == 0 and count < 2 * enough[0]:
                            yield shape.with_lanes(lanes, count)
