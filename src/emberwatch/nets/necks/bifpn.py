"""The small-flame paper's neck: a bidirectional pyramid with learned fusion weights."""

import torch
from torch import Tensor, nn

from emberwatch.nets.attention import Attention
from emberwatch.nets.layers import C2f, silu_conv, upsample
from emberwatch.nets.network import Neck

WIDTH = 64


class WeightedSum(nn.Module):
    """sum(w * x) / (sum(w) + 1e-4), with w >= 0."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.ones(inputs))

    def forward(self, inputs: list[Tensor]) -> Tensor:
        weights = self.weights.relu()
        shares = weights / (weights.sum() + 1e-4)
        first, *others = (shares[index] * x for index, x in enumerate(inputs))
        return sum(others, first)


class BiFPN(Neck):
    channels = (WIDTH,) * 3

    def __init__(self, inputs: tuple[int, ...], attention: Attention) -> None:
        super().__init__()
        self.lateral3, self.lateral4, self.lateral5 = (silu_conv(c, WIDTH) for c in inputs[1:])
        self.down2, self.down3, self.down4 = (
            silu_conv(c, WIDTH, 3, stride=2) for c in (inputs[0], WIDTH, WIDTH)
        )
        self.top4, self.top3, self.out3, self.out4, self.out5 = (
            nn.Sequential(WeightedSum(count), C2f(WIDTH, WIDTH), attention(WIDTH))
            for count in (2, 2, 3, 3, 2)
        )

    def forward(self, levels: list[Tensor]) -> list[Tensor]:
        p2, p3, p4, p5 = levels
        l3, l4, l5 = self.lateral3(p3), self.lateral4(p4), self.lateral5(p5)
        top4 = self.top4([upsample(l5), l4])
        top3 = self.top3([upsample(top4), l3])
        out3 = self.out3([self.down2(p2), l3, top3])
        out4 = self.out4([self.down3(out3), l4, top4])
        out5 = self.out5([self.down4(out4), l5])
        return [out3, out4, out5]
