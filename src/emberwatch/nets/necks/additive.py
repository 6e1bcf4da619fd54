"""`ember`'s neck: plain convolutions, ReLU and additions, which INT8 kernels run fastest."""

from torch import Tensor

from emberwatch.nets.attention import Attention
from emberwatch.nets.layers import SPPF, Conv, upsample
from emberwatch.nets.network import Neck

WIDTH = 48


class Additive(Neck):
    """Top-down and then bottom-up additions, each followed by one convolution."""

    channels = (WIDTH,) * 3

    def __init__(self, inputs: tuple[int, ...], attention: Attention) -> None:
        super().__init__()
        self.lateral3 = Conv(inputs[1], WIDTH)
        self.lateral4 = Conv(inputs[2], WIDTH)
        # Pooling at stride 32 is nearly free, and lets one cell size a fire that fills the view.
        self.lateral5 = SPPF(inputs[3], WIDTH)
        self.top4, self.out3, self.out4, self.out5 = (
            Conv(WIDTH, WIDTH, 3).append(attention(WIDTH)) for _ in range(4)
        )
        self.down3, self.down4 = (Conv(WIDTH, WIDTH, 3, stride=2) for _ in range(2))

    def forward(self, levels: list[Tensor]) -> list[Tensor]:
        _, p3, p4, p5 = levels
        top5 = self.lateral5(p5)
        top4 = self.top4(self.lateral4(p4) + upsample(top5))
        out3 = self.out3(self.lateral3(p3) + upsample(top4))
        out4 = self.out4(top4 + self.down3(out3))
        out5 = self.out5(top5 + self.down4(out4))
        return [out3, out4, out5]
