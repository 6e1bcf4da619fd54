"""Reading four pixels as one of 12 channels, which ONNX Runtime's INT8 kernels run far faster.

With three channels, the first convolution takes a third of `ember`'s time. The pixels are only
reshaped, and the first two convolutions get the same weights in other places, so the graph's
results do not change.
"""

import numpy as np
import onnx
from onnx.helper import get_attribute_value, make_attribute, make_node
from onnx.numpy_helper import from_array, to_array

_PAIR = ["QuantizeLinear", "DequantizeLinear"]
_PATTERN = ["Transpose", "DequantizeLinear", *_PAIR, "Conv", *_PAIR, "Conv"]
_HALVING = {"strides": [2, 2], "pads": [1, 1, 1, 1], "group": 1, "dilations": [1, 1]}
_PACKED = {"strides": [2, 1], "pads": [1, 1, 1, 0], "kernel_shape": [3, 2]}


def pack_pixels(graph: onnx.GraphProto) -> None:
    """It leaves alone a quantised graph that does not start with two halving convolutions."""
    chain, tensor = [], "pixels"
    for kind in _PATTERN:
        readers = [node for node in graph.node if tensor in node.input]
        if [node.op_type for node in readers] != [kind]:
            return
        chain += readers
        tensor = readers[0].output[0]
    convolutions = [node for node in chain if node.op_type == "Conv"]
    for node in convolutions:
        given = {each.name: get_attribute_value(each) for each in node.attribute}
        if any(given.get(name) != value for name, value in _HALVING.items()):
            return
    for node, outputs in zip(convolutions, (2, 1), strict=True):
        _pack(graph, node, outputs)
    graph.initializer.append(from_array(np.array([1, 0, -1, 12]), "packed_shape"))
    graph.node.insert(0, make_node("Reshape", ["pixels", "packed_shape"], ["packed"]))
    next(n for n in graph.node if n.output == chain[0].output).input[0] = "packed"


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
