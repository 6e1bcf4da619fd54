"""timm's small MobileNetV4 without its last, 960-channel block."""

from typing import Any

import timm
import torch
from torch import nn

from emberwatch.nets.attention import Attention
from emberwatch.nets.network import Backbone
from emberwatch.nets.pretrained import download_weights

PRETRAINED = "mobilenetv4_conv_small.e2400_r224_in1k"


class MobileNetV4(Backbone):
    channels = (32, 64, 96, 128)
    has_pretrained = True

    def __init__(self, attention: Attention) -> None:
        source: Any = timm.create_model(PRETRAINED)
        super().__init__(
            nn.Sequential(source.conv_stem, source.bn1, source.blocks[0]),
            nn.Sequential(*source.blocks[1], attention(64)),
            nn.Sequential(*source.blocks[2], attention(96)),
            source.blocks[3],
        )
        # The same layers under timm's names. The tuple keeps them out of this module's state.
        self._source = (source,)

    @torch.no_grad()
    def load_pretrained(self) -> None:
        (source,) = self._source
        source.load_state_dict(download_weights(PRETRAINED))
        # Fold the input normalisation into the first layer, so that it can read raw pixels.
        mean, std = (torch.tensor(source.pretrained_cfg[k]).view(3, 1, 1) for k in ("mean", "std"))
        source.conv_stem.weight /= std
        source.bn1.running_mean += (source.conv_stem.weight * mean).sum((1, 2, 3))
