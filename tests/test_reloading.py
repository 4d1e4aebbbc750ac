"""Retrained weights on the hardware of a reloadable design."""

import numpy as np
import pytest
from flows import build, run_in_rtl, run_on_cpu
from test_large_models import FRAMES, assert_exact, classifier, pins

from qdf.errors import QdfError
from qdf.frontends.inputs import Inputs
from qdf.options import Options


def test_retrained_weights_run_on_the_old_hardware(tmp_path):
    old, new, retrained = tmp_path / "old", tmp_path / "new", classifier(tmp_path / "retrained.onnx", seed=1)
    options = Options(fps=100_000, reloadable=True, folding=pins(tmp_path / "pins.toml", third="dram"))
    build(classifier(tmp_path / "m.onnx"), old, Inputs(), options)
    build(retrained, new, Inputs(), Options(), same_as=old)
    assert not np.allclose(*run_on_cpu(old, FRAMES).values(), *run_on_cpu(new, FRAMES).values())
    (new / "rtl").rename(tmp_path / "unused")
    (old / "rtl").rename(new / "rtl")
    assert_exact(run_in_rtl(new, FRAMES, measure=False, structural=True)[0], retrained)


def test_a_retrained_model_of_another_size_is_refused(tmp_path):
    build(classifier(tmp_path / "m.onnx"), tmp_path / "old", Inputs(), Options(fps=1000, reloadable=True))
    with pytest.raises(QdfError, match="first needs other hardware"):
        build(
            classifier(tmp_path / "m.onnx", channels=9),
            tmp_path / "new",
            Inputs(),
            Options(fps=500),
            None,
            tmp_path / "old",
        )
    assert not (tmp_path / "new").exists()
