"""DINOv2-small: far too slow for a camera, but it learns more from few scenes, so it can teach."""

from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, pixel_unshuffle

from emberwatch.nets.attention import Attention
from emberwatch.nets.layers import upsample
from emberwatch.nets.network import Backbone
from emberwatch.nets.pretrained import download_weights

PRETRAINED = "vit_small_patch14_dinov2.lvd142m"
PATCH = 14
_WIDTH = 384
_MIDDLE_AND_LAST_BLOCKS = [5, 11]


class DinoV2(Backbone):
    """Pictures shrink until a patch is a cell at stride 16. Finer detail comes from the pixels."""

    channels = (3, _WIDTH + 3 * 8**2, _WIDTH, _WIDTH)
    has_pretrained = True
    pretrained_rate = 0.035

    def __init__(self, attention: Attention) -> None:
        super().__init__(nn.AvgPool2d(4), *map(attention, self.channels[1:3]), nn.AvgPool2d(2))
        vit: Any = timm.create_model(PRETRAINED, dynamic_img_size=True, drop_path_rate=0.1)
        self.mean, self.std = (
            nn.Buffer(torch.tensor(vit.pretrained_cfg[key]).view(3, 1, 1), persistent=False)
            for key in ("mean", "std")
        )
        self.vit: Any = vit

    def load_pretrained(self) -> None:
        self.vit.load_state_dict(download_weights(PRETRAINED))

    def forward(self, images: Tensor) -> list[Tensor]:
        images = (images - self.mean) / self.std
        shrunk = interpolate(images, [s // 16 * PATCH for s in images.shape[2:]], mode="bilinear")
        middle, last = (
            tokens.contiguous(memory_format=torch.channels_last)
            for tokens in self.vit.forward_intermediates(
                shrunk, _MIDDLE_AND_LAST_BLOCKS, norm=True, intermediates_only=True
            )
        )
        fine = torch.cat([upsample(middle), pixel_unshuffle(images, 8)], dim=1)
        levels = zip(self.stages, (fine, last, last), strict=True)
        return [self.stem(images), *(stage(level) for stage, level in levels)]
