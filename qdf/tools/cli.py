"""The `qdf` command. Each subcommand imports what it needs when it runs, so that `--help` is instant."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from qdf.errors import QdfError

if TYPE_CHECKING:
    from qdf.frontends.inputs import Inputs
    from qdf.frontends.tail import Cut

EXAMPLES = """examples:
  qdf build model.onnx -o design --input uint8:1/255 --fps 6000
  qdf run design --inputs in.npz -o out.npz --engine rtl --stats stats.json
  qdf verify design"""


def main(argv: Sequence[str] | None = None) -> int:
    try:
        arguments = _parser().parse_args(argv)
        arguments.command(arguments)
    except QdfError as problem:
        print(f"error: {problem}", file=sys.stderr)
        return 1
    except OSError as problem:
        print(f"error: {problem.filename or 'a file'}: {problem.strerror or problem}", file=sys.stderr)
        return 1
    except MemoryError:
        print("error: this machine has too little memory for the model's tensors", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise QdfError(message, f"see {self.prog} --help")


def _parser() -> ArgumentParser:
    parser = _Parser(
        "qdf",
        description="Compiles a quantized ONNX network into a streaming FPGA accelerator.",
        epilog=EXAMPLES,
        formatter_class=RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    build = commands.add_parser("build", help="compile a model into a folder of Verilog, with a report")
    build.set_defaults(command=_build)
    build.add_argument("model", type=Path, metavar="MODEL.onnx")
    build.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    _add_part(build, "the FPGA (default: xczu7ev-ffvc1156-2-e)")
    build.add_argument("--fps", type=_positive, help="frames per second (default: the most that fit the part)")
    build.add_argument("--clock-mhz", type=_positive, default=200, help="the clock (default: 200)")
    build.add_argument("--backend", choices=["verilog"], default="verilog")
    _add_inputs(build)
    _add_cut(build)

    inspect = commands.add_parser("inspect", help="list each layer's shape, bit widths and MACs, and where it will run")
    inspect.set_defaults(command=_inspect)
    inspect.add_argument("model", type=Path, metavar="MODEL.onnx")
    _add_part(inspect, "say whether the model fits this FPGA")
    _add_inputs(inspect)
    _add_cut(inspect)

    quantize = commands.add_parser("quantize", help="calibrate a float model on your inputs, and write it as QONNX")
    quantize.set_defaults(command=_quantize)
    quantize.add_argument("model", type=Path, metavar="MODEL.onnx")
    quantize.add_argument("--calibration", type=Path, required=True, metavar="IN.npz", help="typical inputs")
    quantize.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.onnx")
    for option in "--weight-bits", "--activation-bits":
        quantize.add_argument(option, type=int, choices=range(2, 17), default=8, metavar="2..16", help="(default: 8)")

    run = commands.add_parser("run", help="run a model or a built design on the frames of an .npz file")
    run.set_defaults(command=_run)
    run.add_argument("target", type=Path, metavar="MODEL.onnx | DIR")
    run.add_argument("--inputs", type=Path, required=True, metavar="IN.npz")
    run.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.npz")
    run.add_argument("--engine", choices=["cpu", "rtl"], default="cpu", help="rtl simulates the Verilog in Verilator")
    run.add_argument("--stats", type=Path, metavar="STATS.json", help="with rtl, write the measured cycles")
    run.add_argument("--structural", action="store_true", help="with rtl, simulate exactly what is synthesized")
    _add_cut(run)

    verify = commands.add_parser("verify", help="check each stage and engine against the model, layer by layer")
    verify.set_defaults(command=_verify)
    verify.add_argument("folder", type=Path, metavar="DIR")
    verify.add_argument("--inputs", type=Path, metavar="IN.npz", help="the frames to check (default: 3 random ones)")
    verify.add_argument("--engine", choices=["cpu", "rtl"], default="rtl", help="cpu leaves out the simulation")

    synth = commands.add_parser("synth", help="synthesize with Yosys, and write DIR/synth.json")
    synth.set_defaults(command=_synth)
    synth.add_argument("folder", type=Path, metavar="DIR")

    tools = commands.add_parser("tools", help="fetch Verilator, Yosys and a C++ compiler, unless they are on PATH")
    tools.set_defaults(command=_install)
    tools.add_argument("action", choices=["install"])
    return parser


def _add_part(command: ArgumentParser, purpose: str) -> None:
    target = command.add_mutually_exclusive_group()
    target.add_argument("--part", help=purpose)
    target.add_argument("--board", help="a board, such as kv260 or u200")


def _add_inputs(command: ArgumentParser) -> None:
    command.add_argument(
        "--shape",
        type=_shape,
        action="append",
        default=[],
        metavar="NAME=1x3x64x96",
        help="fix an input's open dimensions",
    )
    command.add_argument(
        "--input",
        action="append",
        default=[],
        metavar="[NAME=]TYPE:SCALE",
        help="declare that real input = integer × SCALE, as in uint8:1/255",
    )
    command.add_argument("--mean", type=_numbers, default=(0,), metavar="M,M,M", help="then subtract this, per channel")
    command.add_argument(
        "--std",
        type=lambda text: tuple(map(_positive, text.split(","))),
        default=(1,),
        metavar="S,S,S",
        help="then divide by this",
    )


def _add_cut(command: ArgumentParser) -> None:
    command.add_argument("--cut", default="", metavar="TENSOR,...", help="run what follows these tensors on the host")
    command.add_argument("--drop-tail", action="store_true", help="with --cut, make those tensors the outputs instead")


def _numbers(text: str) -> tuple[float, ...]:
    try:
        if all(map(isfinite, numbers := tuple(map(float, text.split(","))))):
            return numbers
    except ValueError:
        pass
    raise ArgumentTypeError(f'"{text}" is not a number, or numbers with commas between them')


def _positive(text: str) -> float:
    if len(numbers := _numbers(text)) != 1 or numbers[0] <= 0:
        raise ArgumentTypeError(f'"{text}" is not a positive number')
    return numbers[0]


def _shape(text: str) -> tuple[str, tuple[int, ...]]:
    name, _, sizes = text.rpartition("=")
    if not all(size.isdecimal() and int(size) for size in sizes.split("x")):
        raise ArgumentTypeError(f'"{text}" is not a shape such as image=1x3x64x96')
    return name, tuple(map(int, sizes.split("x")))


def _inputs(arguments: Namespace) -> "Inputs":
    from qdf.frontends.inputs import Format, Inputs

    formats = {name: Format.parse(text) for name, _, text in (given.rpartition("=") for given in arguments.input)}
    return Inputs(dict(arguments.shape), formats, arguments.mean, arguments.std)


def _cut(arguments: Namespace) -> "Cut":
    from qdf.frontends.tail import Cut

    return Cut(tuple(dict.fromkeys(filter(None, arguments.cut.split(",")))), arguments.drop_tail)


def _part(arguments: Namespace) -> str | None:
    from qdf.hardware.parts import find_board

    return find_board(arguments.board).name if arguments.board else arguments.part


def _build(arguments: Namespace) -> None:
    from qdf.hardware.parts import DEFAULT_PART
    from qdf.passes.fold import FoldPass
    from qdf.tools.build import build
    from qdf.tools.summary import build_summary, host_warnings

    inputs, part = _inputs(arguments), _part(arguments) or DEFAULT_PART
    fold = FoldPass(arguments.fps, arguments.clock_mhz, part)
    report = build(arguments.model, arguments.output, inputs, fold, _cut(arguments))
    for warning in host_warnings(report):
        print(f"warning: {warning}", file=sys.stderr)
    print(build_summary(arguments.output, report))


def _inspect(arguments: Namespace) -> None:
    from qdf.tools.inspect import inspect

    for line in inspect(arguments.model, _inputs(arguments), _cut(arguments), _part(arguments)):
        print(line)


def _quantize(arguments: Namespace) -> None:
    from qdf.tools.arrays import read_arrays
    from qdf.tools.quantize import quantize

    output, bits = arguments.output, (arguments.weight_bits, arguments.activation_bits)
    if output.exists() and any(map(output.samefile, (arguments.model, arguments.calibration))):
        raise QdfError(f"{output} is one of the files to read", "give -o another name")
    print(*quantize(arguments.model, output, read_arrays(arguments.calibration), *bits), sep="\n")


def _run(arguments: Namespace) -> None:
    from qdf.backends.folder import to_json
    from qdf.tools.arrays import read_arrays, write_arrays
    from qdf.tools.run import run_in_rtl, run_model, run_on_cpu

    target, arrays = arguments.target, read_arrays(arguments.inputs)
    if target.is_dir() and (arguments.cut or arguments.drop_tail):
        raise QdfError("a design is cut when it is built", "give --cut to qdf build")
    if arguments.engine == "rtl":
        outputs, stats = run_in_rtl(target, arrays, arguments.stats is not None, arguments.structural)
        if arguments.stats:
            arguments.stats.write_text(to_json(stats))
    elif arguments.stats or arguments.structural:
        raise QdfError("--stats and --structural are options of the simulation", "add --engine rtl")
    else:
        outputs = run_on_cpu(target, arrays) if target.is_dir() else run_model(target, arrays, _cut(arguments))
    write_arrays(arguments.output, outputs)


def _verify(arguments: Namespace) -> None:
    from qdf.tools.arrays import read_arrays
    from qdf.tools.verify import verify

    arrays = read_arrays(arguments.inputs) if arguments.inputs else None
    for passed in verify(arguments.folder, arrays, frames=3, rtl=arguments.engine == "rtl"):
        print(f"ok: {passed}", flush=True)


def _synth(arguments: Namespace) -> None:
    from qdf.tools.summary import resources_line
    from qdf.tools.synth import synth

    print(resources_line(synth(arguments.folder)["resources"]))


def _install(arguments: Namespace) -> None:
    from qdf.tools import toolchain

    if missing := toolchain.missing():
        print(f"fetching {' and '.join(missing)} from conda-forge", flush=True)
        print(f"installed in {toolchain.install()}")
    print(f"Verilator {toolchain.version('verilator')} and Yosys {toolchain.version('yosys')} are ready")
