"""Nodes that have no converter: onnxruntime folds them now, or runs them on the host later."""

from collections.abc import Mapping, Sequence
from math import prod

import numpy as np
import onnx
from onnx import helper, numpy_helper
from xdsl.ir import SSAValue

from qdf.dialects.host import HostOp, run_onnx
from qdf.dialects.op import layer_location
from qdf.dialects.types import real, shape_of
from qdf.errors import QdfError
from qdf.frontends.node import Known, Node, Tensor, Typed, constant, shape
from qdf.hardware.window import Shape

IR_VERSION = 10
"""Old enough for any onnxruntime that qdf supports."""


def isolate(
    proto: onnx.NodeProto,
    tensors: Mapping[str, Tensor],
    kinds: Mapping[str, int],
    opsets: Sequence[onnx.OperatorSetIdProto],
) -> onnx.ModelProto:
    """The node as a model of its own, with the constants among the tensors that it reads built in."""
    graph = helper.make_graph([proto], "node", [], [helper.make_empty_tensor_value_info(n) for n in proto.output if n])
    for name, tensor in tensors.items():
        if isinstance(tensor, Known):
            values = np.asarray(tensor.as_onnx, helper.tensor_dtype_to_np_dtype(kinds[name]))
            graph.initializer.append(numpy_helper.from_array(values, name))
        else:
            graph.input.append(helper.make_tensor_value_info(name, kinds[name], shape_of(tensor)))
    model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
    for entry in *model.graph.node, *model.opset_import:
        entry.domain = "" if entry.domain == "ai.onnx" else entry.domain  # onnx looks up its ops by this name alone
    return model


def fold(model: onnx.ModelProto, node: Node) -> list[Typed]:
    results = run_onnx(model.SerializeToString(), [], f"{node.name} ({node.op_type})")
    if not all(isinstance(result, np.ndarray) for result in results):
        raise QdfError(f"{node.name} ({node.op_type}) is not supported: it gives something other than tensors")
    return [constant(result) for result in results]


def run_on_host(model: onnx.ModelProto, node: Node, operands: Sequence[SSAValue]) -> list[Typed]:
    model = onnx.shape_inference.infer_shapes(model, strict_mode=True)
    types = [output.type.tensor_type for output in model.graph.output]
    shapes = [tuple(dim.dim_value for dim in kind.shape.dim) for kind in types]
    if not all(kind.HasField("shape") for kind in types) or any(size < 1 for sizes in shapes for size in sizes):
        raise QdfError(f"the shape that {node.name} ({node.op_type}) gives is empty or depends on the data")
    op = HostOp.of(
        operands,
        *map(real, shapes),
        op_type=node.op_type,
        products=_products(node, shapes[0]),
        model=np.frombuffer(model.SerializeToString(), np.int8),
    )
    op.location = layer_location(node.name)
    node.block.add_op(op)
    return [Typed(result, kind.elem_type) for result, kind in zip(op.results, types, strict=True)]


def _products(node: Node, result: Shape) -> int:
    """The multiply-accumulates of a contraction."""
    if "Conv" in node.op_type:
        weights = shape(node.tensor(3 if node.op_type == "QLinearConv" else 1))
        return prod(shape(node.tensor(0)) if node.op_type == "ConvTranspose" else result) * prod(weights[1:])
    if "MatMul" in node.op_type or node.op_type == "Gemm":
        return prod(result) * shape(node.tensor(0))[0 if node.attributes.get("transA") else -1]
    return 0
