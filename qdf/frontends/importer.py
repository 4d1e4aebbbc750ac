"""Walks an ONNX graph, folding what is constant and converting the rest."""

from itertools import count
from pathlib import Path

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import TensorProto, helper, inliner
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Region, SSAValue
from xdsl.transforms.dead_code_elimination import dce
from xdsl.utils.exceptions import VerifyException

from qdf.dialects.attributes import ValueAttr
from qdf.dialects.core import FORMAT_VERSION, GraphOp, ReturnOp
from qdf.dialects.types import real
from qdf.errors import QdfError
from qdf.frontends import opaque, protos
from qdf.frontends.families import CONVERTERS
from qdf.frontends.inputs import Inputs
from qdf.frontends.node import FLOATS, Converter, Known, Node, Tensor, Typed, Unsupported, constant

QONNX = {"qonnx.custom_op.general", "onnx.brevitas", "finn.custom_op.general"}
INTEGERS = {getattr(TensorProto, f"{sign}INT{bits}") for sign in ("", "U") for bits in (8, 16, 32, 64)}
MALFORMED = (
    ValueError,
    LookupError,
    ArithmeticError,
    TypeError,
    AttributeError,
    VerifyException,
    onnx.shape_inference.InferenceError,
)
"""What a converter runs into when a node has the wrong inputs or attributes."""


def load(path: Path) -> onnx.ModelProto:
    try:
        model = onnx.load(path, format="protobuf")
    except DecodeError as problem:
        raise QdfError(f"{path} is not an ONNX model, or is damaged") from problem
    except (onnx.checker.ValidationError, ValueError) as problem:
        raise QdfError(f"the external data of {path} cannot be read: {problem}") from problem
    if not model.graph.output:
        raise QdfError(f"{path} is not an ONNX model: it has no outputs")
    names = [port.name for port in (*model.graph.input, *model.graph.output)]
    names += (name for node in model.graph.node for name in (node.op_type, node.domain))
    if any(isinstance(name, bytes) for name in names):  # which is how protobuf gives what is not UTF-8
        raise QdfError(f"{path} is damaged: a name in it is not text")
    return model


def input_ports(model: onnx.ModelProto) -> list[onnx.ValueInfoProto]:
    """The real inputs: older exports list their parameters as inputs too."""
    parameters = protos.parameters(model.graph)
    return [port for port in model.graph.input if port.name not in parameters]


def import_model(model: onnx.ModelProto, inputs: Inputs | None = None) -> ModuleOp:
    try:
        model = inliner.inline_local_functions(model) if model.functions else model
    except (onnx.checker.ValidationError, RuntimeError) as problem:
        raise QdfError(f"the model's functions are malformed: {problem}") from problem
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
        self.parameters = protos.parameters(model.graph)
        self.opsets = [opset for opset in model.opset_import if opset.domain in ("", "ai.onnx", "ai.onnx.ml")]
        self.read = {port.name for port in model.graph.output}.union(*map(protos.reads, model.graph.node))
        self.opset = max((opset.version for opset in self.opsets if opset.domain != "ai.onnx.ml"), default=0)
        self.names: set[str] = set()
        self.makers: dict[Tensor, Node] = {}

    def graph(self, inputs: Inputs) -> GraphOp:
        ports, outputs = input_ports(self.model), [port.name for port in self.model.graph.output]
        inputs.require_names([port.name for port in ports])
        self.kinds = {port.name: port.type.tensor_type.elem_type for port in ports}
        for name, kind in self.kinds.items():
            if kind not in {*FLOATS, *INTEGERS, TensorProto.BOOL}:
                raise QdfError(f'the input "{name}" is not a tensor of numbers that NumPy can hold')
        inputs.require_format([self.annotation(port.name) for port in ports])
        for port in ports:
            argument = self.block.insert_arg(real(inputs.shape(port)), len(self.block.args))
            self.names.add(port.name)
            node = Node(port.name, "Input", [], {}, self.block)
            self.tensors[port.name] = inputs.declare(node, argument, self.annotation(port.name))
        for proto in protos.needed_nodes(self.model.graph):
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

    def tensor(self, name: str) -> Tensor:
        if name not in self.tensors:
            if name not in self.parameters:
                raise QdfError(f'the model uses the tensor "{name}", which nothing defines')
            try:
                self.define(name, constant(protos.to_array(self.parameters[name])))
            except MALFORMED as problem:
                raise QdfError(f'the tensor "{name}" is damaged: {problem}') from problem
        return self.tensors[name]

    def define(self, name: str, result: Typed) -> None:
        self.tensors[name], self.kinds[name] = result.tensor, result.kind

    def output(self, name: str) -> SSAValue:
        if isinstance(tensor := self.tensor(name), Known):
            raise QdfError(f'the output "{name}" is a constant: it depends on no input')
        return tensor

    def unique(self, name: str) -> str:
        name = next(free for n in count(1) if (free := f"{name}#{n}" if n > 1 else name) not in self.names)
        self.names.add(name)
        return name

    def convert(self, proto: onnx.NodeProto) -> None:
        name = self.unique(protos.name_of(proto))
        try:
            inputs = [self.tensor(tensor) if tensor else None for tensor in proto.input]
            kinds, outputs = [self.kinds.get(name, 0) for name in proto.input], list(filter(None, proto.output))
            attributes = protos.attributes(proto)
            node = Node(
                name, proto.op_type, inputs, attributes, self.block, kinds, len(outputs), self.opset, self.makers
            )
            for output, result in zip(outputs, self.results(proto, node), strict=False):
                self.define(output, result)
                if not isinstance(result.tensor, Known):
                    self.makers.setdefault(result.tensor, node)
        except MALFORMED as problem:
            raise QdfError(f"{name} ({proto.op_type}) is malformed: {problem}") from problem

    def results(self, proto: onnx.NodeProto, node: Node) -> list[Typed]:
        if node.op_type == "Constant" and (stored := node.attributes.get("value", node.attributes.get("sparse_value"))):
            return [constant(protos.to_array(stored))]
        if node.op_type == "If" and isinstance(condition := node.tensor(0), Known):
            return self.inline(node.attributes["then_branch" if condition.values.item() else "else_branch"])
        tensors = {name: self.tensor(name) for name in protos.reads(proto)}
        operands = [tensor for tensor in tensors.values() if not isinstance(tensor, Known)]
        if converter := self.converter(proto, node, folds=not operands):
            try:
                results = converter.results(node)
                if self.read.isdisjoint(proto.output[len(results) :]):  # a mask or indices may be given, and not read
                    return results if proto.domain not in QONNX else [_as_real(result) for result in results]
            except Unsupported as reason:
                if not protos.is_standard(proto):
                    raise QdfError(f"{node.name} ({node.op_type}) is not supported: {reason}") from reason
        if not onnx.defs.has(node.op_type, "" if protos.is_standard(proto) else proto.domain):
            domain = proto.domain or "ai.onnx"
            raise QdfError(f"{node.name} is a {node.op_type} of the domain {domain}, which qdf does not know")
        model = opaque.isolate(proto, tensors, self.kinds, self.opsets)
        if operands:
            return opaque.run_on_host(model, node, operands)
        return opaque.fold(model, node)

    def inline(self, branch: onnx.GraphProto) -> list[Typed]:
        for name, stored in protos.parameters(branch).items():
            self.define(name, constant(protos.to_array(stored)))
        self.read.update([port.name for port in branch.output], *map(protos.reads, branch.node))
        for proto in protos.needed_nodes(branch):
            self.convert(proto)
        return [Typed(self.tensor(port.name), self.kinds[port.name]) for port in branch.output]

    def converter(self, proto: onnx.NodeProto, node: Node, folds: bool) -> Converter | None:
        converter = CONVERTERS.get(proto.op_type)
        if converter is None or not protos.is_standard(proto):
            return converter if proto.domain in QONNX else None
        fits = converter.constants_too if folds else converter.integers_too or node.kinds[0] in FLOATS
        return converter if fits else None


def _as_real(result: Typed) -> Typed:
    """QONNX's quantizers give reals, whatever they take."""
    return result if result.kind in FLOATS else Typed(result.tensor, TensorProto.FLOAT)
