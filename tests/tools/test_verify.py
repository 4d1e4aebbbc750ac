"""`qdf verify` passes a good design, and names the layer at which a changed one goes wrong."""

from pathlib import Path

import numpy as np
import pytest
from test_cli_user import FRAMES, AtTheTerminal

from qdf.backends.folder import DESIGN, Folder
from qdf.dialects.attributes import ArrayAttr
from qdf.dialects.op import layer_of
from qdf.dialects.text import to_text

VERIFY = "verify design --engine cpu"


def change(layer, name, edit):
    design = Folder(Path("design")).module(DESIGN)
    (op,) = (op for op in design.walk() if layer_of(op) == layer and name in op.properties)
    edit(values := op.properties[name].array.copy())
    op.properties[name] = ArrayAttr.get(values)
    Path("design", DESIGN).write_text(to_text(design))


class TestVerify(AtTheTerminal):
    @pytest.fixture(autouse=True)
    def built(self, user):
        user.builds()

    def test_a_good_design(self, user):
        assert "agree with the model on 3 frames" in user.succeeds(VERIFY).out
        np.savez("in.npz", x=FRAMES[:2])
        assert "on 2 frames" in user.succeeds(f"{VERIFY} --inputs in.npz").out

    def test_wrong_inputs(self, user):
        np.savez("in.npz", image=FRAMES)
        user.fails(f"{VERIFY} --inputs in.npz", '"x"')

    @pytest.mark.parametrize("layer", ["conv", "fc"])
    def test_one_changed_weight(self, user, layer):
        def shrink(weights):
            """Towards zero, so that the ranges still hold."""
            weights.flat[weights.argmax()] -= 1

        change(layer, "weights", shrink)
        user.fails(VERIFY, f"the design differs from the model at {layer}")

    @pytest.mark.parametrize("amount", [30, 1])
    def test_one_changed_threshold(self, user, amount):
        change("act", "thresholds", lambda thresholds: np.add.at(thresholds, (0, 0, 0), amount))
        user.fails(VERIFY, "the design differs from the model at act")

    def test_a_changed_scale_on_the_host(self, user):
        change("fc", "scales", lambda scales: np.multiply(scales, 1.001, out=scales))
        user.fails(VERIFY, 'the output "y"')
