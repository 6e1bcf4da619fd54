"""Classes that are added to a trained network get a neck and a head of their own.

They share only the backbone, so training them cannot change what the other classes find.
"""

import copy

import torch
from torch import Tensor
from torch.nn.functional import pad

from emberwatch.nets.network import STRIDES, Head, Neck, Network, Prediction

_NEVER = -30.0
"""The logit of a class in another branch's candidates."""


class Necks(Neck):
    def __init__(self, old: Neck, added: Neck) -> None:
        super().__init__()
        self.old, self.added, self.channels = old, added, added.channels

    def forward(self, levels: list[Tensor]) -> list[Tensor]:
        return [*self.old(levels), *self.added(levels)]


class Heads(Head):
    def __init__(self, old: Head, added: Head) -> None:
        super().__init__()
        self.old, self.added, self.gains = old, added, added.gains

    def distances(self, sides: Tensor) -> Tensor:
        return self.added.distances(sides)

    def side_losses(self, sides: Tensor, targets: Tensor) -> dict[str, Tensor]:
        return self.added.side_losses(sides, targets)

    def forward(self, levels: list[Tensor]) -> Prediction:
        old, added = self.old(levels[: -len(STRIDES)]), self.added(levels[-len(STRIDES) :])
        logits = (
            pad(old.logits, (0, added.logits.shape[-1]), value=_NEVER),
            pad(added.logits, (old.logits.shape[-1], 0), value=_NEVER),
        )
        return Prediction(
            torch.cat(logits, 1),
            torch.cat([old.sides, added.sides], 1),
            torch.cat([old.points, added.points]),
            torch.cat([old.strides, added.strides]),
        )


def with_branch(network: Network, head: Head) -> Network:
    """The branch's neck starts as a copy of the latest one."""
    latest = network.neck.added if isinstance(network.neck, Necks) else network.neck
    neck = Necks(network.neck, copy.deepcopy(latest))
    return Network(network.backbone, neck, Heads(network.head, head))
