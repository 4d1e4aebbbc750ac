"""The unit that multiplies a stream of vectors by constant weights."""

from dataclasses import dataclass
from functools import cache
from typing import Literal

from qdf.hardware.adders import Logic, adder, counter
from qdf.hardware.dot_products import BitDot, DspDot, RowDot
from qdf.hardware.integers import Range, ceil_div
from qdf.hardware.memories import MemoryStyle, cheaper_style, rom
from qdf.hardware.resources import Resources

TRITS_PER_BYTE = 5
TRIT_DECODER = Resources(lut=7, ff=8)
HANDSHAKE = Logic(lut=8, ff=12)


@dataclass(frozen=True)
class MatVec:
    """For each of `groups` sets of weights in turn, takes `steps` beats and gives one beat of `pe` sums.

    A beat holds `simd` activations for all PEs, or if `depthwise`, element s * pe + p for PE p.
    """

    activations: Range
    weights: Range
    bipolar: bool
    """Whether every weight is -1 or +1."""
    result: Range
    groups: int
    steps: int
    pe: int
    simd: int
    depthwise: bool
    arithmetic: Literal["lut", "dsp"]
    memory: MemoryStyle

    @property
    def dot(self) -> BitDot | RowDot | DspDot:
        sharers = 0 if self.arithmetic == "lut" else 1 if self.depthwise else self.pe
        return _dot(self.activations, self.weights, self.bipolar, self.simd, self.result.bits, sharers)

    @property
    def feasible(self) -> bool:
        dot = self.dot
        return not isinstance(dot, DspDot) or dot.feasible

    @property
    def latency(self) -> int:
        """The cycles from taking a sum's last beat to offering the sum."""
        return self.dot.latency + self.packs_trits + 4

    @property
    def packs_trits(self) -> bool:
        """Whether the ROM holds five weights in each byte."""
        return self._weight_rom(self.dot.weight_bits)[1]

    @property
    def correction_memory(self) -> MemoryStyle:
        return cheaper_style(rom, self.groups, self.pe * self.result.bits)

    @property
    def resources(self) -> Resources:
        dot, bits = self.dot, self.result.bits
        inputs = self.simd * (self.pe if self.depthwise else 1) * self.activations.bits
        registers = Logic(ff=2 * inputs + self.pe * (self.simd * dot.weight_bits + bits))
        logic = (dot.logic + adder(bits)) * self.pe + _control(self.groups, self.steps) + registers
        rest = self._weight_rom(dot.weight_bits)[0] + rom(self.groups, self.pe * bits, self.correction_memory)
        if isinstance(dot, DspDot):
            rest += Resources(dsp=self.simd * ceil_div(self.pe, dot.fields))
        return logic.resources + rest

    def _weight_rom(self, bits: int) -> tuple[Resources, bool]:
        depth, lanes = self.groups * self.steps, self.pe * self.simd
        plain = rom(depth, lanes * bits, self.memory)
        if bits == 2 and self.weights.lo >= -1:
            codes = ceil_div(lanes, TRITS_PER_BYTE)
            packed = rom(depth, 8 * codes, self.memory) + TRIT_DECODER * codes
            if packed.area < plain.area:
                return packed, True
        return plain, False


@cache
def _dot(
    activations: Range, weights: Range, bipolar: bool, simd: int, bits: int, dsp_sharers: int
) -> BitDot | RowDot | DspDot:
    if dsp_sharers:
        return DspDot(activations, weights, bipolar, simd, bits, dsp_sharers)
    kind = BitDot if bipolar and Range(0, 1).covers(activations) else RowDot
    return kind(activations, weights, bipolar, simd, bits)


@cache
def _control(groups: int, steps: int) -> Logic:
    return HANDSHAKE + counter(groups) + counter(steps) + counter(groups * steps)
