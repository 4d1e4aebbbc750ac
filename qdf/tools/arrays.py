"""Named arrays in `.npz` files."""

import zlib
from collections.abc import Mapping
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np

from qdf.errors import QdfError
from qdf.hardware.integers import Array


def read_arrays(path: Path) -> dict[str, Array]:
    try:
        with np.lib.npyio.NpzFile(path.open("rb"), own_fid=True) as arrays:
            return {name: np.asarray(array) for name, array in arrays.items()}
    except (BadZipFile, ValueError, EOFError, zlib.error) as problem:
        raise QdfError(f"{path} is not an .npz file of numbers: {problem}", "write it with numpy.savez") from problem


def write_arrays(path: Path, arrays: Mapping[str, Array]) -> None:
    """Unlike `numpy.savez`, this takes any name for the file and for its arrays."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with ZipFile(path, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array)
