"""The garden paper's backbone: Conv-Maxpool, ShuffleNetV2 units and SPD-Conv."""

import torch
from torch import Tensor, nn

from emberwatch.nets.attention import Attention
from emberwatch.nets.layers import Conv, silu_conv
from emberwatch.nets.network import Backbone


def _depthwise(channels: int, stride: int) -> Conv:
    return Conv(channels, channels, 3, stride, nn.Identity, groups=channels)


def interleave(a: Tensor, b: Tensor) -> Tensor:
    """Concatenate, then shuffle two groups of channels. The result stays channels-last."""
    pairs = torch.stack([a.permute(0, 2, 3, 1), b.permute(0, 2, 3, 1)], dim=-1)
    return pairs.flatten(3).permute(0, 3, 1, 2)


class ShuffleUnit(nn.Module):
    """A basic unit passes half its channels by. A downsampling unit doubles them."""

    def __init__(self, inputs: int, down: bool) -> None:
        super().__init__()
        half = inputs if down else inputs // 2
        self.side = nn.Sequential(_depthwise(half, 2), Conv(half, half)) if down else None
        self.main = nn.Sequential(Conv(half, half), _depthwise(half, 1 + down), Conv(half, half))

    def forward(self, x: Tensor) -> Tensor:
        if self.side is not None:
            return interleave(self.side(x), self.main(x))
        kept, changed = x.chunk(2, dim=1)
        return interleave(kept, self.main(changed))


class SPDConv(nn.Sequential):
    """Halves the resolution by moving each 2x2 block into channels, so that nothing is skipped."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(nn.PixelUnshuffle(2), silu_conv(4 * inputs, outputs))


class Shuffle(Backbone):
    channels = (32, 64, 128, 256)

    def __init__(self, attention: Attention) -> None:
        def stage(inputs: int, basic_units: int) -> nn.Sequential:
            layers = [ShuffleUnit(inputs, down=True), attention(2 * inputs)]
            for _ in range(basic_units):
                layers += [ShuffleUnit(2 * inputs, down=False), attention(2 * inputs)]
            return nn.Sequential(*layers)

        super().__init__(
            nn.Sequential(Conv(3, 32, 3, stride=2), nn.MaxPool2d(3, stride=2, padding=1)),
            stage(32, 3),
            stage(64, 7),
            nn.Sequential(SPDConv(128, 256), attention(256)),
        )
