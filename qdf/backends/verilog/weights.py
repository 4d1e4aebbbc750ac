"""The weights that are not in the bitstream: what the report says of them, and whether new ones suit old hardware."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from qdf.backends.folder import Folder
from qdf.backends.verilog.emitter import DRAM_FILE, INSTANCES_FILE, LOAD_FILE
from qdf.errors import QdfError
from qdf.hardware.engine import Engine
from qdf.hardware.memories import WORD_BITS
from qdf.hardware.spilling import dram_bytes
from qdf.runtime.channels import LOAD_PORT


def weights_report(engines: Sequence[Engine], files: Mapping[str, str | bytes], fps: float) -> dict[str, Any]:
    load = dram = None
    if LOAD_FILE in files:
        beats = 8 * len(files[LOAD_FILE]) // WORD_BITS
        load = {"port": LOAD_PORT, "file": LOAD_FILE, "tdata_bits": WORD_BITS, "beats": beats}
    if DRAM_FILE in files:
        dram = {
            "file": DRAM_FILE,
            "bytes": len(files[DRAM_FILE]),
            "ports": [f"m_axi_{index}" for index in range(sum(engine.dram_words > 0 for engine in engines))],
            "data_bits": WORD_BITS,
            "bytes_per_second": round(dram_bytes(engines) * fps),
        }
    return {"load": load, "dram": dram}


def require_same_hardware(files: Mapping[str, str | bytes], built: Folder) -> None:
    """Instances take their names from the layers, which another export may name otherwise."""

    def essence(instances: list[dict[str, Any]], read: Any) -> list[Any]:
        nets: dict[str, int] = {}
        return [
            (i["module"], i["parameters"], [read(f"rtl/{file}") for file in i["images"].values()])
            + tuple(nets.setdefault(net, len(nets)) for port in i["connections"].values() for net in port)
            for i in instances
        ]

    instances, way_out = (
        json.loads(files[INSTANCES_FILE]),
        "use the same options; otherwise it needs a bitfile of its own",
    )
    new = essence(instances, files.__getitem__)
    old = essence(built.json(INSTANCES_FILE), lambda name: (built.path / name).read_text())
    if new != old:
        # The loader comes first, and differs whenever a layer's tables do.
        places = [place for place, pair in enumerate(zip(new, old, strict=False)) if place and pair[0] != pair[1]]
        layer = instances[places[0]]["layer"] if places else "the model"
        raise QdfError(f"{layer} needs other hardware than {built.path} has", way_out)
