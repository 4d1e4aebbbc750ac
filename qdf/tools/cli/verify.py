"""Check each stage and engine against the model, layer by layer."""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def configure(command: ArgumentParser) -> None:
    command.add_argument("folder", type=Path, metavar="DIR")
    command.add_argument("--inputs", type=Path, metavar="IN.npz", help="the frames to check (default: 3 random ones)")
    command.add_argument("--engine", choices=["cpu", "rtl"], default="rtl", help="cpu leaves out the simulation")


def execute(arguments: Namespace) -> None:
    from qdf.tools.arrays import read_arrays
    from qdf.tools.verify import verify

    arrays = read_arrays(arguments.inputs) if arguments.inputs else None
    for passed in verify(arguments.folder, arrays, frames=3, rtl=arguments.engine == "rtl"):
        print(f"ok: {passed}", flush=True)
