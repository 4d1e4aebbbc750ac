"""How quantizers round, in float64."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

TIE = 1e-9
"""A value this close to a boundary between two steps lies on it."""

ROUNDINGS: dict[str, Callable[[NDArray[Any]], NDArray[Any]]] = {
    "half_even": np.rint,
    "half_up": lambda x: np.sign(x) * np.floor(np.abs(x) + 0.5),
    "half_down": lambda x: np.sign(x) * np.ceil(np.abs(x) - 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
    "up": lambda x: np.sign(x) * np.ceil(np.abs(x)),
    "down": np.trunc,
}


def round_steps(values: NDArray[Any], rounding: str) -> NDArray[Any]:
    boundaries = np.rint(2 * values) / 2
    return ROUNDINGS[rounding](np.where(np.abs(values - boundaries) <= TIE, boundaries, values))
