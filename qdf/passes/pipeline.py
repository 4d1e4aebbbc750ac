"""The passes, in the order in which `qdf build` runs them."""

from collections.abc import Iterable
from dataclasses import fields, replace

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from qdf.options import Options
from qdf.passes.choose_requantizers import ChooseRequantizersPass
from qdf.passes.floorplan import FloorplanPass
from qdf.passes.fold import FoldPass
from qdf.passes.group_pixels import GroupPixelsPass
from qdf.passes.keep_tail import KeepTailPass
from qdf.passes.legalize.channels_last import ChannelsLastPass
from qdf.passes.legalize.weights import LegalizeWeightsPass
from qdf.passes.legalize.windows import SimplifyWindowsPass
from qdf.passes.lower import LowerPass
from qdf.passes.narrow_ranges import NarrowRangesPass
from qdf.passes.partition import PartitionPass
from qdf.passes.size_buffers import SizeBuffersPass
from qdf.passes.streamline import StreamlinePass
from qdf.passes.sweep_weights import SweepWeightsPass
from qdf.passes.widen_ranges import WidenRangesPass

LEGALIZE = [ChannelsLastPass(), SimplifyWindowsPass(), LegalizeWeightsPass()]
STREAMLINE = [StreamlinePass(), NarrowRangesPass()]
LOWER = [ChooseRequantizersPass(), PartitionPass(), LowerPass()]


def ending(options: Options) -> list[ModulePass]:
    """What changes the model itself."""
    return [KeepTailPass(options.tail_bits)] if options.tail == "device" else []


def folding(options: Options) -> list[ModulePass]:
    """From the integer IR to a design with all its choices made."""
    fold = FoldPass(**{field.name: getattr(options, field.name) for field in fields(FoldPass)})
    return [
        WidenRangesPass() if options.reloadable else ChooseRequantizersPass(),
        PartitionPass(),
        GroupPixelsPass(options.ports, options.folding),
        LowerPass(),
        replace(fold, weights="bitstream") if "hls" in options.backends else fold,
    ]


def finishing(options: Options) -> list[ModulePass]:
    return [
        SweepWeightsPass(),
        FloorplanPass(options.part, options.budget, options.video),
        SizeBuffersPass(options.video, options.logic_levels),
    ]


def pipeline(options: Options) -> list[ModulePass]:
    return [*ending(options), *LEGALIZE, *STREAMLINE, *folding(options), *finishing(options)]


def run_passes(passes: Iterable[ModulePass], module: ModuleOp) -> ModuleOp:
    """A transformed copy, verified after each pass."""
    module = module.clone()
    for step in passes:
        step.apply(Context(), module)
        module.verify()
    return module
