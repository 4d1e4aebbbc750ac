"""Says why a design cannot be folded, and what would help."""

from dataclasses import dataclass

from qdf.errors import QdfError
from qdf.hardware.budget import Budget
from qdf.hardware.folding import Infeasible
from qdf.hardware.spilling import USABLE_BANDWIDTH
from qdf.passes.fold.problem import Problem


class Refusal(QdfError):
    cause: "Cause"
    reached: int | None = None
    """The fewest cycles per frame at which the design fits, if it does at all."""


@dataclass(frozen=True)
class Cause:
    what: str
    way_out: str

    @staticmethod
    def of(limit: Infeasible, problem: Problem, usable: Budget, freer: list[str]) -> "Cause":
        """`freer` are the options that the user could loosen."""
        if limit.engine is not None:
            choice = problem.choices[limit.engine]
            what = f"is more than {choice.name} can take, {choice.limit}"
            return Cause(what, "other pins" if choice.pin else "a faster clock")
        if limit.kind == "dies":
            what = "overfills a die"
        elif limit.kind == "dram":
            what = f"needs over {USABLE_BANDWIDTH:.0%} of the DRAM's bandwidth"
        else:
            amount = getattr(usable.total, limit.kind)
            what = f"needs {amount + limit.excess:,.0f} {limit.kind.upper()} of the {amount:,.0f} that are usable"
        pins = ["other pins"] * any(choice.pin for choice in problem.choices)
        return Cause(what, " or ".join([*freer, *pins, "a larger --part"]))

    def at_any_rate(self, part: str) -> Refusal:
        refusal = Refusal(f"the model does not fit {part} at any rate: it {self.what}", f"choose {self.way_out}")
        refusal.cause = self
        return refusal

    def past(self, part: str, clock_mhz: float, fps: float, reached: int) -> Refusal:
        rate = clock_mhz * 1e6 / reached
        most = int(rate) if rate >= 100 else int(rate * 1e4) / 1e4
        refusal = Refusal(
            f"{part} cannot reach {fps:,.10g} frames/s at {clock_mhz:g} MHz; "
            f"it reaches {most:,.10g}, and going faster {self.what}",
            f"use --fps {most:.10g} or less, or {self.way_out}",
        )
        refusal.cause, refusal.reached = self, reached
        return refusal
