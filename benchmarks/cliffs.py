"""Prints the most that doubling the rate multiplies each model's estimated area by, from a tenth of its rate up.

python benchmarks/cliffs.py MODELS [NAME or GROUP]...
"""

import sys
from itertools import count

from corpus import header, models, row

import qdf
from qdf.hardware.resources import Resources

STEPS_PER_DOUBLING = 2


def main(folder: str, *names: str) -> None:
    header("Model", "From frames/s", "To", "Worst doubling", "From frames/s")
    for model in models(folder, *names):
        integer = qdf.lower(model.proto, "integer", **model.inputs)
        rates, areas = [], []
        for step in count():
            rate = model.spec["fps"] / 10 * 2 ** (step / STEPS_PER_DOUBLING)
            try:
                design = qdf.lower(integer, "design", start="integer", fps=rate, weights="bitstream", **model.part)
            except qdf.QdfError:
                break
            rates.append(round(rate))
            areas.append(sum((op.engine.resources for op in design.walk() if hasattr(op, "engine")), Resources()).area)
        factor, rate = max((b / a, r) for a, b, r in zip(areas, areas[STEPS_PER_DOUBLING:], rates, strict=False))
        row(f"`{model.name}`", rates[0], rates[-1], f"{factor:.2f}×", rate)


if __name__ == "__main__":
    main(*sys.argv[1:])
