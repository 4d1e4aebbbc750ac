"""Synthesize with Yosys, and write DIR/synth.json."""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def configure(command: ArgumentParser) -> None:
    command.add_argument("folder", type=Path, metavar="DIR")


def execute(arguments: Namespace) -> None:
    from qdf.tools.summary import resources_line
    from qdf.tools.synth import synth

    print(resources_line(synth(arguments.folder)["resources"]))
