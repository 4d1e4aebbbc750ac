"""Compile a model into a folder of Verilog or HLS C++, with a report."""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import fields
from pathlib import Path

from qdf.options import BACKENDS, Options
from qdf.tools.cli.arguments import add_cut, add_inputs, add_part, cut_of, inputs_of, positive


def configure(command: ArgumentParser) -> None:
    command.add_argument("model", type=Path, metavar="MODEL.onnx")
    command.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    add_part(command, "the FPGA (default: xczu7ev-ffvc1156-2-e)")
    command.add_argument("--fps", type=positive, help="frames per second (default: the most that fit the part)")
    command.add_argument("--clock-mhz", type=positive, help="the clock (default: 200)")
    command.add_argument("--backend", choices=BACKENDS, help="the language of the accelerator (default: verilog)")
    command.add_argument("--name", help="the prefix of every module, memory file and IP (default: qdf)")
    command.add_argument("--budget", help="how much of the part the design may use, as in 60%% or lut=60%%,dsp=200")
    command.add_argument("--folding", metavar="FILE.toml", help="pin layers' choices, as in a build's folding.toml")
    command.add_argument(
        "--weights",
        choices=["bitstream", "uram", "dram"],
        help="how far weights that do not fit may go (default: dram)",
    )
    command.add_argument("--reloadable", action="store_true", help="load all weights and thresholds through a port")
    command.add_argument(
        "--same-as", type=Path, metavar="DIR", help="build retrained weights for the hardware of that reloadable design"
    )
    command.add_argument(
        "--port", dest="ports", action="append", default=[], metavar="NAME=ELEMENTS", help="fix the width of a port"
    )
    command.add_argument(
        "--video",
        type=positive,
        nargs="?",
        const=0.7,
        metavar="SHARE",
        help="inputs come from a camera, marked by tuser, within this share of the frame time (default: 0.7)",
    )
    command.add_argument(
        "--tail", choices=["host", "device"], help="where the last scale or softmax runs (default: host)"
    )
    command.add_argument("--tail-bits", type=int, metavar="N", help="of the outputs, with --tail device (default: 16)")
    command.add_argument("--logic-levels", type=int, metavar="N", help="the most LUTs between registers (default: 6)")
    command.add_argument("--io", choices=["stream", "parallel"], help="parallel takes a whole frame in every clock")
    command.add_argument(
        "--latency-ns", type=positive, metavar="T", help="the most time from a frame's start to its result"
    )
    add_inputs(command)
    add_cut(command)


def execute(arguments: Namespace) -> None:
    from qdf.tools.build import build
    from qdf.tools.summary import build_summary, host_warnings

    arguments.ports = tuple(arguments.ports)
    given = {field.name: value for field in fields(Options) if (value := getattr(arguments, field.name)) is not None}
    inputs, cut = inputs_of(arguments), cut_of(arguments)
    report = build(arguments.model, arguments.output, inputs, Options(**given), cut, arguments.same_as)
    for warning in host_warnings(report):
        print(f"warning: {warning}", file=sys.stderr)
    print(build_summary(arguments.output, report))
