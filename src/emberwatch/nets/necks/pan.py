"""YOLOv8n's neck: a path aggregation network."""

import torch
from torch import Tensor, nn

from emberwatch.nets.attention import Attention
from emberwatch.nets.layers import C2f, silu_conv, upsample
from emberwatch.nets.network import Neck


class PAN(Neck):
    channels = (64, 128, 256)

    def __init__(self, inputs: tuple[int, ...], attention: Attention) -> None:
        super().__init__()

        def node(joined: int, outputs: int) -> nn.Sequential:
            return nn.Sequential(C2f(joined, outputs), attention(outputs))

        _, c3, c4, c5 = inputs
        self.top4 = node(c5 + c4, 128)
        self.out3 = node(128 + c3, 64)
        self.down3 = silu_conv(64, 64, 3, stride=2)
        self.out4 = node(64 + 128, 128)
        self.down4 = silu_conv(128, 128, 3, stride=2)
        self.out5 = node(128 + c5, 256)

    def forward(self, levels: list[Tensor]) -> list[Tensor]:
        _, p3, p4, p5 = levels
        top4 = self.top4(torch.cat([upsample(p5), p4], dim=1))
        out3 = self.out3(torch.cat([upsample(top4), p3], dim=1))
        out4 = self.out4(torch.cat([self.down3(out3), top4], dim=1))
        out5 = self.out5(torch.cat([self.down4(out4), p5], dim=1))
        return [out3, out4, out5]
