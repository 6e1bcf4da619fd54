"""Small building blocks."""

from collections.abc import Callable
from typing import cast

import torch
from torch import Tensor, nn

Activation = Callable[..., nn.Module]


class Conv(nn.Sequential):
    """Convolution, batch norm and activation."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: int = 1,
        stride: int = 1,
        activation: Activation = nn.ReLU,
        groups: int = 1,
    ) -> None:
        super().__init__(
            nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False),
            nn.BatchNorm2d(outputs),
            activation(inplace=True),
        )

    def fold_batch_norm(self) -> None:
        convolution, norm = cast(nn.Conv2d, self[0]), cast(nn.BatchNorm2d, self[1])
        self[0], self[1] = nn.utils.fuse_conv_bn_eval(convolution, norm), nn.Identity()


def silu_conv(inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> Conv:
    return Conv(inputs, outputs, kernel, stride, nn.SiLU)


def upsample(x: Tensor) -> Tensor:
    return nn.functional.interpolate(x, scale_factor=2.0)


class SPPF(nn.Module):
    """Spatial pyramid pooling: three chained 5x5 max-pools let a cell see 13 cells around it."""

    def __init__(self, inputs: int, outputs: int, activation: Activation = nn.ReLU) -> None:
        super().__init__()
        self.reduce = Conv(inputs, inputs // 2, activation=activation)
        self.pool = nn.MaxPool2d(5, stride=1, padding=2)
        self.merge = Conv(inputs // 2 * 4, outputs, activation=activation)

    def forward(self, x: Tensor) -> Tensor:
        scales = [self.reduce(x)]
        for _ in range(3):
            scales.append(self.pool(scales[-1]))
        return self.merge(torch.cat(scales, dim=1))


class C2f(nn.Module):
    """Two half-width branches. One runs through bottlenecks, and every stage is concatenated."""

    def __init__(self, inputs: int, outputs: int, depth: int = 1, residual: bool = False) -> None:
        super().__init__()
        half = outputs // 2
        self.residual = residual
        # The same arithmetic as one convolution that is then split, without copying the halves.
        self.bypass, self.entry = silu_conv(inputs, half), silu_conv(inputs, half)
        self.bottlenecks = nn.ModuleList(
            nn.Sequential(silu_conv(half, half, 3), silu_conv(half, half, 3)) for _ in range(depth)
        )
        self.merge = silu_conv((2 + depth) * half, outputs)

    def forward(self, x: Tensor) -> Tensor:
        stages = [self.bypass(x), self.entry(x)]
        for bottleneck in self.bottlenecks:
            result = bottleneck(stages[-1])
            stages.append(stages[-1] + result if self.residual else result)
        return self.merge(torch.cat(stages, dim=1))
