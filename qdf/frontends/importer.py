"""Walks an ONNX graph, folding what is constant and converting the rest."""

from collections import Counter
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import TensorProto, helper, inliner, numpy_helper
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Region, SSAValue
from xdsl.transforms.dead_code_elimination import dce
from xdsl.utils.exceptions import VerifyException

from qdf.dialects.attributes import ValueAttr
from qdf.dialects.core import FORMAT_VERSION, GraphOp, ReturnOp
from qdf.dialects.types import real
from qdf.errors import QdfError
from qdf.frontends import elementwise, layers, movement, opaque, quantizers
from qdf.frontends.inputs import Inputs
from qdf.frontends.node import CONVERTERS, SEES_CONSTANTS, Known, Node, Tensor, Unsupported

FAMILIES = elementwise, layers, movement, quantizers
"""Importing a family registers its converters."""
DOMAINS = {"", "ai.onnx", "qonnx.custom_op.general", "onnx.brevitas", "finn.custom_op.general"}
FLOATS = {TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.FLOAT16}
ANY_TYPE = {"Cast", "Shape", "Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose", "Slice"}
"""Other ops mean something else on integers, such as a division that truncates or a sum that wraps."""


def load(path: Path) -> onnx.ModelProto:
    try:
        model = onnx.load(path, format="protobuf")
    except DecodeError as problem:
        raise QdfError(f"{path} is not an ONNX model, or is damaged") from problem
    except (onnx.checker.ValidationError, ValueError) as problem:
        raise QdfError(f"the external data of {path} cannot be read: {problem}") from problem
    if not model.graph.output:
        raise QdfError(f"{path} is not an ONNX model: it has no outputs")
    return model


def input_ports(model: onnx.ModelProto) -> list[onnx.ValueInfoProto]:
    """The real inputs: older exports list their parameters as inputs too."""
    parameters = {tensor.name for tensor in model.graph.initializer}
    return [port for port in model.graph.input if port.name not in parameters]


def import_model(model: onnx.ModelProto, inputs: Inputs | None = None) -> ModuleOp:
    model = inliner.inline_local_functions(model) if model.functions else model
    with np.errstate(all="ignore"):  # converters refuse what is not finite
        module = ModuleOp([_Importer(model).graph(inputs or Inputs())])
    dce(module)
    return module


class _Importer:
    def __init__(self, model: onnx.ModelProto) -> None:
        self.model = model
        self.block = Block()
        self.tensors: dict[str, Tensor] = {}
        self.kinds: dict[str, int] = {}
        self.parameters = {tensor.name: tensor for tensor in model.graph.initializer}
        self.opsets = [opset for opset in model.opset_import if opset.domain in ("", "ai.onnx", "ai.onnx.ml")]
        self.names = Counter[str]()

    def graph(self, inputs: Inputs) -> GraphOp:
        ports, outputs = input_ports(self.model), [port.name for port in self.model.graph.output]
        inputs.require_names([port.name for port in ports])
        for port in ports:
            self.kinds[port.name] = port.type.tensor_type.elem_type
            argument = self.block.insert_arg(real(inputs.shape(port)), len(self.block.args))
            self.names[port.name] += 1
            node = Node(port.name, "Input", [], {}, self.block)
            self.tensors[port.name] = inputs.declare(node, argument, self.annotation(port.name))
        for proto in self.needed_nodes(outputs):
            self.convert(proto)
        self.block.add_op(ReturnOp.of([self.output(name) for name in outputs]))
        properties = {
            "version": FORMAT_VERSION,
            "inputs": tuple(port.name for port in ports),
            "outputs": tuple(outputs),
            "output_types": tuple(helper.tensor_dtype_to_np_dtype(self.kinds[name]).name for name in outputs),
        }
        wrapped = {name: ValueAttr(value) for name, value in properties.items()}
        return GraphOp.create(properties=wrapped, regions=[Region(self.block)])

    def annotation(self, name: str) -> str:
        for note in self.model.graph.quantization_annotation:
            for entry in note.quant_parameter_tensor_names:
                if note.tensor_name == name and entry.key == "finn_datatype":
                    return entry.value
        return TensorProto.DataType.Name(self.kinds[name])

    def needed_nodes(self, outputs: list[str]) -> list[onnx.NodeProto]:
        """Those that the outputs depend on, producers first, and in the file's order if that is such an order."""
        nodes = self.model.graph.node
        producers = {name: index for index, proto in enumerate(nodes) for name in proto.output if name}
        needs: dict[int, list[int]] = {}
        pending = [producers[name] for name in outputs if name in producers]
        while pending:
            if (index := pending.pop()) not in needs:
                needs[index] = [producers[name] for name in nodes[index].input if name in producers]
                pending += needs[index]
        in_order = all(earlier < index for index, before in needs.items() for earlier in before)
        try:
            return [nodes[index] for index in (sorted(needs) if in_order else TopologicalSorter(needs).static_order())]
        except CycleError as cycle:
            raise QdfError(f"the model has a cycle through {_name(nodes[cycle.args[1][0]])}") from cycle

    def tensor(self, name: str) -> Tensor:
        if name not in self.tensors:
            if name not in self.parameters:
                raise QdfError(f'the model uses the tensor "{name}", which nothing defines')
            self.define(name, Known(numpy_helper.to_array(self.parameters[name])), TensorProto.FLOAT)
        return self.tensors[name]

    def define(self, name: str, tensor: Tensor, kind: int) -> None:
        plain = isinstance(tensor, Known) and tensor.scale is None
        self.tensors[name] = tensor
        self.kinds[name] = helper.np_dtype_to_tensor_dtype(tensor.values.dtype) if plain else kind  # type: ignore

    def output(self, name: str) -> SSAValue:
        if isinstance(tensor := self.tensor(name), Known):
            raise QdfError(f'the output "{name}" is a constant: it depends on no input')
        return tensor

    def convert(self, proto: onnx.NodeProto) -> None:
        name = _name(proto)
        self.names[name] += 1
        name += f"#{self.names[name]}" if self.names[name] > 1 else ""
        try:
            inputs = [self.tensor(tensor) if tensor else None for tensor in proto.input]
            node = Node(name, proto.op_type, inputs, {a.name: _attribute(a) for a in proto.attribute}, self.block)
            for output, result in zip(filter(None, proto.output), self.results(proto, node), strict=True):
                self.define(output, *result)
        except (ValueError, LookupError, TypeError, VerifyException, onnx.shape_inference.InferenceError) as problem:
            raise QdfError(f"{name} ({proto.op_type}) is malformed: {problem}") from problem

    def results(self, proto: onnx.NodeProto, node: Node) -> list[tuple[Tensor, int]]:
        if node.op_type == "Constant" and "value" in node.attributes:
            return [(Known(numpy_helper.to_array(node.attributes["value"])), TensorProto.FLOAT)]
        constant = all(isinstance(tensor, Known | None) for tensor in node.inputs)
        if self.has_converter(proto, constant):
            try:
                kind = node.attributes["to"] if node.op_type == "Cast" else self.kinds[proto.input[0]]
                return [(CONVERTERS[node.op_type](node), kind)]
            except Unsupported as reason:
                if proto.domain not in ("", "ai.onnx"):
                    raise QdfError(f"{node.name} ({node.op_type}) is not supported: {reason}") from reason
        model = opaque.isolate(proto, node, self.kinds, self.opsets)
        if constant:
            return [(result, TensorProto.FLOAT) for result in opaque.fold(model, node)]
        return opaque.run_on_host(model, node)

    def has_converter(self, proto: onnx.NodeProto, constant: bool) -> bool:
        if proto.domain not in DOMAINS or proto.op_type not in CONVERTERS or any(proto.output[1:]):
            return False
        if constant:
            return proto.op_type in SEES_CONSTANTS
        return proto.op_type in ANY_TYPE or self.kinds[proto.input[0]] in FLOATS


def _name(proto: onnx.NodeProto) -> str:
    return proto.name or f"{proto.op_type}_{proto.output[0]}"


def _attribute(attribute: onnx.AttributeProto) -> Any:
    value = helper.get_attribute_value(attribute)
    return value.decode() if isinstance(value, bytes) else value
