"""A network as an ONNX graph."""

import copy
import io
import logging
import warnings

import onnx
import torch
from onnxscript.optimizer import optimize
from torch import Tensor, nn

from emberwatch.detect.predictor import MAX_SIZE
from emberwatch.detect.resize import MULTIPLE
from emberwatch.nets.layers import Conv
from emberwatch.nets.network import Network

_OPSET, _OLD_OPSET = 18, 13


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


class _Fixed(_Deployed):
    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        prediction = self.network(images)
        return self.network.head.boxes(prediction), prediction.logits.sigmoid()


class _Yolo(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.fixed = _Fixed(network)

    def forward(self, images: Tensor) -> Tensor:
        boxes, scores = self.fixed(images)
        start, end = boxes[..., :2], boxes[..., 2:]
        return torch.cat([(start + end) / 2, end - start, scores], dim=-1).transpose(1, 2)


def to_fixed_onnx(network: Network, width: int, height: int, yolo: bool = False) -> onnx.ModelProto:
    """For other runtimes: float `images`, (1, 3, height, width) in 0..1, in opset 13.

    It gives `boxes` and `scores`, or with `yolo` one `output0` of (1, 4 + classes, candidates).
    """
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        # PyTorch's newer exporter starts at opset 18.
        torch.onnx.export(
            (_Yolo if yolo else _Fixed)(network).eval(),
            (torch.zeros(1, 3, height, width),),
            file,  # type: ignore[arg-type]
            input_names=["images"],
            output_names=["output0"] if yolo else ["boxes", "scores"],
            opset_version=_OLD_OPSET,
            dynamo=False,
        )
    # Working out shapes and anchor points now leaves operators that every converter knows.
    return optimize(onnx.load_from_string(file.getvalue()), output_size_limit=10**7)


def to_onnx(network: Network) -> onnx.ModelProto:
    """uint8 `pixels` of any shape in, `boxes` and `scores` out."""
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
