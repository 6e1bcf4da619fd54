"""Ways round what makes PyTorch train slowly on a CPU. None of them changes the arithmetic."""

from itertools import product
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, pad
from torch.nn.grad import conv2d_weight

from emberwatch.nets.layers import Conv


class _Depthwise(torch.autograd.Function):
    """A depthwise convolution whose gradients use only oneDNN's fast kernels.

    Its BF16 kernels for a strided input gradient and for a 5x5 weight gradient are 30 to 90
    times slower than the forward pass, and would take half of each step.
    """

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, stride: int) -> Tensor:
        ctx.save_for_backward(x, weight)
        ctx.stride = stride
        return conv2d(x, weight, None, stride, weight.shape[-1] // 2, groups=len(weight))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        x, weight = ctx.saved_tensors
        channels, _, kernel, _ = weight.shape
        stride, (height, width) = ctx.stride, x.shape[2:]

        spread = gradient
        if stride > 1:
            spread = torch.zeros_like(x)
            spread[:, :, ::stride, ::stride] = gradient
        x_gradient = conv2d(spread, weight.flip(2, 3), None, 1, kernel // 2, groups=channels)

        # A larger kernel's gradient is tiled from the 3x3 gradients of shifted inputs.
        padded = pad(x, [kernel // 2] * 4)
        weight_gradient = torch.empty_like(weight)
        for top, left in product(range(0, kernel - 2, 2), repeat=2):
            shifted = padded[:, :, top : top + height + 2, left : left + width + 2]
            weight_gradient[:, :, top : top + 3, left : left + 3] = conv2d_weight(
                shifted.contiguous(memory_format=torch.channels_last),
                (channels, 1, 3, 3),
                gradient,
                stride,
                groups=channels,
            )
        return x_gradient, weight_gradient, None


class _DepthwiseConv2d(nn.Conv2d):
    def forward(self, input: Tensor) -> Tensor:
        return _Depthwise.apply(input, self.weight.to(input.dtype), self.stride[0])


def _pack_gradient(_: nn.Module, __: Any, output: Tensor) -> None:
    """A concatenation hands back slices, on which the activations' kernels are not vectorised."""
    if output.requires_grad:
        output.register_hook(lambda g: g.contiguous(memory_format=torch.channels_last))


def speed_up_bf16(network: nn.Module) -> None:
    for layer in network.modules():
        if isinstance(layer, Conv):
            layer.register_forward_hook(_pack_gradient)
        if isinstance(layer, nn.SiLU):
            layer.inplace = False  # In place, it would first copy its input for the gradient.
        if (
            type(layer) is nn.Conv2d
            and layer.groups == layer.in_channels == layer.out_channels
            and layer.bias is None
            and layer.dilation == (1, 1)
            and (layer.kernel_size, layer.padding, layer.stride) in _SLOW_SHAPES
        ):
            layer.__class__ = _DepthwiseConv2d


_SLOW_SHAPES = {((k, k), (k // 2, k // 2), (s, s)) for k, s in [(3, 2), (5, 1), (5, 2)]}
