"""What the compiler knows of the hardware that runs one op."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from qdf.hardware.integers import Array
from qdf.hardware.resources import Resources
from qdf.hardware.stream import Stream, lane_choices


@dataclass(frozen=True)
class Schedule:
    """The order of an engine's reads and writes in one frame, as the step in which each beat happens."""

    reads: Array
    """When each input beat must have arrived."""
    writes: Array
    """When each output beat is complete."""
    frees: Array | None = None
    """For an engine that buffers its input, when each beat's place can be written again."""


@dataclass(frozen=True)
class Engine:
    """As it stands, this passes each beat on through wires. With several inputs or outputs, all move in step."""

    source: Stream
    result: Stream

    @property
    def steps(self) -> int:
        """The cycles of work in a frame."""
        return max(self.source.beats, self.result.beats)

    @property
    def cycles(self) -> int:
        """The least time between frames."""
        return max(self.steps, self.source.beats)

    @property
    def least_cycles(self) -> int:
        """The cycles of its fastest form. A beat holds one pixel at most."""
        return max(self.source.pixels, self.result.pixels)

    @property
    def buffered(self) -> bool:
        """Whether its input waits in a buffer of its own, whose depth the timetable gives."""
        return False

    @property
    def latency(self) -> int:
        """The cycles from the step that completes a beat until it is offered."""
        return 0

    @property
    def resources(self) -> Resources:
        return Resources()

    @property
    def mac_lanes(self) -> int:
        return 0

    @property
    def dram_words(self) -> int:
        """What it reads from DRAM in a frame."""
        return 0

    def schedule(self) -> Schedule:
        return Schedule(np.arange(self.source.beats), np.arange(self.result.beats))

    def foldings(self, budget: int) -> Iterator[Self]:
        """The forms of this engine worth trying, of those that take at most `budget` cycles."""
        for lanes in sufficient_lanes(self.source, budget):
            yield self.with_lanes(lanes, lanes)

    def with_lanes(self, source: int, result: int) -> Self:
        return replace(self, source=self.source.with_lanes(source), result=self.result.with_lanes(result))


def sufficient_lanes(stream: Stream, budget: int) -> list[int]:
    """The narrowest beats that carry the stream in `budget` cycles, and a few wider ones that may suit a neighbour."""
    enough = [lanes for lanes in lane_choices(stream.channels) if stream.with_lanes(lanes).beats <= budget]
    return [lanes for lanes in enough if lanes <= max(8, 3 * enough[0])]
