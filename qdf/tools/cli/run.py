"""Run a model or a built design on the frames of an .npz file."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from qdf.errors import QdfError
from qdf.tools.cli.arguments import add_cut, cut_of


def configure(command: ArgumentParser) -> None:
    command.add_argument("target", type=Path, metavar="MODEL.onnx | DIR")
    command.add_argument("--inputs", type=Path, required=True, metavar="IN.npz")
    command.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.npz")
    command.add_argument(
        "--engine", choices=["cpu", "rtl", "hls"], default="cpu", help="rtl simulates the Verilog, and hls the C++"
    )
    command.add_argument(
        "--stats", type=Path, metavar="STATS.json", help="write the cycles (rtl) or the streams' fill (hls)"
    )
    command.add_argument(
        "--structural", action="store_true", help="with rtl or hls, simulate exactly what is synthesized"
    )
    add_cut(command)


def execute(arguments: Namespace) -> None:
    from qdf.backends.folder import to_json
    from qdf.tools.arrays import read_arrays, write_arrays
    from qdf.tools.run import run_in_hls, run_in_rtl, run_model, run_on_cpu

    target, arrays = arguments.target, read_arrays(arguments.inputs)
    if target.is_dir() and (arguments.cut or arguments.drop_tail):
        raise QdfError("a design is cut when it is built", "give --cut to qdf build")
    if arguments.engine != "cpu":
        if arguments.engine == "rtl":
            outputs, stats = run_in_rtl(target, arrays, arguments.stats is not None, arguments.structural)
        else:
            outputs, stats = run_in_hls(target, arrays, arguments.structural)
        if arguments.stats:
            arguments.stats.write_text(to_json(stats))
    elif arguments.stats or arguments.structural:
        raise QdfError("--stats and --structural are options of the simulation", "add --engine rtl or --engine hls")
    else:
        outputs = run_on_cpu(target, arrays) if target.is_dir() else run_model(target, arrays, cut_of(arguments))
    write_arrays(arguments.output, outputs)
