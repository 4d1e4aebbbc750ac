"""The build folder. qdf replaces or deletes only the files that its manifest lists."""

import json
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import ParseError, VerifyException

from qdf.dialects.text import from_text
from qdf.errors import QdfError

FORMAT_VERSION = 1
MANIFEST = "qdf-manifest.json"
MODEL, DESIGN, REPORT, SYNTHESIS = "model.mlir", "design.mlir", "report.json", "synth.json"


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    @staticmethod
    def open(path: Path) -> "Folder":
        if not (folder := Folder(path)).owned():
            raise QdfError(f"{path} is not a build folder", "make one with qdf build MODEL.onnx -o DIR")
        return folder

    def owned(self) -> set[str]:
        if not (self.path / MANIFEST).exists():
            return set()
        manifest = self.json(MANIFEST)
        if manifest.get("format_version") != FORMAT_VERSION:
            raise QdfError(f"{self.path} is a build folder of version {manifest.get('format_version')}", "upgrade qdf")
        return {name for name in manifest["files"] if not Path(name).is_absolute() and ".." not in Path(name).parts}

    def json(self, name: str) -> Any:
        try:
            return json.loads((self.path / name).read_bytes())
        except ValueError as problem:
            raise QdfError(f"{self.path / name} is damaged: {problem}") from problem

    def module(self, name: str) -> ModuleOp:
        try:
            return from_text((self.path / name).read_text("utf-8"), name)
        except (ParseError, VerifyException, UnicodeDecodeError) as problem:
            cause = problem.msg if isinstance(problem, ParseError) else problem
            raise QdfError(f"{self.path / name} is damaged: {cause}") from problem

    def write(self, files: Mapping[str, str], keep_others: bool = False) -> None:
        """Everything is written aside first, so that a failure, such as a full disk, leaves the folder as it was."""
        owned = self.owned()
        for name in files.keys() - owned:
            if (self.path / name).exists():
                raise QdfError(
                    f"{self.path / name} is in the way, and qdf did not write it", "move it, or choose another folder"
                )
        stale = set[str]() if keep_others else owned - files.keys()
        self.path.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=self.path, prefix=".qdf-") as aside:
            # While files move, the manifest lists the old and the new, so that the next build can finish the job.
            steps = [
                (MANIFEST, _manifest(owned | files.keys())),
                *files.items(),
                (MANIFEST, _manifest((owned | files.keys()) - stale)),
            ]
            for index, (name, text) in enumerate(steps):
                Path(aside, str(index)).write_text(text, "utf-8", newline="\n")
                (self.path / name).parent.mkdir(exist_ok=True)
            for index, (name, _) in enumerate(steps):
                if index == len(steps) - 1:
                    for old in stale:
                        (self.path / old).unlink(missing_ok=True)
                Path(aside, str(index)).replace(self.path / name)


def _manifest(files: set[str]) -> str:
    return to_json({"format_version": FORMAT_VERSION, "files": sorted(files)})


def to_json(content: object) -> str:
    return json.dumps(content, indent=1, ensure_ascii=False) + "\n"
