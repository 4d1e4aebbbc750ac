"""Random networks through every stage. QDF_SEEDS=START:STOP runs a longer campaign."""

import os
import re

import numpy as np
import pytest
from random_graphs import RandomGraph
from random_networks import RandomNetwork

from qdf.backends.folder import MODEL, Folder
from qdf.dialects.core import graph_of
from qdf.dialects.types import shape_of
from qdf.errors import QdfError
from qdf.frontends.inputs import Inputs
from qdf.options import Options
from qdf.tools.build import build
from qdf.tools.run import run_in_rtl, run_on_cpu
from qdf.tools.verify import verify


def seeds(default):
    return range(*map(int, os.environ.get("QDF_SEEDS", default).split(":")))


def build_at_a_random_rate(kind, seed, folder):
    """From the fastest that the engines allow to hundreds of cycles per pixel."""
    net = kind(seed)
    model = net.save(folder / "model.onnx", net.output)
    slow = build(model, folder / "design", Inputs(), Options(fps=1, part="xcu250"))
    with pytest.raises(QdfError, match="cannot reach") as refusal:
        build(model, folder / "design", Inputs(), Options(fps=1e9, part="xcu250"))
    fastest = 200e6 / float(re.findall(r"--fps (\S+)", str(refusal.value))[0])
    budget = int(fastest * max(slow["cycles_per_frame"] / fastest, 1) ** net.pick(0, 0.1, 0.3, 0.5, 0.7, 1))
    report = build(model, folder / "design", Inputs(), Options(fps=200e6 / (budget + 0.5), part="xcu250"))
    assert report["cycles_per_frame"] <= budget
    assert (report["partitions"], report["host_macs"]) == (1, 0)
    return folder / "design", report


@pytest.mark.parametrize("kind", [RandomNetwork, RandomGraph])
@pytest.mark.parametrize("seed", seeds("0:40"))
def test_every_stage_agrees_with_the_model(kind, seed, tmp_path):
    design, _ = build_at_a_random_rate(kind, seed, tmp_path)
    assert len(list(verify(design, None, frames=4, rtl=False))) == 1


@pytest.mark.parametrize("kind", [RandomNetwork, RandomGraph])
@pytest.mark.parametrize("seed", seeds("100:105"))
def test_the_rtl_is_exact_and_keeps_its_rate(kind, seed, tmp_path):
    design, report = build_at_a_random_rate(kind, seed, tmp_path)
    shape = shape_of(graph_of(Folder(design).module(MODEL)).block.args[0])
    inputs = {"x": np.random.default_rng(seed).normal(size=(5, *shape[1:]))}
    outputs, stats = run_in_rtl(design, inputs, measure=True, structural=False)
    np.testing.assert_equal(outputs, run_on_cpu(design, inputs))
    assert stats["cycles_per_frame"] == report["cycles_per_frame"]
    assert len(list(verify(design, inputs, frames=0, rtl=True))) == 2
