"""`qdf synth`: the area of a build folder's RTL, kernel by kernel."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from qdf.backends.folder import FORMAT_VERSION, REPORT, SYNTHESIS, Folder, to_json
from qdf.backends.verilog.emitter import INSTANCES_FILE
from qdf.backends.verilog.kernel import Kernel, StoredImage
from qdf.hardware.resources import Resources
from qdf.tools.yosys import Synthesis, synthesize


def synth(path: Path) -> dict[str, Any]:
    """Writes `synth.json`, and returns its contents."""
    folder, rtl = Folder.open(path), path / "rtl"
    instances, family = folder.json(INSTANCES_FILE), folder.json(REPORT)["family"]

    def run(instance: dict[str, Any]) -> Synthesis:
        images = {parameter: StoredImage(rtl / file) for parameter, file in instance["images"].items()}
        return synthesize(Kernel(instance["module"], instance["parameters"], images), rtl, family)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(run, instances))
    total = sum((result.resources for result in results), Resources())
    layers = [
        {"name": i["layer"], "kernel": i["module"], "resources": r.resources.rounded(), "logic_levels": r.logic_levels}
        for i, r in zip(instances, results, strict=True)
    ]
    facts = {
        "format_version": FORMAT_VERSION,
        "area": round(total.area),
        "resources": total.rounded(),
        "layers": layers,
    }
    folder.write({SYNTHESIS: to_json(facts)}, keep_others=True)
    return facts
