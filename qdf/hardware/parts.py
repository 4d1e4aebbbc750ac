"""The FPGAs and boards of parts.toml, by name."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from qdf.errors import QdfError
from qdf.hardware.resources import Resources

DEFAULT_PART = "xczu7ev-ffvc1156-2-e"

_CATALOG = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
DEVICES = {device: Resources(**amounts) for device, amounts in _CATALOG["devices"].items()}
BOARDS: dict[str, str] = _CATALOG["boards"]


@dataclass(frozen=True)
class Part:
    name: str
    resources: Resources


def find_part(name: str) -> Part:
    """A part by its full name or its device's: the package and the speed grade do not change the resources."""
    device = name.lower().partition("-")[0]
    if device not in DEVICES:
        raise QdfError(f'unknown part "{name}"', help=f"the known devices are {', '.join(DEVICES)}")
    return Part(name, DEVICES[device])


def find_board(name: str) -> Part:
    if name.lower() not in BOARDS:
        raise QdfError(f'unknown board "{name}"', help=f"the known boards are {', '.join(BOARDS)}")
    return find_part(BOARDS[name.lower()])
