"""How large a network is, and how much arithmetic it does."""

from typing import NamedTuple

import torch
from torch.utils.flop_counter import FlopCounterMode

from emberwatch.nets.variants import build


class Cost(NamedTuple):
    parameters: int
    gflops: float
    """For one square picture, counting a multiply-add as two."""
    fp16_mb: float


def cost(name: str, classes: int = 2, size: int = 640) -> Cost:
    network = build(name, classes).eval()
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        network(torch.zeros(1, 3, size, size))
    stored = sum(tensor.numel() for tensor in network.state_dict().values())
    parameters = sum(parameter.numel() for parameter in network.parameters())
    return Cost(parameters, round(counter.get_total_flops() / 1e9, 2), round(2 * stored / 1e6, 2))
