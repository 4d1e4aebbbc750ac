"""Chooses every engine's form together, for the least area at a given rate.

The cost of a design is a sum of terms in two widths each: an engine's input and output, or the two ends of a stream.
Networks are nearly chains, so eliminating one width at a time finds the exact minimum quickly. The part's capacity
enters through prices, which rise on whatever overflows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from math import isqrt, prod
from typing import Protocol

import numpy as np

from qdf.hardware.engine import Engine
from qdf.hardware.integers import Array, ceil_div
from qdf.hardware.plumbing import conversion
from qdf.hardware.resources import KINDS, LUTS_PER, Resources
from qdf.hardware.stream import Stream

TIE_BREAKS = Resources(ff=0.03, lutram=0.03)
"""Area has no price for these, but of two equal designs the one with fewer is better."""
REPRICINGS = 24
HURRIES = 1, 3, 9, 27
"""When delay has a price, an engine may be this many times faster than the rate asks."""
MOST_CELLS = 2**20
"""In one table of the search. Where many layers read each other, as in a dense block, tables grow exponentially."""
ANY_RATE = 2**48
"""A budget that every form of every engine meets."""


class Foldable(Protocol):
    @property
    def least_cycles(self) -> int: ...

    def foldings(self, budget: int) -> Iterator[Engine]: ...


@dataclass(frozen=True)
class Link:
    writer: int
    reader: int
    stream: Stream


@dataclass(frozen=True)
class Infeasible:
    """Why there is no folding: an engine that cannot keep up, or a resource that overflows."""

    engine: int | None = None
    kind: str = ""
    excess: float = 0


def overflow(used: Resources, capacity: Resources) -> Infeasible | None:
    """The resource that overflows most."""
    worst = int(np.argmax(np.divide(used.amounts, np.maximum(capacity.amounts, 1))))
    excess = used.amounts[worst] - capacity.amounts[worst]
    return Infeasible(kind=KINDS[worst], excess=excess) if excess > 0 else None


def fold(
    engines: Sequence[Foldable], links: Sequence[Link], budget: int, capacity: Resources, cycle_price: float = 0
) -> list[Engine] | Infeasible:
    """`cycle_price` is the area that one cycle less of delay in an engine is worth."""
    budgets = dict.fromkeys(ceil_div(budget, hurry) for hurry in (HURRIES if cycle_price else HURRIES[:1]))
    forms = [[form for cycles in budgets for form in engine.foldings(cycles)] for engine in engines]
    if not all(forms):
        return Infeasible(engine=forms.index([]))
    terms = [_engine_term(index, choices, cycle_price) for index, choices in enumerate(forms)]
    terms += [_link_term(link, forms, budget, cycle_price) for link in links]
    prices, limits = np.array((LUTS_PER + TIE_BREAKS).amounts), np.array(capacity.amounts)
    misses: list[Infeasible] = []
    rise = 2.0
    for _ in range(REPRICINGS):
        picks = _cheapest(terms, prices)
        used = sum((term.amounts[pick] for term, pick in zip(terms, picks, strict=True)), np.zeros(len(KINDS)))
        if not (miss := overflow(Resources(*used), capacity)):
            return [choices[pick] for choices, pick in zip(forms, picks, strict=False)]
        if misses and misses[-1].kind != miss.kind:
            rise **= 0.6  # the last rise overshot
        misses.append(miss)
        if used @ prices > limits @ prices:
            break  # even the cheapest design is worth more than the whole part
        prices = prices * np.where(used > limits, rise, 1)
    return min(misses, key=lambda miss: miss.excess / max(getattr(capacity, miss.kind), 1))


def least_budget(
    engines: Sequence[Foldable], links: Sequence[Link], capacity: Resources
) -> tuple[int, list[Engine], Infeasible]:
    """The fewest cycles per frame, within 2%, at which the design fits; its engines, or none if it never does; and what
    stops it from going faster."""
    if isinstance(best := fold(engines, links, ANY_RATE, capacity), Infeasible):
        return ANY_RATE, [], best
    cycles = [engine.least_cycles for engine in engines]
    too_few, limit = max(cycles) - 1, Infeasible(engine=cycles.index(max(cycles)))
    enough, trial = ANY_RATE, max(cycles)
    while enough - too_few > max(1, too_few // 50):
        if isinstance(forms := fold(engines, links, trial, capacity), Infeasible):
            too_few, limit = trial, forms
        else:
            enough, best = trial, forms
        trial = max(min(isqrt(too_few * enough), 8 * too_few), too_few + 1)
    return enough, best, limit


Width = tuple[int, bool]
"""An engine's place in the list, and whether this is its output."""


@dataclass(frozen=True)
class _Term:
    widths: tuple[Width, Width]
    lanes: Array
    """[option, 2]"""
    amounts: Array
    """[option, kind]"""
    penalties: Array
    """The price of each option's delay."""


def _engine_term(index: int, forms: list[Engine], cycle_price: float) -> _Term:
    lanes = [(form.source.lanes, form.result.lanes) for form in forms]
    amounts = [form.resources.amounts for form in forms]
    penalties = [cycle_price and cycle_price * (form.latency + form.steps / form.result.pixels) for form in forms]
    return _Term(((index, False), (index, True)), np.array(lanes), np.array(amounts), np.array(penalties))


def _link_term(link: Link, forms: list[list[Engine]], budget: int, cycle_price: float) -> _Term:
    written, read = {f.result.lanes for f in forms[link.writer]}, {f.source.lanes for f in forms[link.reader]}
    lanes = [(a, b) for a in sorted(written) for b in sorted(read)]
    pixel = Stream(link.stream.shape[-1:], link.stream.range)
    cycles = min(budget // link.stream.pixels, pixel.channels)
    amounts, delays = zip(*(_conversion_costs(pixel, a, b, cycles) for a, b in lanes), strict=True)
    return _Term(
        ((link.writer, True), (link.reader, False)), np.array(lanes), np.array(amounts), cycle_price * np.array(delays)
    )


@lru_cache(maxsize=2**16)
def _conversion_costs(pixel: Stream, written: int, read: int, budget: int) -> tuple[tuple[float, ...], int]:
    steps = conversion(pixel.with_lanes(written), read, budget)
    return sum((step.resources for step in steps), Resources()).amounts, sum(step.latency for step in steps)


def _cheapest(terms: list[_Term], prices: Array) -> list[int]:
    """The option of each term, such that terms agree on the widths that they share."""
    factors, cells, costs = [], [], [term.amounts @ prices + term.penalties for term in terms]
    for term, cost in zip(terms, costs, strict=True):
        cell = tuple(np.unique(column, return_inverse=True)[1] for column in term.lanes.T)
        table = np.full([index.max() + 1 for index in cell], np.inf)
        np.minimum.at(table, cell, cost)
        factors.append((term.widths, table))
        cells.append(cell)
    chosen = _eliminate(factors)
    agree = ((c[0] == chosen[t.widths[0]]) & (c[1] == chosen[t.widths[1]]) for t, c in zip(terms, cells, strict=True))
    return [int(np.where(fits, cost, np.inf).argmin()) for fits, cost in zip(agree, costs, strict=True)]


def _eliminate(factors: list[tuple[tuple[Width, ...], Array]]) -> dict[Width, int]:
    """Minimizes a sum of tables, each over a few widths. The width with the fewest neighbours goes first.

    If even its table would be too large, the busiest of those neighbours is settled, at what suits its own tables best.
    """
    tables = dict(enumerate(factors))
    sizes = {width: size for widths, table in factors for width, size in zip(widths, table.shape, strict=True)}
    touching: dict[Width, set[int]] = {}
    for key, (widths, _) in tables.items():
        for width in widths:
            touching.setdefault(width, set()).add(key)

    def scope(width: Width) -> list[Width]:
        return sorted({other for key in touching[width] for other in tables[key][0]})

    def aligned(key: int, axes: list[Width]) -> Array:
        widths, table = tables.pop(key)
        for width in widths:
            touching[width].discard(key)
        table = table.transpose(sorted(range(len(widths)), key=widths.__getitem__))
        return np.expand_dims(table, [place for place, axis in enumerate(axes) if axis not in widths])

    def settle(width: Width) -> None:
        places = {key: tables[key][0].index(width) for key in touching[width]}
        rows = (np.moveaxis(tables[key][1], axis, 0).reshape(sizes[width], -1) for key, axis in places.items())
        chosen[width] = int(np.argmin(sum(row.min(axis=1) for row in rows)))
        for key, axis in places.items():
            widths, table = tables[key]
            tables[key] = widths[:axis] + widths[axis + 1 :], table.take(chosen[width], axis)

    chosen: dict[Width, int] = {}
    degrees, decisions = {width: len(scope(width)) for width in touching}, []
    for key in range(len(factors), len(factors) + len(degrees)):
        width = min(degrees, key=degrees.__getitem__)
        axes = scope(width)
        if prod(sizes[axis] for axis in axes) > MOST_CELLS:
            settle(busiest := max(axes, key=degrees.__getitem__))
            del degrees[busiest]
            degrees |= {other: len(scope(other)) for other in scope(busiest)}
            continue
        total = reduce(np.add, [aligned(old, axes) for old in sorted(touching[width])])
        rest = tuple(axis for axis in axes if axis != width)
        decisions.append((width, rest, total.argmin(axis=axes.index(width))))
        tables[key] = rest, total.min(axis=axes.index(width))
        del degrees[width]
        for other in rest:
            touching[other].add(key)
            degrees[other] = len(scope(other))
    for width, rest, best in reversed(decisions):
        chosen[width] = int(best[tuple(chosen[other] for other in rest)])
    return chosen
