"""Corners in which the integer IR must still compute what the model means."""

import numpy as np
import pytest
from networks import Network

from qdf.backends.cpu import run
from qdf.dialects.core import graph_of
from qdf.frontends.importer import import_model
from qdf.passes.pipeline import LEGALIZE, STREAMLINE, run_passes


def conv(net, x):
    return net.Conv(x, net.weights(4, 4, 3, 3), pads=[1] * 4, kernel_shape=[3, 3])


def a_wide_arm_joins_a_narrow_one(net, x):
    both = net.Concat(net.Relu(net.batch_norm(conv(net, x), 4)), x, axis=1)
    return net.MatMul(net.Flatten(net.GlobalAveragePool(both)), net.weights(8, 10))


def a_softmax_is_spelled_out(net, x):
    powers = net.Exp(conv(net, x))
    return net.quant(net.Div(powers, net.ReduceSum(powers, [1])), 1 / 255, 8, signed=False)


def the_proven_range_leaves_a_curves_domain(net, x):
    falling = net.Neg(net.Sqrt(net.Add(net.Mul(conv(net, x), 0.5), 6.0)))
    return net.MultiThreshold(falling, np.array([[-2.6, -2.4, -2.2]]), out_dtype="UINT2")


def sixteen_bits_tie_on_no_power_of_two(net, x):
    weights = net.quant(net.rng.normal(size=(4, 4, 1, 1)) * 400, 1.0, 12)
    return net.quant(net.Conv(x, weights, np.arange(4) / 32), 3 / 16, 16)


def every_scale_is_zero(net, x):
    return net.quant(net.LayerNormalization(net.Mul(x, 0.0), np.ones(5)), 1 / 16, 8)


def a_long_trunk_is_never_quantized(net, x):
    x = net.batch_norm(conv(net, x), 4)
    for _ in range(120):
        x = net.Relu(net.Add(net.Mul(x, 0.9), net.Mul(net.quant(x, 0.37, 4), 0.11)))
    return net.quant(x, 0.1, 8)


@pytest.mark.parametrize(
    "case",
    [
        a_wide_arm_joins_a_narrow_one,
        a_softmax_is_spelled_out,
        the_proven_range_leaves_a_curves_domain,
        sixteen_bits_tie_on_no_power_of_two,
        every_scale_is_zero,
        a_long_trunk_is_never_quantized,
    ],
)
def test_streamlining_keeps_the_outputs(case):
    net = Network()
    output = case(net, net.quant(net.input(1, 4, 5, 5), 1 / 32, 8))
    model, frames = import_model(net.model(output)), {"x": net.rng.normal(size=(8, 4, 5, 5))}
    integer = run_passes([*LEGALIZE, *STREAMLINE], model)
    np.testing.assert_allclose(*(run(graph_of(module), frames)[output] for module in (integer, model)), atol=1e-6)
