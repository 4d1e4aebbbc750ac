"""Builds a network of dense layers with da4ml. It needs no qdf, so that da4ml can have an environment of its own.

python da4ml_network.py NETWORK.json FOLDER CUTOFF HARD_DC

Checks the design on the file's frames, writes FOLDER/src, and prints its stages.
"""

import json
import sys
from pathlib import Path

import numpy as np
from da4ml.codegen import RTLModel
from da4ml.trace import FixedVariable, FixedVariableArray, HWConfig, comb_trace, to_pipeline


def requantized(total: FixedVariable, layer: dict) -> FixedVariable:
    """Its bias holds the half that rounds. da4ml has no ties to even, and no one step both clamps and saturates."""
    shift, bits = layer["shift"], layer["bits"]
    quotient = (total * 2.0**-shift).relu(f=0)
    above = (quotient * 2.0**-bits).relu(f=0).unary_bit_op("any")
    low = quotient.quantize(0, bits, 0)
    if layer["ties_to_even"]:
        odd = low.quantize(0, 1, 0) & total.quantize(0, shift, 0).unary_bit_op("any")
        low = low.quantize(0, bits, -1) | odd
    return low if above.high == 0 else above.msb_mux(2**bits - 1, low)


def main(source: str, folder: str, cutoff: str, hard_dc: str) -> None:
    network = json.loads(Path(source).read_text())
    inputs = np.array(network["inputs"], float)
    settings = {"hwconf": HWConfig(1, -1, -1), "solver_options": {"hard_dc": int(hard_dc)}}
    ends = (np.full(inputs.shape[1], float(value)) for value in (*network["range"], 1))
    x = ports = FixedVariableArray.from_lhs(*ends, **settings)
    for layer in network["layers"]:
        x = x @ np.array(layer["weights"], float).T
        if "bias" in layer:
            totals = x + np.array(layer["bias"], float)
            results = np.array([requantized(total, layer) for total in totals._vars])
            x = FixedVariableArray(results, **settings)
    logic = comb_trace(ports, x)
    np.testing.assert_array_equal(logic.predict(inputs), network["outputs"])
    pipeline = to_pipeline(logic, float(cutoff), verbose=False)
    RTLModel(pipeline, "network", folder).write()
    print(len(pipeline.solutions))


if __name__ == "__main__":
    main(*sys.argv[1:])
