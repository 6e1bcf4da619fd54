"""Reading four pixels as one of 12 channels, which ONNX Runtime's INT8 kernels run far faster.

With three channels, the first convolution takes a third of `ember`'s time there. The pixels are
only reshaped, and the first two convolutions get the same weights in other places, so no result
changes. OpenVINO is faster without it, so the graph keeps both ways, under an `If` that each
runtime resolves when it loads.
"""

import copy

import numpy as np
import onnx
from onnx.helper import (
    get_attribute_value,
    make_attribute,
    make_graph,
    make_node,
    make_tensor_value_info,
)
from onnx.numpy_helper import from_array, to_array

_PAIR = ["QuantizeLinear", "DequantizeLinear"]
_PATTERN = ["Transpose", "DequantizeLinear", *_PAIR, "Conv", *_PAIR, "Conv", "QuantizeLinear"]
_HALVING = {"strides": [2, 2], "pads": [1, 1, 1, 1], "group": 1, "dilations": [1, 1]}
_PACKED = {"strides": [2, 1], "pads": [1, 1, 1, 0], "kernel_shape": [3, 2]}


def pack_pixels(graph: onnx.GraphProto) -> None:
    """It leaves alone a quantised graph that does not start with two halving convolutions."""
    if not (stem := _stem(graph)):
        return
    plain, packed = (_branch(graph, stem, name) for name in ("plain", "packed"))
    convolutions = [node for node in packed.node if node.op_type == "Conv"]
    for node, outputs in zip(convolutions, (2, 1), strict=True):
        _pack(packed, node, outputs)
    next(node for node in packed.node if node.input[0] == "pixels").input[0] = "packed"
    packed.initializer.append(from_array(np.array([1, 0, -1, 12]), "packed_shape"))
    packed.node.insert(0, make_node("Reshape", ["pixels", "packed_shape"], ["packed"]))
    choice = make_node("If", ["pack"], stem[-1].output, then_branch=packed, else_branch=plain)
    rest = [node for node in graph.node if node not in stem]
    used = {name for node in rest for name in node.input}
    constants = [each for each in graph.initializer if each.name in used]
    graph.ClearField("node")
    graph.ClearField("initializer")
    graph.node.extend([choice, *rest])
    graph.initializer.extend([from_array(np.array(True), "pack"), *constants])


def _stem(graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    """With the nodes that give its weights, in order."""
    chain, tensor = [], "pixels"
    for kind in _PATTERN:
        readers = [node for node in graph.node if tensor in node.input]
        if [node.op_type for node in readers] != [kind]:
            return []
        given = {each.name: get_attribute_value(each) for each in readers[0].attribute}
        if kind == "Conv" and any(given.get(name) != value for name, value in _HALVING.items()):
            return []
        chain += readers
        tensor = readers[0].output[0]
    weights = {name for node in chain if node.op_type == "Conv" for name in node.input[1:]}
    return [node for node in graph.node if node.output[0] in weights] + chain


def _branch(graph: onnx.GraphProto, stem: list[onnx.NodeProto], title: str) -> onnx.GraphProto:
    """A copy of the stem and its constants, under names of its own."""
    used = {name for node in stem for name in node.input}
    constants = [copy.deepcopy(each) for each in graph.initializer if each.name in used]
    nodes = copy.deepcopy(stem)
    for part in (*constants, *nodes):
        part.name = f"{title}/{part.name}"
    for names in (names for node in nodes for names in (node.input, node.output)):
        names[:] = [name if name == "pixels" else f"{title}/{name}" for name in names]
    output = make_tensor_value_info(nodes[-1].output[0], onnx.TensorProto.UINT8, None)
    return make_graph(nodes, title, [], [output], constants)


def _pack(graph: onnx.GraphProto, node: onnx.NodeProto, outputs: int) -> None:
    """Have it take `2 * outputs` columns as one, and give `outputs` columns as one."""
    constants = {tensor.name: tensor for tensor in graph.initializer}
    makers = {each.output[0]: each for each in graph.node}
    for name in (name for each in node.input[1:] for name in makers[each].input):
        values = to_array(constants[name])
        if values.ndim == 4:
            filters, channels, rows, _ = values.shape
            columns = np.zeros((outputs, filters, 4 * outputs, channels, rows), values.dtype)
            for n in range(outputs):
                first = 2 * outputs + 2 * n - 1
                columns[n, :, first : first + 3] = values.transpose(0, 3, 1, 2)
            packed = columns.reshape(outputs * filters, 2, 2 * outputs * channels, rows)
            values = np.ascontiguousarray(packed.transpose(0, 2, 3, 1))
        elif values.size > 1:
            values = np.tile(values, outputs)
        constants[name].CopyFrom(from_array(values, name))
    kept = [each for each in node.attribute if each.name not in _PACKED]
    node.ClearField("attribute")
    node.attribute.extend([*kept, *(make_attribute(*pair) for pair in _PACKED.items())])
