# ruff: noqa: F821 (lit defines `config`)
from pathlib import Path

from lit.formats import ShTest

config.name = "qdf"
config.test_format = ShTest()
config.suffixes = [".mlir"]
config.test_source_root = str(Path(__file__).parent)
config.test_exec_root = str(Path(__file__).parents[2] / "build" / "lit")
