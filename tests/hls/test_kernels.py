"""Every kernel against the CPU engine. QDF_SEEDS=START:STOP runs a longer campaign of random networks."""

import re

import numpy as np
import pytest
from random_graphs import RandomGraph
from random_networks import RandomNetwork
from test_random_networks import build_at_a_random_rate, seeds

from qdf.backends.folder import DESIGN, Folder
from qdf.backends.hls import dataflow
from qdf.backends.hls.kernel import LIBRARY
from qdf.dialects import qstream
from qdf.dialects.core import graph_of
from qdf.dialects.interpreter import interpret
from qdf.tools.hls_simulator import HlsSimulator

from .designs import BUDGETS, LAYERS, MOVES, NORM, WIDE, folded, random_frames, written


@pytest.fixture
def no_allowance(monkeypatch):
    """The computed depths alone, which suffice only if the kernels read and write as their schedules say."""
    monkeypatch.setattr(dataflow, "LEAST_DEPTH", 2)
    monkeypatch.setattr(dataflow, "TASK_LATENCY", 0)


def assert_exact_with_no_bubbles(design, path, structural):
    (device,), folder = design.devices, written(design, path)

    def calls(count, mode):
        frames, simulator = random_frames(device, count), HlsSimulator(folder, design, mode, structural)
        np.testing.assert_equal(simulator(device, frames), interpret(device, frames))
        return simulator.calls

    calls(6, "stall")
    assert calls(12, "plain") - calls(8, "plain") <= 4 * qstream.timetable(device)[0].period


@pytest.mark.parametrize("text", [NORM, MOVES, LAYERS, WIDE], ids=["norm", "moves", "layers", "wide"])
def test_each_kernel_as_it_is_synthesized(text, tmp_path, no_allowance):
    assert_exact_with_no_bubbles(folded(text), tmp_path, structural=True)


def test_those_designs_use_every_kernel():
    sources = "".join(path.read_text() for path in LIBRARY.iterdir())
    library = set(re.findall(r"void (\w+)\(.*\n#pragma HLS pipeline", sources))
    assert {task.kernel.function for text in BUDGETS for task in dataflow.Dataflow(folded(text)).tasks} == library


@pytest.mark.parametrize("kind", [RandomNetwork, RandomGraph])
@pytest.mark.parametrize("seed", seeds("200:202"))
def test_random_networks(kind, seed, tmp_path, no_allowance):
    design = graph_of(Folder(build_at_a_random_rate(kind, seed, tmp_path)[0]).module(DESIGN))
    assert_exact_with_no_bubbles(design, tmp_path / "hls", structural=seed % 4 == 3)
