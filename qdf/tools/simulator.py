"""Runs a build folder's RTL in Verilator."""

import hashlib
import os
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import numpy as np
from platformdirs import user_cache_dir

from qdf.backends.folder import REPORT, Folder
from qdf.backends.ports import ports_of
from qdf.dialects.core import DeviceOp, GraphOp
from qdf.dialects.interpreter import evaluate
from qdf.dialects.op import Op
from qdf.errors import QdfError
from qdf.hardware.integers import Array
from qdf.runtime.beats import pack, unpack
from qdf.tools import toolchain

FLAGS = (
    *("--cc", "--exe", "--build", "--prefix", "Vtop", "-Wno-fatal", "-Wno-lint", "-Wno-style"),
    *("-O3", "--x-assign", "fast", "--x-initial", "unique", "--max-num-width", "1048576"),
    *("--output-split-cfuncs", "500"),  # a C++ compiler takes minutes over one long function
    *("-MAKEFLAGS", "OPT_FAST=-O2 OPT_GLOBAL=-O1"),
)


@dataclass
class Simulator:
    """A step for the interpreter that sends each partition's frames through the RTL."""

    folder: Folder
    design: GraphOp
    mode: Literal["plain", "measure", "stall"] = "plain"
    """See testbench.cpp."""
    structural: bool = False
    """Whether to simulate what is synthesized, in place of the faster twin of the MAC arrays."""
    stats: dict[str, int] = field(default_factory=lambda: {"cycles_per_frame": 0, "latency_cycles": 0})

    def __call__(self, op: Op, operands: Sequence[Array]) -> Sequence[Array]:
        if not isinstance(op, DeviceOp):
            return evaluate(op, operands)
        ports = [port for port in ports_of(self.design) if port.partition == self.design.devices.index(op)]
        report = self.folder.json(REPORT)
        with TemporaryDirectory() as scratch:
            for port, frames in zip(ports, operands, strict=False):
                pack(frames.reshape(-1, port.stream.lanes), port.stream.range.bits).tofile(Path(scratch, port.name))
            arguments = [scratch, len(operands[0]), self.mode, report["cycles_per_frame"], report["latency_cycles"]]
            arguments += [field for port in ports for field in (port.name, port.bytes, port.stream.beats)]
            command = [self._executable(), *map(str, arguments)]
            done = subprocess.run(command, cwd=self.folder.path / "rtl", capture_output=True, text=True)
            if done.returncode or "%Warning" in done.stdout:
                raise QdfError(f"the simulation failed: {done.stderr.strip()} {done.stdout.strip()}")
            cycles, latency = map(int, done.stdout.split()[-2:])
            self.stats["cycles_per_frame"] = max(self.stats["cycles_per_frame"], cycles)
            self.stats["latency_cycles"] += latency
            results = []
            for port in ports[len(operands) :]:
                rows, stream = np.fromfile(Path(scratch, port.name), np.uint8).reshape(-1, port.bytes), port.stream
                results.append(
                    unpack(rows, stream.lanes, stream.range.bits, stream.range.signed).reshape(-1, *stream.shape)
                )
        return results

    def _executable(self) -> Path:
        """Cached by the sources' content. The ROMs' contents are read when it starts."""
        rtl = {name: self.folder.path / "rtl" / name for name in (self.folder.path / "rtl/files.f").read_text().split()}
        models = {path.name: path for path in sorted((self.folder.path / "sim").iterdir())}
        sources = {
            name: path.read_bytes() for name, path in (models | rtl if self.structural else rtl | models).items()
        }
        key = hashlib.sha256(repr((toolchain.version("verilator"), FLAGS, sources)).encode()).hexdigest()
        executable = Path(user_cache_dir("qdf")) / "simulators" / key
        if not executable.exists():
            executable.parent.mkdir(parents=True, exist_ok=True)
            # Make cannot handle the spaces that the folder's path may hold, so the build has a place of its own.
            with TemporaryDirectory() as scratch:
                for name, content in sources.items():
                    Path(scratch, name).write_bytes(content)
                jobs, top = ("-j", str(os.cpu_count())), list(rtl)[-1]
                toolchain.run("verilator", *FLAGS, *jobs, "-y", ".", top, "testbench.cpp", cwd=Path(scratch))
                draft = executable.with_suffix(f".{os.getpid()}")
                shutil.move(Path(scratch, "obj_dir", "Vtop"), draft)
                draft.replace(executable)
        return executable
