"""A network as an ONNX graph: uint8 `pixels` of any shape in, `boxes` and `scores` out."""

import copy
import logging
import warnings

import onnx
import torch
from torch import Tensor, nn

from emberwatch.detect.predictor import MAX_SIZE
from emberwatch.detect.resize import MULTIPLE
from emberwatch.nets.layers import Conv
from emberwatch.nets.network import Network

_OPSET = 18


class _Deployed(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = copy.deepcopy(network).eval()
        # The exporter folds batch norms too, but misses those whose input's shape is read.
        for layer in list(self.network.modules()):
            if isinstance(layer, Conv):
                layer.fold_batch_norm()

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        return self.network.candidates(pixels)


def to_onnx(network: Network) -> onnx.ModelProto:
    rows, columns = (
        MULTIPLE * torch.export.Dim(name, max=MAX_SIZE // MULTIPLE) for name in ("rows", "columns")
    )
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            _Deployed(network).eval(),
            (torch.zeros(1, 6 * MULTIPLE, 7 * MULTIPLE, 3, dtype=torch.uint8),),
            output_names=["boxes", "scores"],
            dynamic_shapes={"pixels": {1: rows, 2: columns}},
            opset_version=_OPSET,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    # The exporter's notes hold stack traces, with the paths of the machine that ran it.
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")
    graph.ClearField("value_info")
    return model
