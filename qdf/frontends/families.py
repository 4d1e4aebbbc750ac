"""Every family of converters. Importing one registers its converters."""

from qdf.frontends import (
    activations,
    arithmetic,
    layers,
    linear,
    minifloat,
    movement,
    norms,
    products,
    qlinear,
    quantizers,
    reductions,
    resize,
    transposed,
)
from qdf.frontends.node import CONVERTERS

FAMILIES = {
    quantizers: "QONNX's quantizers",
    minifloat: "Small floats",
    linear: "ONNX's quantizers",
    qlinear: "Ops on integers",
    layers: "Convolutions and pools",
    transposed: "Transposed convolutions",
    products: "Matrix products",
    arithmetic: "Arithmetic",
    activations: "Functions",
    norms: "Softmax and norms",
    reductions: "Reductions",
    resize: "Resizing",
    movement: "Shapes and movement",
}
__all__ = ["CONVERTERS", "FAMILIES"]
