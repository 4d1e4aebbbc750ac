"""Synthesizes one kernel with Yosys, and counts its resources and its levels of logic."""

import hashlib
import json
import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory
from typing import Any

from platformdirs import user_cache_dir

from qdf.backends.verilog.kernel import LIBRARY, PRIMITIVES, SIMULATION, Kernel
from qdf.errors import QdfError
from qdf.hardware.resources import Resources
from qdf.tools import toolchain

FLOW = "synth_xilinx -family {} -flatten -noiopad -noclkbuf"
FAMILIES = {"ultrascale+": "xcup", "7series": "xc7"}

LOGIC_LUTS = {"INV", "LUT1", "LUT2", "LUT3", "LUT4", "LUT5", "LUT6", "LUT6_2"}
WIDE_MUXES = {"MUXF7", "MUXF8", "MUXF9"}
MEMORY_LUTS = {
    **dict.fromkeys(["SRL16E", "SRLC16E", "SRLC32E", "RAM32X1S", "RAM64X1S"], 1),
    **dict.fromkeys(["RAM32X1D", "RAM64X1D", "RAM128X1S"], 2),
    **dict.fromkeys(["RAM32M", "RAM64M", "RAM128X1D", "RAM256X1S"], 4),
    **dict.fromkeys(["RAM32M16", "RAM64M8", "RAM256X1D", "RAM512X1S", "RAM32X16DR8", "RAM64X8SW"], 8),
}
OTHER_CELLS = {
    **dict.fromkeys(["FDRE", "FDSE", "FDCE", "FDPE"], Resources(ff=1)),
    **dict.fromkeys(["DSP48E1", "DSP48E2"], Resources(dsp=1)),
    **dict.fromkeys(["RAMB18E1", "RAMB18E2"], Resources(bram18=1)),
    **dict.fromkeys(["RAMB36E1", "RAMB36E2"], Resources(bram18=2)),
    "URAM288": Resources(uram=1),
}
READ_ADDRESS = re.compile(r"A\d*|ADDR[A-H]|DPRA\d*")

Cell = dict[str, Any]


@dataclass(frozen=True)
class Synthesis:
    resources: Resources
    logic_levels: int
    """The most LUTs and carry chains on a path between registers or ports."""


def synthesize(kernel: Kernel, library: Path = LIBRARY, family: str = "ultrascale+") -> Synthesis:
    """Cached by content, and safe to call from threads."""
    # The primitives' models only declare their ports and parameters.
    sources = _sources(kernel.module, library) | {f"{p}.sv": (SIMULATION / f"{p}.sv").read_text() for p in PRIMITIVES}
    images = {f"{name}.hex": image.hex() for name, image in kernel.images.items()}
    parameters = kernel.parameters | {name: f'"{name}.hex"' for name in kernel.images}
    # A file of arguments keeps the quotes of string parameters, which Yosys's own command line would drop.
    arguments = [*sources, f"--top {kernel.module}", "--unroll-limit 1000000"]
    arguments += [f"--blackboxed-module {primitive}" for primitive in PRIMITIVES]
    arguments += ["-G " + json.dumps(f"{name}={value}") for name, value in parameters.items()]
    script = f"read_slang -f arguments; {FLOW.format(FAMILIES[family])} -top {kernel.module}; write_json netlist.json"
    files = sources | images | {"arguments": "\n".join(arguments)}

    key = hashlib.sha256(json.dumps([_tool_key(), script, files]).encode()).hexdigest()
    entry = Path(user_cache_dir("qdf")) / "synthesis" / f"{key}.json"
    if not entry.exists():
        cells = _run(script, files, kernel.module)
        entry.parent.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile("w", dir=entry.parent, delete=False) as draft:
            json.dump([_count(cells).amounts, _logic_levels(cells)], draft)
        Path(draft.name).replace(entry)
    amounts, levels = json.loads(entry.read_text())
    return Synthesis(Resources(*amounts), levels)


@cache
def _tool_key() -> str:
    """What a result depends on besides the design: Yosys, and the way this file counts."""
    return toolchain.version("yosys") + Path(__file__).read_text()


def _sources(module: str, library: Path) -> dict[str, str]:
    """The files of `module` and of all that it instantiates, by name."""
    sources, pending = {}, [module]
    while pending:
        path = library / f"{pending.pop()}.sv"
        if path.name not in sources:
            sources[path.name] = text = path.read_text()
            first_words = re.findall(r"^\s*(\w+)\s", text, re.MULTILINE)
            pending += sorted({word for word in first_words if (library / f"{word}.sv").exists()})
    return sources


def _run(script: str, files: dict[str, str], top: str) -> list[Cell]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        for file, text in files.items():
            (folder / file).write_text(text)
        toolchain.run("yosys", "-p", script, cwd=folder)
        cells = json.loads((folder / "netlist.json").read_text())["modules"][top]["cells"].values()
    return [cell for cell in cells if cell["type"] != "$scopeinfo"]


def _count(cells: list[Cell]) -> Resources:
    counts = Counter(cell["type"] for cell in cells)
    if unknown := counts.keys() - {*LOGIC_LUTS, *WIDE_MUXES, *MEMORY_LUTS, *OTHER_CELLS, "CARRY4"}:
        raise QdfError(f"cannot count the area of these cells: {', '.join(sorted(unknown))}")
    # A carry bit takes a LUT's site, whether or not it needs the LUT.
    logic = max(sum(counts[kind] for kind in LOGIC_LUTS), 4 * counts["CARRY4"])
    memory = sum(counts[kind] * luts for kind, luts in MEMORY_LUTS.items())
    return sum(
        (each * counts[kind] for kind, each in OTHER_CELLS.items()), Resources(lut=logic + memory, lutram=memory)
    )


def _logic_levels(cells: list[Cell]) -> int:
    arcs = {output: inputs for cell in cells for output, inputs in _arcs(cell)}
    levels = {}
    for net in TopologicalSorter(arcs).static_order():
        levels[net] = max((levels[source] + cost for source, cost in arcs.get(net, {}).items()), default=0)
    return max(levels.values(), default=0)


def _arcs(cell: Cell) -> list[tuple[int, dict[int, int]]]:
    """For each output that follows inputs within a cycle, the levels that it adds to each of them."""
    kind, nets = cell["type"], cell["connections"]
    inputs = [port for port in nets if cell["port_directions"][port] == "input"]
    arcs = []
    for output in nets.keys() - inputs:
        if kind == "LUT6_2":
            costs = dict.fromkeys(_support(cell, output), 1)
        elif kind in LOGIC_LUTS or kind in WIDE_MUXES:
            costs = dict.fromkeys(inputs, int(kind in LOGIC_LUTS))
        elif kind == "CARRY4":
            costs = {port: int(port != "CI") for port in inputs}
        elif kind in MEMORY_LUTS:
            costs = {port: 1 for port in inputs if READ_ADDRESS.fullmatch(port)}
        else:
            continue
        arcs += [(net, {source: cost for port, cost in costs.items() for source in nets[port]}) for net in nets[output]]
    return arcs


def _support(lut: Cell, output: str) -> list[str]:
    """The inputs that an output of a LUT6_2 depends on. The two outputs share pins that only one may use."""
    table = lut["parameters"]["INIT"][::-1]
    pins = 5 if output == "O5" else 6
    return [f"I{pin}" for pin in range(pins) if any(table[row] != table[row ^ 1 << pin] for row in range(1 << pins))]
