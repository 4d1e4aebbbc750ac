"""The options that several subcommands share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from math import isfinite
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from qdf.frontends.inputs import Inputs
    from qdf.frontends.tail import Cut


def add_part(command: ArgumentParser, purpose: str) -> None:
    target = command.add_mutually_exclusive_group()
    target.add_argument("--part", help=purpose)
    target.add_argument(
        "--board", dest="part", metavar="BOARD", help="a board, such as kv260, or a .toml file of your own"
    )


def add_inputs(command: ArgumentParser) -> None:
    command.add_argument(
        "--shape",
        type=named_shape,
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
    command.add_argument(
        "--mean", type=numbers_in, default=(0,), metavar="M,M,M", help="then subtract this, per channel"
    )
    command.add_argument(
        "--std",
        type=lambda text: tuple(map(positive, text.split(","))),
        default=(1,),
        metavar="S,S,S",
        help="then divide by this",
    )


def add_cut(command: ArgumentParser) -> None:
    command.add_argument("--cut", default="", metavar="TENSOR,...", help="run what follows these tensors on the host")
    command.add_argument("--drop-tail", action="store_true", help="with --cut, make those tensors the outputs instead")


def numbers_in(text: str) -> tuple[float, ...]:
    try:
        if all(map(isfinite, numbers := tuple(map(float, text.split(","))))):
            return numbers
    except ValueError:
        pass
    raise ArgumentTypeError(f'"{text}" is not a number, or numbers with commas between them')


def positive(text: str) -> float:
    if len(numbers := numbers_in(text)) != 1 or numbers[0] <= 0:
        raise ArgumentTypeError(f'"{text}" is not a positive number')
    return numbers[0]


def named_shape(text: str) -> tuple[str, tuple[int, ...]]:
    name, _, sizes = text.rpartition("=")
    if not all(size.isdecimal() and int(size) for size in sizes.split("x")):
        raise ArgumentTypeError(f'"{text}" is not a shape such as image=1x3x64x96')
    return name, tuple(map(int, sizes.split("x")))


def inputs_of(arguments: Namespace) -> "Inputs":
    from qdf.frontends.inputs import Format, Inputs

    formats = {name: Format.parse(text) for name, _, text in (given.rpartition("=") for given in arguments.input)}
    return Inputs(dict(arguments.shape), formats, arguments.mean, arguments.std)


def cut_of(arguments: Namespace) -> "Cut":
    from qdf.frontends.tail import Cut

    return Cut(tuple(dict.fromkeys(filter(None, arguments.cut.split(",")))), arguments.drop_tail)
