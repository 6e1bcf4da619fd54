"""Attention blocks. Each is built from a channel count, and keeps its input's shape."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

Attention = Callable[[int], nn.Module]

_REDUCTION = 16
_SPACE = (2, 3)


def _bottleneck(channels: int) -> nn.Sequential:
    hidden = max(1, channels // _REDUCTION)
    return nn.Sequential(nn.Conv2d(channels, hidden, 1), nn.ReLU(), nn.Conv2d(hidden, channels, 1))


class SE(nn.Module):
    """Squeeze and excitation: each channel is gated by the averages of all."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.excite = _bottleneck(channels)

    def forward(self, x: Tensor) -> Tensor:
        return x * self.excite(x.mean(_SPACE, keepdim=True)).sigmoid()


class CBAM(nn.Module):
    """A channel gate and then a spatial gate, each from an average and a maximum."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.channel = _bottleneck(channels)
        self.spatial = nn.Conv2d(2, 1, 7, padding=3, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        pooled = torch.cat([x.mean(_SPACE, keepdim=True), x.amax(_SPACE, keepdim=True)], dim=2)
        x = x * self.channel(pooled).sum(2, keepdim=True).sigmoid()
        pooled = torch.cat([x.mean(1, keepdim=True), x.amax(1, keepdim=True)], dim=1)
        return x * self.spatial(pooled).sigmoid()


class EMA(nn.Module):
    """Efficient multi-scale attention: in each channel group, a strip-gated branch and a 3x3
    branch weigh each other's channels into one spatial gate."""

    def __init__(self, channels: int, groups: int = 8) -> None:
        super().__init__()
        self.width = channels // groups
        self.strips = nn.Conv2d(self.width, self.width, 1)
        self.norm = nn.GroupNorm(self.width, self.width)
        self.local = nn.Conv2d(self.width, self.width, 3, padding=1)

    def forward(self, features: Tensor) -> Tensor:
        height, width = features.shape[2:]
        x = features.reshape(-1, self.width, height, width)
        strips = torch.cat([x.mean(3), x.mean(2)], dim=2)
        gates = self.strips(strips[..., None]).sigmoid()
        x1 = self.norm(x * gates[:, :, :height] * gates[:, :, height:].transpose(2, 3))
        x2 = self.local(x)
        a1, a2 = (branch.mean(_SPACE, keepdim=True).softmax(1) for branch in (x1, x2))
        gate = (a1 * x2 + a2 * x1).sum(1, keepdim=True).sigmoid()
        return (x * gate).to(features.dtype).reshape(features.shape)
