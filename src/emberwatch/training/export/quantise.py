"""INT8 quantisation, as per-channel QDQ nodes that ONNX Runtime and OpenVINO both fuse."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
from onnx.numpy_helper import from_array
from onnxruntime.quantization import (
    CalibrationDataReader,
    CalibrationMethod,
    QuantType,
    quantize_static,
)

from emberwatch.detections import Pixels
from emberwatch.training.export.conditioning import condition
from emberwatch.training.export.packing import pack_pixels

_WEIGHT_LEVELS = 64
"""What `reduce_range` gives. CPUs without VNNI overflow on full 8-bit weights."""


class _Pictures(CalibrationDataReader):
    def __init__(self, pictures: Sequence[Pixels]) -> None:
        self._feeds = ({"pixels": pixels[None]} for pixels in pictures)

    def get_next(self) -> dict[str, Pixels] | None:
        return next(self._feeds, None)


def _decoding_nodes(graph: onnx.GraphProto) -> list[str]:
    """The last convolutions and all that follows them, where 8 bits would ruin the output."""
    feeds_convolution: set[str] = set()
    names = []
    for node in reversed(graph.node):
        inner = not feeds_convolution.isdisjoint(node.output)
        if inner or node.op_type == "Conv":
            feeds_convolution.update(node.input)
        if not inner:
            names.append(node.name)
    return names


def _feed_pixels_directly(graph: onnx.GraphProto) -> None:
    """Pixels are already 8-bit. Written this way, both runtimes give them to the first
    convolution as they are; without the redundant pair, OpenVINO runs that layer in FP32."""
    chain, tensor = [], "pixels"
    for _ in range(5):
        chain.append(next(n for n in graph.node if tensor in n.input and n.op_type != "Shape"))
        tensor = chain[-1].output[0]
    cast, transpose, divide, *pair = chain
    graph.node.remove(cast)
    transpose.input[0] = "pixels"
    divide.op_type, divide.input[0] = "DequantizeLinear", transpose.output[0]
    for node in (divide, *pair):
        node.input[1:] = ["pixel_scale", "pixel_zero"]
    graph.initializer.append(from_array(np.array(1 / 255, np.float32), "pixel_scale"))
    graph.initializer.append(from_array(np.array(0, np.uint8), "pixel_zero"))
    used = {name for node in graph.node for name in node.input}
    for unused in [constant for constant in graph.initializer if constant.name not in used]:
        graph.initializer.remove(unused)
    graph.ClearField("value_info")


@contextmanager
def quiet_quantiser() -> Iterator[None]:
    """It advises, on the root logger, a clean-up that the exporter has already done."""
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


def quantise(model: onnx.ModelProto, pictures: Sequence[Pixels]) -> onnx.ModelProto:
    decoding = _decoding_nodes(model.graph)
    model = condition(model, pictures, _WEIGHT_LEVELS, decoding)
    with quiet_quantiser(), TemporaryDirectory() as folder:
        source, target = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        onnx.save(model, source)
        quantize_static(
            source,
            target,
            _Pictures(pictures),
            op_types_to_quantize=["Conv", "Relu", "Add", "Concat", "MaxPool", "Resize"],
            nodes_to_exclude=decoding,
            per_channel=True,
            reduce_range=True,
            activation_type=QuantType.QUInt8,
            weight_type=QuantType.QInt8,
            calibrate_method=CalibrationMethod.MinMax,
        )
        quantised = onnx.load(target)
    _feed_pixels_directly(quantised.graph)
    pack_pixels(quantised.graph)
    return quantised
