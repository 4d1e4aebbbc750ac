"""Convolutions, matrix products, pools and reductions, against onnxruntime."""

import numpy as np
import pytest
from networks import Network

from frontends.compare import check, imported, noise, one_node
from qdf.errors import QdfError

OPSETS = [7, 11, 13, 19, 22, 24]
WINDOWS = [
    {},
    {"pads": [1, 1, 1, 1]},
    {"pads": [0, 1, 2, 0]},
    {"strides": [2, 3], "pads": [1, 0, 0, 1]},
    {"auto_pad": "VALID", "strides": [2, 2]},
    {"auto_pad": "NOTSET", "pads": [1, 0, 1, 0]},
    {"auto_pad": "", "pads": [0, 1, 0, 0]},
    {"auto_pad": "SAME_UPPER"},
    {"auto_pad": "SAME_LOWER"},
    {"auto_pad": "SAME_UPPER", "strides": [3, 2]},
    {"auto_pad": "SAME_LOWER", "strides": [3, 2]},
]
DILATED = [{"dilations": [2, 3]}, {"dilations": [2, 1], "strides": [2, 2], "pads": [2, 0, 1, 1]}]


@pytest.mark.parametrize("window", WINDOWS + DILATED, ids=str)
@pytest.mark.parametrize("group", [1, 2, 4])
def test_convolution(window, group):
    check(one_node("Conv", (2, 4, 8, 7), noise(4, 4 // group, 3, 2), noise(4), group=group, **window))


@pytest.mark.parametrize(
    "window", [{}, {"pads": [4, 0], "dilations": [2]}, {"strides": [2], "auto_pad": "SAME_LOWER"}], ids=str
)
@pytest.mark.parametrize("opset", OPSETS)
def test_convolution_in_one_dimension(window, opset):
    check(one_node("Conv", (1, 3, 10), noise(6, 1, 3), group=3, opset=opset, **window))


def test_convolution_with_an_omitted_bias_on_one_pixel():
    check(one_node("Conv", (1, 2, 1, 1), noise(3, 2, 3, 3), "", pads=[1] * 4))


@pytest.mark.parametrize(
    ("weights", "attributes", "message"),
    [
        ((4, 2, 3, 3), {}, "channels"),
        ((4, 3, 3, 3), {}, "channels"),
        ((4, 4, 9, 9), {}, "larger than"),
        ((4, 4, 3, 3), {"strides": [0, 0]}, "positive"),
        ((4, 4, 3, 3), {"auto_pad": "SAME"}, "auto_pad"),
        ((4, 4, 3, 3), {"pads": [1, 1]}, "pads"),
    ],
)
def test_malformed_convolution(weights, attributes, message):
    with pytest.raises(QdfError, match=f"Conv_0 .*{message}"):
        imported(one_node("Conv", (1, 4, 5, 5), noise(*weights), **attributes))


def test_weights_that_are_not_finite():
    with pytest.raises(QdfError, match="MatMul_0 .*not finite"):
        imported(one_node("MatMul", (1, 2), np.full((2, 2), np.nan)))


@pytest.mark.parametrize("bias", [None, (), (5,), (1, 5), (3, 1), (3, 5)], ids=str)
@pytest.mark.parametrize(("flip_a", "flip_b"), [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_gemm(bias, flip_a, flip_b):
    constants = [noise(5, 4) if flip_b else noise(4, 5), *([] if bias is None else [noise(*bias)])]
    check(
        one_node("Gemm", (4, 3) if flip_a else (3, 4), *constants, transA=flip_a, transB=flip_b, alpha=0.5, beta=-2.0)
    )


@pytest.mark.parametrize("shape", [(4,), (1, 4), (2, 3, 4), (1, 2, 3, 4)], ids=str)
def test_matmul(shape):
    check(one_node("MatMul", shape, noise(4, 5)))


@pytest.mark.parametrize("window", WINDOWS + DILATED, ids=str)
@pytest.mark.parametrize("ceil_mode", [0, 1])
@pytest.mark.parametrize(
    ("op_type", "options"), [("MaxPool", {}), ("AveragePool", {}), ("AveragePool", {"count_include_pad": 1})], ids=str
)
def test_pool(op_type, options, ceil_mode, window):
    check(one_node(op_type, (1, 2, 8, 7), kernel_shape=[3, 2], ceil_mode=ceil_mode, opset=22, **options, **window))


@pytest.mark.parametrize("opset", OPSETS)
@pytest.mark.parametrize("op_type", ["MaxPool", "AveragePool"])
def test_pool_in_one_dimension(op_type, opset):
    check(one_node(op_type, (2, 3, 9), kernel_shape=[3], strides=[2], pads=[1, 0], opset=opset))


@pytest.mark.parametrize("op_type", ["MaxPool", "AveragePool"])
def test_ceil_mode_takes_a_window_that_is_larger_than_the_image(op_type):
    check(one_node(op_type, (1, 2, 2, 2), kernel_shape=[3, 3], strides=[2, 2], ceil_mode=1, opset=22))


@pytest.mark.parametrize("shape", [(1, 3, 5), (2, 3, 4, 5)], ids=str)
@pytest.mark.parametrize("op_type", ["GlobalAveragePool", "GlobalMaxPool"])
def test_global_pool(op_type, shape):
    check(one_node(op_type, shape))


@pytest.mark.parametrize("op_type", ["ReduceMean", "ReduceSum", "ReduceMax"])
@pytest.mark.parametrize(("opset", "keepdims"), [(11, 0), (18, 1)])
@pytest.mark.parametrize(
    ("rank", "axes", "converted"),
    [(4, axes, True) for axes in ([2, 3], [-1, -2], [1, 2], [1], [2], [3])]
    + [(3, [1], True), (3, [-1], True), (4, [1, 3], False), (4, [0], False), (3, [1, 2], False), (2, [1], False)],
    ids=str,
)
def test_reduction(op_type, opset, keepdims, rank, axes, converted):
    constants, attributes = ([axes], {}) if opset >= 18 else ([], {"axes": axes})
    model = one_node(op_type, (2, 3, 4, 5)[:rank], *constants, opset=opset, keepdims=keepdims, **attributes)
    check(model, host=[] if converted else [op_type])


@pytest.mark.parametrize(
    ("op_type", "shape", "constants", "attributes"),
    [
        ("Conv", (1, 2, 3, 4, 4), [noise(2, 2, 2, 2, 2)], {}),
        ("MaxPool", (1, 2, 3, 4, 4), [], {"kernel_shape": [2, 2, 2]}),
        ("GlobalAveragePool", (1, 2, 3, 4, 4), [], {}),
        ("MatMul", (2, 3, 4), [noise(2, 4, 5)], {}),
        ("MatMul", (3, 4), [noise(4)], {}),
        ("ReduceSum", (1, 2, 3, 3), [], {"noop_with_empty_axes": 1}),
        ("ReduceMean", (1, 2, 3, 3), [], {}),
        ("ConvTranspose", (1, 2, 3, 3), [noise(2, 3, 2, 2)], {"strides": [2, 2]}),
        ("Resize", (1, 2, 3, 3), ["", [1.0, 1.0, 2.0, 2.0]], {}),
    ],
)
def test_other_variants_run_on_the_host(op_type, shape, constants, attributes):
    check(one_node(op_type, shape, *constants, **attributes), host=[op_type])


def test_products_of_two_tensors_run_on_the_host_and_count_their_macs():
    net = Network()
    conv = net.Conv(net.input(1, 2, 4, 4), net.input(3, 2, 2, 2, name="w"))
    model = net.model(net.MatMul(noise(5, 3), conv))
    check(model, host=["Conv", "MatMul"])
    assert [op.macs for op in imported(model).steps] == [27 * 8, 45 * 3]
