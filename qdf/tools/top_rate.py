"""Folds a design, and if its rate is out of reach, finds the highest that any grouping of its pixels reaches."""

from xdsl.dialects.builtin import ModuleOp

from qdf.options import Options
from qdf.passes.fold.refusal import Refusal
from qdf.passes.pipeline import folding, pace, run_passes
from qdf.passes.pixels import most_pixels


def fold_or_refuse(integer: ModuleOp, options: Options) -> ModuleOp:
    asked = pace(options)
    if not isinstance(best := _attempt(integer, options, asked), Refusal):
        return best
    if asked is None or asked >= most_pixels(integer) or options.folding:
        raise best
    best = _attempt(integer, options, None)
    while isinstance(best, Refusal) and (reached := best.reached) and reached <= most_pixels(integer):
        best = _attempt(integer, options, max(reached - 1, asked))
        if isinstance(best, Refusal) and not 0 < (best.reached or 0) < reached:
            raise best.cause.past(options.part, options.clock_mhz, options.fps or 0, reached)
    if isinstance(best, Refusal):
        raise best
    return best


def _attempt(integer: ModuleOp, options: Options, cycles: int | None) -> ModuleOp | Refusal:
    try:
        return run_passes(folding(options, cycles), integer)
    except Refusal as refusal:
        return refusal
