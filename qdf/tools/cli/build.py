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
    add_inputs(command)
    add_cut(command)


def execute(arguments: Namespace) -> None:
    from qdf.tools.build import build
    from qdf.tools.summary import build_summary, host_warnings

    options = Options(**{field.name: value for field in fields(Options) if (value := getattr(arguments, field.name))})
    report = build(arguments.model, arguments.output, inputs_of(arguments), options, cut_of(arguments))
    for warning in host_warnings(report):
        print(f"warning: {warning}", file=sys.stderr)
    print(build_summary(arguments.output, report))
