"""The `qstream` dialect: engines that all run at once, joined by streams.

Each op means what its `qint` twin means. It adds how it is folded, in its streams' lanes and its properties, and an
`Engine` that says what that costs and when it reads and writes. Weights stay logical, so that any backend can use them.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar, cast

import numpy as np
from xdsl.ir import Attribute, Block, Dialect, Region, SSAValue, Use
from xdsl.irdl import irdl_op_definition, operand_def, prop_def, result_def, var_operand_def, var_result_def

from qdf.dialects import qint
from qdf.dialects.attributes import INTEGER, INTEGERS, TEXT, ValueAttr
from qdf.dialects.core import Broadcast, DeviceOp, MoveOp, Reshape, Take, TensorOp, Transpose
from qdf.dialects.op import Op, layer_of, require
from qdf.dialects.types import StreamType, range_of, shape_of, stream_of
from qdf.dialects.windowed import Windowed
from qdf.errors import QdfError
from qdf.hardware.convolution import ARITHMETICS, WEIGHT_MEMORIES, Convolver
from qdf.hardware.dot_products import DSP_BITS_BY_FAMILY, DSP_WIDE_BITS
from qdf.hardware.engine import Engine
from qdf.hardware.gather import Gather
from qdf.hardware.integers import Array
from qdf.hardware.lookup import Lookup
from qdf.hardware.matvec import WeightMemory
from qdf.hardware.memories import MEMORIES, bit_columns
from qdf.hardware.plumbing import Crossing, Fifo, Fork, Repack, Reshaping, Selection
from qdf.hardware.pooling import Pooler
from qdf.hardware.product import Product
from qdf.hardware.recurrence import Recurrence
from qdf.hardware.requantizing import Requantizing
from qdf.hardware.sliding import Sliding
from qdf.hardware.stream import Stream
from qdf.hardware.sweeping import Sweeper, Swept
from qdf.hardware.timing import Timetable
from qdf.hardware.window import Shape

Convolving = TypeVar("Convolving", bound=Convolver)


class EngineOp(Op):
    die = prop_def(INTEGER, default_value=ValueAttr(0))

    @property
    def engine(self) -> Engine:
        raise NotImplementedError

    def settings(self, engine: Any) -> dict[str, Any]:
        """The properties that make this op another form of its engine."""
        return {}

    @property
    def streams(self) -> tuple[Stream, Stream]:
        return stream_of(self.operands[0]), stream_of(self.results[0])

    @property
    def dsp_bits(self) -> int:
        device = self.parent_op()
        return DSP_BITS_BY_FAMILY[device.family.data] if isinstance(device, DeviceOp) else DSP_WIDE_BITS

    def tried(self, operands: Sequence[Attribute], results: Sequence[Attribute], settings: dict[str, Any]) -> Engine:
        """The engine that it would be with these types and properties, which must pass the verifier."""
        block, device = Block(arg_types=operands), cast(DeviceOp, self.parent_op())
        block.add_op(op := self.rebuilt(block.args, *results, **settings))
        DeviceOp.create(properties=dict(device.properties), regions=[Region(block)])
        op.verify_()
        return op.engine

    def require_equal_lanes(self) -> None:
        lanes = {stream_of(value).lanes for value in (*self.operands, *self.results)}
        require(len(lanes) == 1, "the op's streams differ in their lanes")


class OneStreamOp(EngineOp, TensorOp):
    result = result_def(StreamType)


class BufferingOp(OneStreamOp):
    """An op that may hold its input in a ring buffer, whose `depth` is 0 until it is sized."""

    depth = prop_def(INTEGER, default_value=ValueAttr(0))

    def require_depth(self) -> None:
        if not self.depth.data:
            raise QdfError(f"the buffer of {layer_of(self)} has no depth", "run qstream-size-buffers first")


class SlidingOp(BufferingOp, Windowed):
    source = operand_def(StreamType)
    taps = prop_def(INTEGERS, default_value=ValueAttr((1, 1)))

    @property
    def engine(self) -> Sliding:
        raise NotImplementedError

    def settings(self, engine: Any) -> dict[str, Any]:
        return {"taps": engine.taps, "depth": engine.depth}

    def verify_(self) -> None:
        super().verify_()
        engine = self.engine
        allowed = engine.tap_choices if engine.buffered else [(1, 1)]
        require(engine.taps in allowed, "a beat holds one tap, or whole rows or columns of taps")
        ring = engine.ring
        require(not 0 < ring.depth < min(ring.span, ring.image_beats), "the buffer cannot hold one window")
        if engine.depthwise:
            self.require_equal_lanes()
        elif engine.groups > 1:
            whole = all(side.channels // engine.groups % side.lanes == 0 for side in self.streams)
            require(whole, "the lanes do not divide a group's channels")


class ReloadableOp(OneStreamOp):
    """If `reloadable`, its constants come through the load port, and its hardware suits any others of their type."""

    reloadable = prop_def(INTEGER, default_value=ValueAttr(0))


class ContractingOp(SlidingOp, ReloadableOp, qint.IntegerConvolution):
    arithmetic = prop_def(TEXT, default_value=ValueAttr("lut"))

    def convolver(self, kind: type[Convolving], memory: WeightMemory, **more: Any) -> Convolving:
        weights, fold, reloadable = self.weights.data, (self.taps.data, self.depth.data), bool(self.reloadable.data)
        values = weights.range.whole_word if reloadable else weights.range
        style = self.arithmetic.data, memory, reloadable, self.dsp_bits
        return kind(*self.streams, self.window.data, self.groups, *fold, values, weights.bipolar, *style, **more)

    @property
    def engine(self) -> Convolver:
        raise NotImplementedError

    def settings(self, engine: Any) -> dict[str, Any]:
        return super().settings(engine) | {"arithmetic": engine.arithmetic}

    def verify_(self) -> None:
        require(self.arithmetic.data in ARITHMETICS, 'arithmetic is "lut" or "dsp"')
        super().verify_()
        require(self.engine.matvec.feasible, "the words are too wide for a DSP")


@irdl_op_definition
class ConvOp(ContractingOp):
    name = "qstream.conv"
    memory = prop_def(TEXT, default_value=ValueAttr("logic"))

    @property
    def engine(self) -> Convolver:
        return self.convolver(Swept if self.memory.data == "dram" else Convolver, self.memory.data)

    def settings(self, engine: Any) -> dict[str, Any]:
        return super().settings(engine) | {"memory": engine.memory}

    def verify_(self) -> None:
        require(self.memory.data in WEIGHT_MEMORIES, 'memory is "logic", "block", "ultra" or "dram"')
        whole = self.memory.data != "dram" or all(side.channels % side.lanes == 0 for side in self.streams)
        require(whole, "with weights in DRAM, the lanes divide the channels")
        super().verify_()
        require(self.memory.data != "dram" or self.groups == 1, "a grouped convolution cannot have weights in DRAM")


@irdl_op_definition
class SweepOp(ContractingOp):
    """A convolution with its weights in DRAM. Its images make equal runs, one for each set of the result's channels."""

    name = "qstream.sweep"

    @property
    def sweeps(self) -> int:
        return len(self.weights.array) // shape_of(self.result)[-1]

    @property
    def macs(self) -> int:
        return super().macs // self.sweeps

    @property
    def engine(self) -> Sweeper:
        return self.convolver(Sweeper, "dram", sweeps=self.sweeps)

    def convolve(self, images: Array, fill: int) -> Array:
        runs, sets = np.split(images, self.sweeps, axis=1), np.split(self.weights.array, self.sweeps)
        patches = (self.window.data.patches(run, fill) for run in runs)
        sums = (
            np.tensordot(x, w.astype(x.dtype), ([-3, -2, -1], [1, 2, 3])) for x, w in zip(patches, sets, strict=True)
        )
        return np.concatenate(list(sums), axis=1)

    def result_shape(self) -> Shape:
        (images, *image, outputs), result = super().result_shape(), self.streams[1]
        whole = self.groups == 1 and result.lanes == result.channels and outputs % result.channels == 0
        require(whole and images % self.sweeps == 0, "a sweep gives one whole set of outputs to each run of images")
        return (images, *image, result.channels)


@irdl_op_definition
class PoolOp(SlidingOp, qint.IntegerPooling):
    name = "qstream.pool"

    @property
    def engine(self) -> Pooler:
        groups = shape_of(self.source)[-1]
        return Pooler(*self.streams, self.window.data, groups, self.taps.data, self.depth.data, self.is_max)

    def verify_(self) -> None:
        super().verify_()
        require(range_of(self.result) == self.proven_range(), "a pool's range must be exactly the proven one")


@irdl_op_definition
class ThresholdOp(ReloadableOp, qint.Thresholding):
    name = "qstream.threshold"
    source = operand_def(StreamType)

    @property
    def engine(self) -> Requantizing[Any]:
        return Requantizing(*self.streams, self.unit().for_any_thresholds() if self.reloadable.data else self.unit())

    def verify_(self) -> None:
        super().verify_()
        self.require_equal_lanes()


@irdl_op_definition
class ScaleOp(OneStreamOp, qint.Scaling):
    name = "qstream.scale"
    terms = var_operand_def(StreamType)

    @property
    def engine(self) -> Requantizing[Any]:
        return Requantizing(*self.streams, self.unit(self.dsp_bits))

    def verify_(self) -> None:
        super().verify_()
        self.require_equal_lanes()


@irdl_op_definition
class MultiplyOp(OneStreamOp, qint.Multiplying):
    name = "qstream.multiply"
    lhs = operand_def(StreamType)
    rhs = operand_def(StreamType)
    arithmetic = prop_def(TEXT, default_value=ValueAttr("lut"))

    @property
    def engine(self) -> Product:
        return Product(*self.streams, range_of(self.rhs), self.drop.data, self.arithmetic.data, self.dsp_bits)

    def settings(self, engine: Any) -> dict[str, Any]:
        return {"arithmetic": engine.arithmetic}

    def verify_(self) -> None:
        require(self.arithmetic.data in ARITHMETICS, 'arithmetic is "lut" or "dsp"')
        super().verify_()
        self.require_equal_lanes()


@irdl_op_definition
class LookupOp(OneStreamOp, qint.LookingUp):
    name = "qstream.lookup"
    source = operand_def(StreamType)
    memory = prop_def(TEXT, default_value=ValueAttr("logic"))

    @property
    def rows(self) -> Array:
        """The table, as far as the operand reaches."""
        return self.table.array[: range_of(self.source).hi + 1].astype("int64")

    @property
    def engine(self) -> Lookup:
        columns = sum(bool(column.any()) for column in bit_columns(self.rows, range_of(self.result).bits))
        return Lookup(*self.streams, columns, self.memory.data)

    def settings(self, engine: Any) -> dict[str, Any]:
        return {"memory": engine.memory}

    def verify_(self) -> None:
        require(self.memory.data in MEMORIES, 'memory is "logic" or "block"')
        super().verify_()
        self.require_equal_lanes()


@irdl_op_definition
class RecurrenceOp(OneStreamOp, qint.Recurring):
    name = "qstream.recurrence"
    source = operand_def(StreamType)
    stages = prop_def(INTEGER, default_value=ValueAttr(1))

    @property
    def engine(self) -> Recurrence:
        is_root, bits = self.function.data == "root", self.proven_range().bits
        return Recurrence(*self.streams, is_root, self.least.data, bits, self.stages.data)

    def settings(self, engine: Any) -> dict[str, Any]:
        return {"stages": engine.stages}

    def verify_(self) -> None:
        super().verify_()
        require(all(side.lanes == 1 for side in self.streams), "a recurrence takes one lane")
        require(1 <= self.stages.data <= self.engine.bits, "a recurrence has from one stage to one for each bit")


class WiringOp(OneStreamOp, MoveOp):
    source = operand_def(StreamType)

    def verify_(self) -> None:
        super().verify_()
        require(range_of(self.source).bits == range_of(self.result).bits, "wires cannot change the elements' width")


@irdl_op_definition
class ReshapeOp(WiringOp, Reshape):
    name = "qstream.reshape"

    @property
    def engine(self) -> Reshaping:
        return Reshaping(*self.streams)

    def verify_(self) -> None:
        super().verify_()
        self.require_equal_lanes()
        require(all(side.channels % side.lanes == 0 for side in self.streams), "a reshape cannot have spare lanes")


@irdl_op_definition
class SelectOp(WiringOp, Take):
    name = "qstream.select"

    @property
    def engine(self) -> Selection:
        return Selection(*self.streams)

    def verify_(self) -> None:
        super().verify_()
        whole = all(side.lanes == side.channels for side in self.streams)
        require(whole and self.axis.data == len(shape_of(self.source)) - 1, "a select picks channels of whole pixels")


class GatherOp(BufferingOp, WiringOp):
    """Gives the elements in another order, or some of them more than once."""

    @property
    def engine(self) -> Gather:
        return Gather(*self.streams, self.depth.data, self.source_axes)

    @property
    def source_axes(self) -> Shape:
        return tuple(range(len(shape_of(self.source))))

    def settings(self, engine: Any) -> dict[str, Any]:
        return {"depth": engine.depth}

    def verify_(self) -> None:
        super().verify_()
        engine, (source, result) = self.engine, self.streams
        require(engine.keeps_pixels or source.lanes == result.lanes == 1, "moving the last axis takes one lane")
        if source.channels > 1:
            self.require_equal_lanes()
        require(engine.depth == 0 or engine.depth >= engine.route.span, "the buffer cannot hold one window")


@irdl_op_definition
class TransposeOp(GatherOp, Transpose):
    name = "qstream.transpose"

    @property
    def source_axes(self) -> Shape:
        return self.order.data


@irdl_op_definition
class BroadcastOp(GatherOp, Broadcast):
    name = "qstream.broadcast"


@irdl_op_definition
class TakeOp(GatherOp, Take):
    name = "qstream.take"

    @property
    def engine(self) -> Gather:
        return replace(super().engine, picks=(self.axis.data, tuple(self.indices.array.tolist())))

    def verify_(self) -> None:
        require(self.axis.data != len(shape_of(self.source)) - 1, "channels are picked by a select")
        super().verify_()


class CarryOp(WiringOp):
    """Passes the tensor on as it is."""

    def evaluate(self, *operands: Array) -> Array:
        return operands[0]


@irdl_op_definition
class RepackOp(CarryOp):
    name = "qstream.repack"

    @property
    def engine(self) -> Repack:
        return Repack(*self.streams)

    def verify_(self) -> None:
        super().verify_()
        require(self.engine.feasible, "a repack changes the lanes by a whole factor, or to or from a whole pixel")


@irdl_op_definition
class FifoOp(CarryOp):
    name = "qstream.fifo"
    depth = prop_def(INTEGER)

    @property
    def engine(self) -> Fifo:
        return Fifo(*self.streams, self.depth.data)

    def settings(self, engine: Any) -> dict[str, Any]:
        return {"depth": engine.depth}

    def verify_(self) -> None:
        super().verify_()
        self.require_equal_lanes()
        require(self.depth.data >= 1, "a FIFO holds at least one beat")


@irdl_op_definition
class CrossOp(CarryOp):
    """Takes a stream from `origin` to its own die, which is a neighbour."""

    name = "qstream.cross"
    origin = prop_def(INTEGER)

    @property
    def engine(self) -> Crossing:
        return Crossing(*self.streams)

    def verify_(self) -> None:
        super().verify_()
        self.require_equal_lanes()
        require(abs(self.origin.data - self.die.data) == 1, "a stream crosses to a neighbouring die")


@irdl_op_definition
class ForkOp(EngineOp):
    name = "qstream.fork"
    source = operand_def(StreamType)
    copies = var_result_def(StreamType)

    def evaluate(self, *operands: Array) -> list[Array]:
        return [operands[0]] * len(self.copies)

    @property
    def engine(self) -> Fork:
        return Fork(*self.streams, len(self.copies))

    def verify_(self) -> None:
        require(set(self.result_types) == {self.source.type}, "a fork's copies must have its operand's type")


def engine_ops(device: DeviceOp) -> list[EngineOp]:
    for op in device.steps:
        if not isinstance(op, EngineOp):
            raise QdfError(f"{layer_of(op)} is not lowered to streams", "run qint-lower-to-streams first")
    return cast(list[EngineOp], device.steps)


def timetable(device: DeviceOp) -> tuple[Timetable, list[Use]]:
    """With the operand that each of its edges stands for. The input ports come first, as engines of wires."""
    ports, ops = device.block.args, engine_ops(device)
    writers: dict[SSAValue, int] = {
        value: place for place, values in enumerate([*zip(ports), *(op.results for op in ops)]) for value in values
    }
    edges = [(writers[value], place) for place, op in enumerate(ops, len(ports)) for value in op.operands]
    engines = [Engine(stream_of(port), stream_of(port)) for port in ports] + [op.engine for op in ops]
    return Timetable(engines, edges), [Use(op, index) for op in ops for index in range(len(op.operands))]


QSTREAM = Dialect(
    "qstream",
    [
        *(ConvOp, SweepOp, PoolOp, ThresholdOp, ScaleOp, MultiplyOp, LookupOp, RecurrenceOp),
        *(ReshapeOp, SelectOp, TransposeOp, BroadcastOp, TakeOp),
        *(RepackOp, FifoOp, CrossOp, ForkOp),
    ],
)
