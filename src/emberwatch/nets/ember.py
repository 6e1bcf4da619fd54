"""`ember`: plain convolutions, ReLU and additions, which INT8 kernels run fastest."""

import math
from typing import Any

import timm
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import interpolate

from emberwatch.errors import EmberwatchError
from emberwatch.nets.layers import SPPF, Conv
from emberwatch.nets.network import (
    STRIDES,
    Backbone,
    Network,
    Prediction,
    anchor_points,
    boxes_around,
    cells,
)

PRETRAINED = "mobilenetv4_conv_small.e2400_r224_in1k"
WIDTH = 48


class MobileNetV4(Backbone):
    """timm's small MobileNetV4 without its last, 960-channel block."""

    channels = (64, 96, 128)

    def __init__(self) -> None:
        super().__init__()
        self.stem, self.stages = self._parts(timm.create_model(PRETRAINED))

    @staticmethod
    def _parts(source: Any) -> tuple[nn.Sequential, nn.ModuleList]:
        stem = nn.Sequential(source.conv_stem, source.bn1, source.blocks[0])
        return stem, nn.ModuleList(source.blocks[1:4])

    @torch.no_grad()
    def load_pretrained(self) -> None:
        # Asking for this file by name rules out timm's fallback, which is a pickle.
        try:
            weights = load_file(hf_hub_download(f"timm/{PRETRAINED}", "model.safetensors"))
        except Exception as error:  # The hub's client raises its HTTP library's errors too.
            raise EmberwatchError(
                f"could not download the pretrained backbone timm/{PRETRAINED} "
                f"({type(error).__name__}); to train without it, add --no-pretrained"
            ) from error
        source: Any = timm.create_model(PRETRAINED)
        source.load_state_dict(weights)
        # Fold the input normalisation into the first layer, so that it can read raw pixels.
        mean, std = (torch.tensor(source.pretrained_cfg[k]).view(3, 1, 1) for k in ("mean", "std"))
        source.conv_stem.weight /= std
        source.bn1.running_mean += (source.conv_stem.weight * mean).sum((1, 2, 3))
        self.stem, self.stages = self._parts(source)

    def early_layers(self) -> list[nn.Module]:
        return [self.stem]

    def forward(self, images: Tensor) -> list[Tensor]:
        levels = [self.stem(images)]
        for stage in self.stages:
            levels.append(stage(levels[-1]))
        return levels[1:]


class AdditiveNeck(nn.Module):
    """Top-down and then bottom-up additions, each followed by one convolution."""

    def __init__(self, channels: tuple[int, ...]) -> None:
        super().__init__()
        self.lateral3 = Conv(channels[0], WIDTH)
        self.lateral4 = Conv(channels[1], WIDTH)
        # Pooling at stride 32 is nearly free, and lets one cell size a fire that fills the view.
        self.lateral5 = SPPF(channels[2], WIDTH)
        self.top4, self.out3, self.out4, self.out5 = (Conv(WIDTH, WIDTH, 3) for _ in range(4))
        self.down3, self.down4 = (Conv(WIDTH, WIDTH, 3, stride=2) for _ in range(2))

    def forward(self, levels: list[Tensor]) -> list[Tensor]:
        top5 = self.lateral5(levels[2])
        top4 = self.top4(self.lateral4(levels[1]) + interpolate(top5, scale_factor=2.0))
        out3 = self.out3(self.lateral3(levels[0]) + interpolate(top4, scale_factor=2.0))
        out4 = self.out4(top4 + self.down3(out3))
        out5 = self.out5(top5 + self.down4(out4))
        return [out3, out4, out5]


class LogDistanceHead(nn.Module):
    """For each level, one convolution and then class logits and four log-distances in cells."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.towers = nn.ModuleList(Conv(WIDTH, WIDTH, 3) for _ in STRIDES)
        self.outputs = nn.ModuleList(self._output(classes) for _ in STRIDES)

    @staticmethod
    def _output(classes: int) -> nn.Conv2d:
        output = nn.Conv2d(WIDTH, 4 + classes, 1)
        nn.init.normal_(output.weight, std=0.01)
        # Start with boxes five cells wide and with almost every cell as background.
        output.bias = nn.Parameter(torch.tensor([math.log(2.5)] * 4 + [-6.0] * classes))
        return output

    def forward(self, levels: list[Tensor]) -> Prediction:
        logits, boxes, points = [], [], []
        for x, tower, output, stride in zip(
            levels, self.towers, self.outputs, STRIDES, strict=True
        ):
            raw = cells(output(tower(x)))
            points.append(anchor_points(x, stride))
            boxes.append(boxes_around(points[-1], raw[..., :4].clamp(max=8).exp() * stride))
            logits.append(raw[..., 4:])
        return Prediction(torch.cat(logits, 1), torch.cat(boxes, 1), torch.cat(points))


def ember(classes: int) -> Network:
    backbone = MobileNetV4()
    return Network(backbone, AdditiveNeck(backbone.channels), LogDistanceHead(classes))
