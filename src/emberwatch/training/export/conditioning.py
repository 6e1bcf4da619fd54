"""Preparing a float graph so that it loses less when it is rounded to 8 bits."""

import copy
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import onnx
import onnxruntime
from onnx.numpy_helper import from_array, to_array

from emberwatch.detections import Floats, Pixels

_MAX_GAIN = 32
_COMMUTING = {"Relu": 1, "MaxPool": 1, "Resize": 1, "Add": 2}
"""Operations that commute with scaling a channel, and how many of their inputs are data."""


class Channels(NamedTuple):
    """What each channel of a convolution's input holds, over the calibration pictures."""

    peak: Floats
    mean: Floats


def _measure_inputs(model: onnx.ModelProto, pictures: Sequence[Pixels]) -> dict[str, Channels]:
    names = sorted({node.input[0] for node in model.graph.node if node.op_type == "Conv"})
    probe = copy.deepcopy(model)
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    session = onnxruntime.InferenceSession(probe.SerializeToString())
    rows = defaultdict(list)
    for pixels in pictures:
        for name, values in zip(names, session.run(names, {"pixels": pixels[None]}), strict=True):
            rows[name].append((np.abs(values).max(axis=(0, 2, 3)), values.mean(axis=(0, 2, 3))))
    return {name: Channels(*np.mean(seen, axis=0)) for name, seen in rows.items()}


class _Constants:
    """A graph's initialisers, to read and write as arrays."""

    def __init__(self, graph: onnx.GraphProto) -> None:
        self._tensors = {tensor.name: tensor for tensor in graph.initializer}

    def __getitem__(self, name: str) -> Floats:
        return to_array(self._tensors[name])

    def __setitem__(self, name: str, values: Floats) -> None:
        self._tensors[name].CopyFrom(from_array(values.astype(self[name].dtype), name))


def _along_inputs(weight: Floats, per_channel: Floats) -> Floats:
    """One value for each input channel, shaped to multiply a grouped convolution's weight."""
    by_group = per_channel.reshape(-1, weight.shape[1])
    return by_group.repeat(len(weight) // len(by_group), axis=0)[..., None, None]


def _streams(graph: onnx.GraphProto) -> Iterator[tuple[list[onnx.NodeProto], list[onnx.NodeProto]]]:
    """The convolutions that write, and those that read, each set of tensors with common channels.

    Such a set is joined only by operations that commute with scaling a channel.
    """
    streams: dict[str, set[str]] = {}
    for node in graph.node:
        if node.op_type == "Conv":
            streams[node.output[0]] = {node.output[0]}
        elif node.op_type in _COMMUTING:
            joined = node.input[: _COMMUTING[node.op_type]]
            if all(name in streams for name in joined):
                merged = {node.output[0]}.union(*(streams[name] for name in joined))
                streams.update(dict.fromkeys(merged, merged))
    for tensors in {id(tensors): tensors for tensors in streams.values()}.values():
        writers = [n for n in graph.node if n.op_type == "Conv" and n.output[0] in tensors]
        readers = [
            node
            for node in graph.node
            if not tensors.isdisjoint(node.input)
            and node.op_type != "Shape"
            and (node.op_type == "Conv" or node.output[0] not in tensors)
        ]
        if readers and all(node.op_type == "Conv" for node in readers):
            yield writers, readers


def _equalise(model: onnx.ModelProto, inputs: dict[str, Channels]) -> None:
    """Even out the channels between convolutions, without changing what the graph computes.

    All channels of an activation share one 8-bit scale, so a quiet channel beside a loud one gets
    few levels. Turn it up where it is written, and down again where it is read.
    """
    constants = _Constants(model.graph)
    for writers, readers in _streams(model.graph):
        read = {node.input[0] for node in readers}
        peak = np.max([inputs[name].peak for name in read], axis=0) + 1e-12
        gain = np.minimum(peak.max() / peak, _MAX_GAIN)
        # A depthwise reader absorbs the gain for free. In any other it unbalances the weights.
        if any(constants[node.input[1]].shape[1] > 1 for node in readers):
            gain = np.sqrt(gain)
        for name in (name for node in writers for name in node.input[1:]):
            constants[name] = (constants[name].T * gain).T
        for name in (node.input[1] for node in readers):
            constants[name] = constants[name] / _along_inputs(constants[name], gain)
        for name in read:
            inputs[name] = Channels(inputs[name].peak * gain, inputs[name].mean * gain)


def _round_weights(
    node: onnx.NodeProto, constants: _Constants, seen: Channels, levels: int
) -> None:
    """Put a convolution's weights on the quantiser's grid, more carefully than it would.

    Neighbouring pixels are alike, so each kernel keeps its sum: an edge filter must not start to
    respond to brightness. The average shift that is left is cancelled in the bias.
    """
    weight = constants[node.input[1]]
    step = np.abs(weight).max(axis=(1, 2, 3), keepdims=True) / levels + 1e-30
    whole, fraction = np.divmod((weight / step).reshape(*weight.shape[:2], -1), 1)
    rank = (-fraction).argsort().argsort()
    rounded = (whole + (rank < fraction.sum(-1, keepdims=True).round())).reshape(
        weight.shape
    ) * step
    constants[node.input[1]] = rounded
    for bias in node.input[2:]:
        shift = (rounded - weight) * _along_inputs(weight, seen.mean)
        constants[bias] = constants[bias] - shift.sum(axis=(1, 2, 3))


def condition(
    model: onnx.ModelProto, pictures: Sequence[Pixels], levels: int, left_in_float: Collection[str]
) -> onnx.ModelProto:
    """A copy of `model` that is ready for weights of -`levels` to `levels`."""
    model = copy.deepcopy(model)
    inputs = _measure_inputs(model, pictures)
    _equalise(model, inputs)
    constants = _Constants(model.graph)
    for node in model.graph.node:
        if node.op_type == "Conv" and node.name not in left_in_float:
            _round_weights(node, constants, inputs[node.input[0]], levels)
    return model
