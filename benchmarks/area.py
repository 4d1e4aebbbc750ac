"""Prints each baseline model's synthesized area beside FINN+'s, by kind of kernel, as a Markdown table.

python benchmarks/area.py MODELS, where MODELS is a folder of NAME.onnx.xz with a models.toml.
"""

import lzma
import sys
import tomllib
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from qdf.frontends.inputs import Inputs
from qdf.hardware.resources import Resources
from qdf.options import Options
from qdf.tools.build import build
from qdf.tools.synth import synth

KINDS = {"qdf_matvec": "Matvec", "qdf_window": "Windows", "qdf_threshold": "Requantizers", "qdf_affine": "Requantizers"}
COLUMNS = "Matvec", "Windows", "Requantizers", "Rest"


def row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in cells), "|", flush=True)


def main(models: Path) -> None:
    header = "Model", "Frames/s", "Area", "FINN+", "Ratio", "Estimate", *COLUMNS, "Levels"
    row(*header)
    row(*["---"] * len(header))
    for name, spec in tomllib.loads((models / "models.toml").read_text()).items():
        if "finn_area" not in spec:
            continue
        with TemporaryDirectory() as scratch:
            model, design = Path(scratch, "model.onnx"), Path(scratch, "design")
            model.write_bytes(lzma.decompress((models / f"{name}.onnx.xz").read_bytes()))
            estimate = Resources(**build(model, design, Inputs(), Options(fps=spec["fps"]))["resources"]).area
            result = synth(design)
        by_kind = Counter[str]()
        for kernel in result["layers"]:
            by_kind[KINDS.get(kernel["kernel"], "Rest")] += round(Resources(**kernel["resources"]).area)
        area, peer, levels = result["area"], spec["finn_area"], max(k["logic_levels"] for k in result["layers"])
        ratio, error = f"{peer / area:.2f}×", f"{estimate / area - 1:+.1%}"
        row(f"`{name}`", spec["fps"], area, peer, ratio, error, *(by_kind[kind] for kind in COLUMNS), levels)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
