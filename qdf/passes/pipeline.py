"""The passes, in the order in which `qdf build` runs them."""

from collections.abc import Iterable

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from qdf.options import Options
from qdf.passes.choose_requantizers import ChooseRequantizersPass
from qdf.passes.fold import FoldPass
from qdf.passes.legalize.channels_last import ChannelsLastPass
from qdf.passes.legalize.weights import LegalizeWeightsPass
from qdf.passes.legalize.windows import SimplifyWindowsPass
from qdf.passes.lower import LowerPass
from qdf.passes.narrow_ranges import NarrowRangesPass
from qdf.passes.partition import PartitionPass
from qdf.passes.size_buffers import SizeBuffersPass
from qdf.passes.streamline import StreamlinePass

LEGALIZE = [ChannelsLastPass(), SimplifyWindowsPass(), LegalizeWeightsPass()]
STREAMLINE = [StreamlinePass(), NarrowRangesPass()]
LOWER = [ChooseRequantizersPass(), PartitionPass(), LowerPass()]


def after_legalizing(options: Options) -> list[ModulePass]:
    return [*STREAMLINE, *LOWER, FoldPass(options.fps, options.clock_mhz, options.part), SizeBuffersPass()]


def pipeline(options: Options) -> list[ModulePass]:
    return [*LEGALIZE, *after_legalizing(options)]


def run_passes(passes: Iterable[ModulePass], module: ModuleOp) -> ModuleOp:
    """A transformed copy, verified after each pass."""
    module = module.clone()
    for step in passes:
        step.apply(Context(), module)
        module.verify()
    return module
