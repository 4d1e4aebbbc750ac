"""Random networks through every stage. QDF_SEEDS=START:STOP runs a longer campaign."""

import os

import numpy as np
import pytest
from random_networks import RandomNetwork

from qdf.backends.folder import MODEL, Folder
from qdf.dialects.core import graph_of
from qdf.dialects.types import shape_of
from qdf.frontends.inputs import Inputs
from qdf.passes.fold import FoldPass
from qdf.tools.build import build
from qdf.tools.run import run_in_rtl, run_on_cpu
from qdf.tools.verify import verify


def seeds(default):
    return range(*map(int, os.environ.get("QDF_SEEDS", default).split(":")))


def build_at_a_random_rate(seed, folder):
    """From one pixel per cycle to hundreds of cycles per pixel."""
    net = RandomNetwork(seed)
    model = net.save(folder / "model.onnx", net.output)
    slow = build(model, folder / "design", Inputs(), FoldPass(fps=1))
    pixels = max(int(np.prod(layer["shape"][:-1])) for layer in slow["layers"] + slow["ports"])
    budget = int(pixels * (slow["cycles_per_frame"] / pixels) ** net.pick(0, 0.1, 0.3, 0.5, 0.7, 1))
    report = build(model, folder / "design", Inputs(), FoldPass(fps=200e6 / (budget + 0.5), part="xcu250"))
    assert report["cycles_per_frame"] <= budget
    assert (report["partitions"], report["host_macs"]) == (1, 0)
    return folder / "design", report


@pytest.mark.parametrize("seed", seeds("0:80"))
def test_every_stage_agrees_with_the_model(seed, tmp_path):
    design, _ = build_at_a_random_rate(seed, tmp_path)
    assert len(list(verify(design, None, frames=4, rtl=False))) == 1


@pytest.mark.parametrize("seed", seeds("100:110"))
def test_the_rtl_is_exact_and_keeps_its_rate(seed, tmp_path):
    design, report = build_at_a_random_rate(seed, tmp_path)
    shape = shape_of(graph_of(Folder(design).module(MODEL)).block.args[0])
    inputs = {"x": np.random.default_rng(seed).normal(size=(5, *shape[1:]))}
    outputs, stats = run_in_rtl(design, inputs, measure=True, structural=False)
    np.testing.assert_equal(outputs, run_on_cpu(design, inputs))
    assert stats["cycles_per_frame"] == report["cycles_per_frame"]
    assert len(list(verify(design, inputs, frames=0, rtl=True))) == 2
