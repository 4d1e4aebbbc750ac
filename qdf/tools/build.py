"""`qdf build`: from an ONNX model to a build folder."""

from pathlib import Path
from typing import Any

from qdf.backends import deployment, folder
from qdf.backends.hls import emitter as hls
from qdf.backends.host_report import host_layers
from qdf.backends.report import report
from qdf.backends.verilog import emitter as verilog
from qdf.dialects.core import GraphOp, graph_of
from qdf.dialects.text import to_text
from qdf.errors import QdfError
from qdf.frontends.importer import import_model, load
from qdf.frontends.inputs import Inputs
from qdf.frontends.tail import Cut
from qdf.hardware.parts import find_part
from qdf.options import Options
from qdf.passes.pipeline import LEGALIZE, after_legalizing, run_passes

EMITTERS = {"verilog": verilog.emit, "hls": hls.emit}


def build(source: Path, destination: Path, inputs: Inputs, options: Options, cut: Cut | None = None) -> dict[str, Any]:
    """Returns the report."""
    find_part(options.part)  # before the work, and even if nothing is left to fold
    model = import_model(load(source), inputs, cut)
    legal = run_passes(LEGALIZE, model)
    design = run_passes(after_legalizing(options), legal)
    _require_device(graph_of(design))
    facts = report(graph_of(legal), graph_of(design), options)
    files: dict[str, str | bytes] = {
        folder.MODEL: to_text(model),
        folder.DESIGN: to_text(design),
        folder.REPORT: folder.to_json(facts),
    }
    for backend in options.backends:
        files |= EMITTERS[backend](graph_of(design), options)
    files |= deployment.emit(graph_of(design), options, facts, files)
    folder.Folder(destination).write(files)
    return facts


def _require_device(design: GraphOp) -> None:
    if design.devices:
        return
    if not (layers := host_layers(design)):
        raise QdfError("nothing would run on the device; the model has no quantized layer")
    first = next((layer for layer in layers if layer["macs"]), layers[0])
    raise QdfError(f"nothing would run on the device; {first['name']} cannot: {first['reason']}", first["help"])
