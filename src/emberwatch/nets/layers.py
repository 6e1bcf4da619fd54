"""Small building blocks."""

from typing import cast

import torch
from torch import Tensor, nn


class Conv(nn.Sequential):
    """Convolution, batch norm and activation."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: int = 1,
        stride: int = 1,
        activation: type[nn.ReLU | nn.SiLU] = nn.ReLU,
    ) -> None:
        super().__init__(
            nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False),
            nn.BatchNorm2d(outputs),
            activation(inplace=True),
        )

    def fold_batch_norm(self) -> None:
        convolution, norm = cast(nn.Conv2d, self[0]), cast(nn.BatchNorm2d, self[1])
        self[0], self[1] = nn.utils.fuse_conv_bn_eval(convolution, norm), nn.Identity()


class SPPF(nn.Module):
    """Spatial pyramid pooling: three chained 5x5 max-pools let a cell see 13 cells around it."""

    def __init__(
        self, inputs: int, outputs: int, activation: type[nn.ReLU | nn.SiLU] = nn.ReLU
    ) -> None:
        super().__init__()
        self.reduce = Conv(inputs, inputs // 2, activation=activation)
        self.pool = nn.MaxPool2d(5, stride=1, padding=2)
        self.merge = Conv(inputs // 2 * 4, outputs, activation=activation)

    def forward(self, x: Tensor) -> Tensor:
        scales = [self.reduce(x)]
        for _ in range(3):
            scales.append(self.pool(scales[-1]))
        return self.merge(torch.cat(scales, dim=1))
