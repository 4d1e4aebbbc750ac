"""ONNX's own node tests, and the page that counts them."""

from pathlib import Path

import pytest

from frontends.node_cases import OPS, outcomes
from frontends.operators_page import page


@pytest.mark.parametrize("op_type", sorted(OPS))
def test_what_is_converted_is_right(op_type):
    assert outcomes(op_type)["passed"]


def test_the_list_of_operators_is_current():
    written = (Path(__file__).parents[2] / "docs/operators.md").read_text()
    assert written == page(), "regenerate it, as its first paragraph says"
