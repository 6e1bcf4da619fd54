"""YOLOv8's decoupled head: a class branch, and a box branch that gives a distribution a side."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from emberwatch.nets.layers import silu_conv
from emberwatch.nets.network import BACKGROUND_LOGIT, Head, cells

BINS = 16
WIDTH = 64


def _branch(inputs: int, bias: Tensor) -> nn.Sequential:
    output = nn.Conv2d(WIDTH, len(bias), 1)
    output.bias = nn.Parameter(bias)
    return nn.Sequential(silu_conv(inputs, WIDTH, 3), silu_conv(WIDTH, WIDTH, 3), output)


class Distribution(Head):
    gains = {"class": 0.5, "box": 7.5, "dfl": 1.5}

    def __init__(self, channels: tuple[int, ...], classes: int) -> None:
        super().__init__()
        self.box = nn.ModuleList(_branch(c, torch.zeros(4 * BINS)) for c in channels)
        self.label = nn.ModuleList(
            _branch(c, torch.full([classes], BACKGROUND_LOGIT)) for c in channels
        )
        # Fixed, but counted among the parameters as the papers count it.
        self.bins = nn.Parameter(torch.arange(BINS).float(), requires_grad=False)

    def predict(self, level: int, x: Tensor) -> tuple[Tensor, Tensor]:
        return cells(self.label[level](x)), cells(self.box[level](x))

    def distances(self, sides: Tensor) -> Tensor:
        logits = sides.float().unflatten(-1, (4, BINS))
        if not self.training or torch.is_grad_enabled():
            return logits.softmax(-1) @ self.bins
        # The assigner decodes every candidate, and a softmax over so few bins is slow on a CPU.
        sums = logits.clamp(-60, 60).exp_() @ torch.stack([self.bins, self.bins**0], dim=1)
        return sums[..., 0] / sums[..., 1]

    def side_losses(self, sides: Tensor, targets: Tensor) -> dict[str, Tensor]:
        """Distribution focal loss: the two bins round a distance share it by nearness."""
        shares = (1 - (targets.clamp(0, BINS - 1).view(-1, 1) - self.bins).abs()).clamp(min=0)
        losses = cross_entropy(sides.float().view(-1, BINS), shares, reduction="none")
        return {"dfl": losses.view(-1, 4).mean(1)}
