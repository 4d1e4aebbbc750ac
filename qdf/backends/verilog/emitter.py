"""Prints a design as a top module of kernels, with everything that it needs beside it."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from xdsl.ir import SSAValue

from qdf.backends.ports import ports_of
from qdf.backends.verilog.engines import kernels
from qdf.backends.verilog.kernel import LIBRARY, PRIMITIVES, SIMULATION, Kernel
from qdf.dialects.core import GraphOp
from qdf.dialects.op import layer_of
from qdf.dialects.qstream import engine_ops
from qdf.errors import QdfError
from qdf.options import Options

INSTANCES_FILE = "rtl/instances.json"
"""The top's instances, for synthesizing them one by one."""

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True,
    keep_trailing_newline=True,
)  # fmt: skip


@dataclass(frozen=True)
class Wire:
    name: str
    width: int


@dataclass(frozen=True)
class Instance:
    name: str
    layer: str
    kernel: Kernel
    inputs: list[Wire]
    outputs: list[Wire]
    prefix: str

    @property
    def module(self) -> str:
        return _renamed(self.kernel.module, self.prefix)

    @property
    def image_files(self) -> dict[str, str]:
        return {parameter: f"{self.prefix}_{self.name}_{parameter.lower()}.mem" for parameter in self.kernel.images}

    @property
    def parameters(self) -> dict[str, int | str]:
        return self.kernel.parameters | {parameter: f'"{file}"' for parameter, file in self.image_files.items()}

    @property
    def comment(self) -> str:
        """The layer's name, which may hold anything, as one line of ASCII."""
        return json.dumps(self.layer)


def emit(graph: GraphOp, options: Options) -> dict[str, str | bytes]:
    """The files, by their paths in the build folder."""
    if not graph.devices:
        raise QdfError("the graph has no hardware partition", "run qdf-partition first")
    ports = ports_of(graph)
    wires = {port.inside: Wire(port.name, port.stream.width) for port in ports if port.is_input}
    name, instances = options.name, _instances(graph, wires, options.name)
    listed = [(i.layer, i.module, i.kernel.parameters, i.image_files) for i in instances]
    listed += [(port.name, f"{name}_cycle", {"COUNT": port.stream.beats}, {}) for port in ports if not port.is_input]
    keys = "layer", "module", "parameters", "images"
    top = _TEMPLATES.get_template("top.v.j2").render(name=name, ports=ports, wires=wires, instances=instances)
    sources = {f"{name}_primitives.sv": _declarations(), **_copies(LIBRARY, name), f"{options.top}.v": top}
    return {
        **{f"rtl/{file}": text for file, text in sources.items()},
        "rtl/files.f": "".join(f"{file}\n" for file in sources),
        INSTANCES_FILE: json.dumps([dict(zip(keys, entry, strict=True)) for entry in listed], indent=1),
        "sim/ports.inc": "".join(f"{'INPUT' if port.is_input else 'OUTPUT'}({port.name})\n" for port in ports),
        **{f"sim/{file}": text for file, text in _copies(SIMULATION, name).items()},
        **{f"rtl/{file}": i.kernel.images[key].hex() for i in instances for key, file in i.image_files.items()},
    }


def _renamed(text: str, name: str) -> str:
    return re.sub(r"\bqdf_", f"{name}_", text)


def _copies(folder: Path, name: str) -> dict[str, str]:
    return {_renamed(path.name, name): _renamed(path.read_text(), name) for path in sorted(folder.iterdir())}


def _declarations() -> str:
    models = "".join((SIMULATION / f"{name}.sv").read_text() for name in PRIMITIVES)
    black_boxes = re.sub(r"^module ", "(* blackbox *) module ", models, flags=re.MULTILINE)
    return f"// Declares the vendor's primitives to Yosys's read_slang alone.\n`ifdef __slang__\n{black_boxes}`endif\n"


def _instances(graph: GraphOp, wires: dict[SSAValue, Wire], prefix: str) -> list[Instance]:
    """Also names the wire of every stream."""
    instances: list[Instance] = []
    for op in (op for device in graph.devices for op in engine_ops(device)):
        streams = [wires[operand] for operand in op.operands]
        for kernel, width in kernels(op):
            layer = re.sub(r"[^A-Za-z0-9]+", "_", layer_of(op))[-48:].strip("_")
            name = f"{kernel.module.removeprefix('qdf_')}{len(instances)}_{layer}".rstrip("_")
            outputs = [Wire(name + f"_{index}" * (len(op.results) > 1), width) for index in range(len(op.results))]
            instances.append(Instance(name, layer_of(op), kernel, streams, outputs, prefix))
            streams = outputs
        wires.update(zip(op.results, streams, strict=True))
    return instances
