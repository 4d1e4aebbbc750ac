"""Sizes buffers from the engines' schedules, with no simulation.

Let every engine work at an even pace, so that each takes one period for a frame, or less, and start it as late as its
readers allow. That timetable repeats for ever and breaks no dependency. Buffers that hold what is in flight in it let
the hardware keep to it; and hardware that does each thing as soon as it can is never behind a timetable that it could
keep to. So the design cannot hang, and it reaches the period of its slowest engine.
"""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np

from qdf.hardware.engine import Engine, Schedule
from qdf.hardware.integers import Array
from qdf.hardware.plumbing import Fifo, Fork
from qdf.hardware.stream import Stream

Edge = tuple[int, int]
"""The writer's and the reader's places in a list of engines, in which writers come first."""

INSTANT = 1e-4
HEADROOM = 4
"""The cycles from a place becoming free until a writer that has stalled can use it."""


@dataclass(frozen=True)
class Timetable:
    engines: Sequence[Engine]
    edges: Sequence[Edge]
    cut: Set[int] = frozenset()
    """The places in `edges` that get a FIFO even if no beat has to wait there."""

    @cached_property
    def period(self) -> int:
        return max(engine.cycles for engine in self.engines)

    def depths(self) -> list[int]:
        """For each edge, the beats that its buffer must hold: the reader's own if it has one, or else a FIFO.

        One timetable has the kernels' latencies, and keeps the rate. The other has none, since a stalled pipeline
        may hold a single beat, and is safe under any stalls.
        """
        schedules = [engine.schedule() for engine in self.engines]
        timed, untimed = (self._depths(schedules, latency) for latency in (True, False))
        return list(map(max, timed, untimed))

    def latency(self) -> int:
        """The cycles from a lone frame's first beat in to its last beat out, if no buffer fills."""
        written: list[Array] = []
        for index, engine in enumerate(self.engines):
            schedule = engine.schedule()
            arrivals = [written[writer] for writer, reader in self.edges if reader == index] or [
                np.arange(engine.source.beats)
            ]
            waited = np.maximum.accumulate(np.append(0, np.max(arrivals, axis=0) - schedule.reads))
            written.append(
                schedule.writes + waited[np.searchsorted(schedule.reads, schedule.writes, "right")] + engine.latency
            )
        return max(int(times[-1]) for times in written) + 1

    def _depths(self, schedules: list[Schedule], latency: bool) -> list[int]:
        period = self.period
        durations = self._durations()

        def times(engine: int, steps: Array) -> Array:
            frames, within = np.divmod(steps, self.engines[engine].steps)
            return frames * period + within * (durations[engine] / self.engines[engine].steps)

        delays = [engine.latency * latency for engine in self.engines]
        lags, uneven = [], []
        for place, (writer, reader) in enumerate(self.edges):
            waits = times(writer, schedules[writer].writes) - times(reader, schedules[reader].reads)
            uneven.append(np.ptp(waits) > INSTANT)
            may_queue = schedules[reader].frees is None and (uneven[-1] or isinstance(self.engines[writer], Fork))
            lags.append(waits.max() + delays[writer] + (Fifo.LATENCY if may_queue else place in self.cut) * latency)
        starts = self._starts(lags)

        depths, unbuffered = [], list(delays)  # the latency since the last ring, all of which a stall freezes
        for place, ((writer, reader), lag, is_uneven) in enumerate(zip(self.edges, lags, uneven, strict=True)):
            frees, slack = schedules[reader].frees, starts[reader] - starts[writer] - lag > INSTANT
            if frees is None:
                unbuffered[reader] = max(unbuffered[reader], unbuffered[writer] + (place in self.cut) + delays[reader])
            if frees is None and not slack and not is_uneven:
                depths.append(0)
                continue
            headroom = (unbuffered[writer] + HEADROOM) * latency if slack or frees is not None else 0
            written = starts[writer] + times(writer, schedules[writer].writes) + delays[writer]
            freed = starts[reader] + times(reader, schedules[reader].reads if frees is None else frees)
            depths.append(_most_in_flight(written, freed + headroom, period))
        return depths

    def _durations(self) -> list[int]:
        """How long each engine takes over a frame.

        Engines that work on one pixel a frame, as after a global pool, go as fast as their slowest neighbour of that
        kind allows. Each would otherwise add a whole period to what a skip around them has to hold.
        """
        hurries = [engine.source.pixels == engine.result.pixels == 1 for engine in self.engines]
        durations = [
            engine.cycles if hurry else self.period for engine, hurry in zip(self.engines, hurries, strict=True)
        ]
        linked = [(a, b) for a, b in self.edges if hurries[a] and hurries[b]]
        while any(durations[a] != durations[b] for a, b in linked):
            for a, b in linked + linked[::-1]:
                durations[a] = durations[b] = max(durations[a], durations[b])
        return durations

    def _starts(self, lags: list[float]) -> list[float]:
        """As late as the outputs allow, so that beats wait right after a fork, where they are narrowest."""
        earliest = [0.0] * len(self.engines)
        for (writer, reader), lag in zip(self.edges, lags, strict=True):
            earliest[reader] = max(earliest[reader], earliest[writer] + lag)
        latest: dict[int, float] = {}
        for (writer, reader), lag in zip(self.edges[::-1], lags[::-1], strict=True):
            latest[writer] = min(latest.get(writer, np.inf), latest.get(reader, earliest[reader]) - lag)
        return [latest.get(index, start) for index, start in enumerate(earliest)]


def camera_backlog(stream: Stream, share: float) -> int:
    """How far a camera gets ahead of an even pace, sending each row in a burst and all within `share` of a period."""
    rows = stream.shape[1] if len(stream.shape) == 4 else 1
    ahead = min(ceil(stream.beats * (1 - share)) + ceil(stream.beats / rows), stream.beats)
    return ahead + Fifo.LATENCY + HEADROOM


def _most_in_flight(written: Array, freed: Array, period: int) -> int:
    """The most beats that have been written, in any frame, by the time that one is freed."""
    frames, phase = np.divmod(freed + INSTANT - written[0], period)
    counts = frames * len(written) + np.searchsorted(written - written[0], phase, "right")
    return max(int((counts - np.arange(len(freed))).max()), 1)
