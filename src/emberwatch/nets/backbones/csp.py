"""YOLOv8n's backbone."""

from torch import nn

from emberwatch.nets.attention import Attention
from emberwatch.nets.layers import SPPF, C2f, silu_conv
from emberwatch.nets.network import Backbone


def _stage(inputs: int, depth: int, *last: nn.Module) -> nn.Sequential:
    down = silu_conv(inputs, 2 * inputs, 3, stride=2)
    return nn.Sequential(down, C2f(2 * inputs, 2 * inputs, depth, residual=True), *last)


class CSP(Backbone):
    channels = (32, 64, 128, 256)

    def __init__(self, attention: Attention) -> None:
        super().__init__(
            nn.Sequential(silu_conv(3, 16, 3, stride=2), _stage(16, 1)),
            _stage(32, 2, attention(64)),
            _stage(64, 2, attention(128)),
            _stage(128, 1, SPPF(256, 256, nn.SiLU)),
        )
