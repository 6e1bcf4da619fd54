"""`ember`'s head: one convolution, then class logits and four log-distances."""

import math

import torch
from torch import Tensor, nn

from emberwatch.nets.layers import Conv
from emberwatch.nets.network import BACKGROUND_LOGIT, Head, cells


class LogDistance(Head):
    gains = {"class": 1.0, "box": 4.0}

    def __init__(self, channels: tuple[int, ...], classes: int) -> None:
        super().__init__()
        self.towers = nn.ModuleList(Conv(width, width, 3) for width in channels)
        self.outputs = nn.ModuleList(self._output(width, classes) for width in channels)

    @staticmethod
    def _output(width: int, classes: int) -> nn.Conv2d:
        output = nn.Conv2d(width, 4 + classes, 1)
        nn.init.normal_(output.weight, std=0.01)
        # Boxes start five cells wide.
        output.bias = nn.Parameter(torch.tensor([math.log(2.5)] * 4 + [BACKGROUND_LOGIT] * classes))
        return output

    def predict(self, level: int, x: Tensor) -> tuple[Tensor, Tensor]:
        raw = cells(self.outputs[level](self.towers[level](x)))
        return raw[..., 4:], raw[..., :4]

    def distances(self, sides: Tensor) -> Tensor:
        return sides.float().clamp(max=8).exp()
