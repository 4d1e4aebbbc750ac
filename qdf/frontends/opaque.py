"""Nodes that have no converter: onnxruntime folds them now, or runs them on the host later."""

from collections.abc import Mapping, Sequence
from math import prod

import numpy as np
import onnx
from onnx import helper, numpy_helper

from qdf.dialects.host import HostOp, run_onnx
from qdf.dialects.op import layer_location
from qdf.dialects.types import real, shape_of
from qdf.errors import QdfError
from qdf.frontends.node import Known, Node, Tensor, shape
from qdf.hardware.window import Shape

IR_VERSION = 10
"""Old enough for any onnxruntime that qdf supports."""


def isolate(
    proto: onnx.NodeProto, node: Node, kinds: Mapping[str, int], opsets: Sequence[onnx.OperatorSetIdProto]
) -> onnx.ModelProto:
    """The node as a model of its own, with its constant inputs built in."""
    tensors = {name: tensor for name, tensor in zip(proto.input, node.inputs, strict=True) if tensor is not None}
    graph = helper.make_graph(
        [proto],
        "node",
        [
            helper.make_tensor_value_info(n, kinds[n], shape_of(t))
            for n, t in tensors.items()
            if not isinstance(t, Known)
        ],
        [helper.make_empty_tensor_value_info(name) for name in proto.output if name],
        [numpy_helper.from_array(np.asarray(t.as_onnx), n) for n, t in tensors.items() if isinstance(t, Known)],
    )
    return helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)


def fold(model: onnx.ModelProto, node: Node) -> list[Known]:
    return [Known(result) for result in run_onnx(model.SerializeToString(), [], f"{node.name} ({node.op_type})")]


def run_on_host(model: onnx.ModelProto, node: Node) -> list[tuple[Tensor, int]]:
    """Each result, with its ONNX element type."""
    (proto,) = model.graph.node
    if not onnx.defs.has(proto.op_type, proto.domain):
        raise QdfError(
            f"{node.name} is a {proto.op_type} of the domain {proto.domain or 'ai.onnx'}, which qdf does not know"
        )
    model = onnx.shape_inference.infer_shapes(model, strict_mode=True)
    types = [output.type.tensor_type for output in model.graph.output]
    shapes = [tuple(dim.dim_value for dim in kind.shape.dim) for kind in types]
    if not all(kind.HasField("shape") and all(sizes) for kind, sizes in zip(types, shapes, strict=True)):
        raise QdfError(f"the shape that {node.name} ({node.op_type}) gives is empty or depends on the data")
    operands = dict.fromkeys(
        (name, tensor)
        for name, tensor in zip(proto.input, node.inputs, strict=True)
        if not isinstance(tensor, Known | None)
    )
    op = HostOp.of(
        [tensor for _, tensor in operands],
        *map(real, shapes),
        op_type=node.op_type,
        products=_products(node, shapes[0]),
        model=np.frombuffer(model.SerializeToString(), np.int8),
    )
    op.location = layer_location(node.name)
    node.block.add_op(op)
    return [(result, kind.elem_type) for result, kind in zip(op.results, types, strict=True)]


def _products(node: Node, result: Shape) -> int:
    """The multiply-accumulates of a contraction."""
    if "Conv" in node.op_type:
        weights = shape(node.tensor(3 if node.op_type == "QLinearConv" else 1))
        return prod(shape(node.tensor(0)) if node.op_type == "ConvTranspose" else result) * prod(weights[1:])
    if "MatMul" in node.op_type or node.op_type == "Gemm":
        return prod(result) * shape(node.tensor(0))[0 if node.attributes.get("transA") else -1]
    return 0
