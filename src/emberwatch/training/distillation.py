"""Learning from a stronger network's view of each training picture, as well as from its labels."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import batch_norm, binary_cross_entropy_with_logits, mse_loss

from emberwatch.errors import InputError
from emberwatch.nets.branches import Heads
from emberwatch.nets.network import Network, Prediction
from emberwatch.training.box_losses import CompleteIoU
from emberwatch.training.checkpoint import Checkpoint
from emberwatch.training.distributed import ProcessGroup

_OUTPUT_GAIN = 1.5
"""Of the teacher's scores and boxes, against the labels."""
_FEATURE_GAIN = 12.0
_WEAKEST_BOX = 0.1


class _Adapters(nn.ModuleList):
    def forward(self, maps: list[Tensor]) -> list[Tensor]:
        return [adapter(x) for adapter, x in zip(self, maps, strict=True)]


class _Features:
    """What a network's backbone, from stride 16, and its neck gave last."""

    def __init__(self, network: Network) -> None:
        self.channels = (*network.backbone.channels[2:], *network.neck.channels)
        self.maps: list[Tensor] = []
        network.neck.register_forward_hook(self._keep)

    def _keep(self, _: nn.Module, inputs: tuple[list[Tensor]], outputs: list[Tensor]) -> None:
        self.maps = [*inputs[0][2:], *outputs]


class Teacher:
    def __init__(self, path: Path, classes: Sequence[str]) -> None:
        saved = Checkpoint.load(path)
        if unknown := saved.unknown(classes):
            raise InputError(path, f"this teacher does not know {', '.join(unknown)}")
        self.path, self.name = path, saved.info.network
        self.network = saved.network().requires_grad_(False)
        self.columns = [saved.info.classes.index(name) for name in classes]


class Distillation:
    """Every network has the same anchor points, so the two are compared point by point."""

    def __init__(self, teacher: Teacher, student: Network, group: ProcessGroup) -> None:
        if isinstance(teacher.network.head, Heads) or isinstance(student.head, Heads):
            raise InputError(teacher.path, "a network with added classes cannot teach or be taught")
        self._teacher, self._head, self._box_loss = teacher, student.head, CompleteIoU()
        self._theirs, self._ours = _Features(teacher.network), _Features(student)
        widths = zip(self._ours.channels, self._theirs.channels, strict=True)
        self.adapters = _Adapters(nn.Conv2d(ours, theirs, 1) for ours, theirs in widths)
        for parameter in self.adapters.parameters():
            nn.init.zeros_(parameter)  # Or their noise would be the first thing taught.
        for module in (teacher.network, self.adapters):
            module.to(group.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._adapt = group.share_gradients(self.adapters)
        gains = {
            f"taught {name}": _OUTPUT_GAIN * student.head.gains[name] for name in ("class", "box")
        }
        self.gains = gains | {"feature": _FEATURE_GAIN}

    def losses(self, images: Tensor, prediction: Prediction) -> dict[str, Tensor]:
        """Each term, before its gain, for the student's latest `prediction`."""
        teacher, lower_precision = self._teacher.network, images.dtype == torch.bfloat16
        with torch.autocast(images.device.type, torch.bfloat16, lower_precision):
            wanted, adapted = teacher(images), self._adapt(self._ours.maps)
        # Standardised, so that no loud channel or level is all that is learned.
        features = [
            mse_loss(ours.float(), batch_norm(theirs.float(), None, None, training=True))
            for ours, theirs in zip(adapted, self._theirs.maps, strict=True)
        ]
        scores = wanted.logits[..., self._teacher.columns].sigmoid()
        best = scores.amax(-1)
        pictures, anchors = (best > _WEAKEST_BOX).nonzero(as_tuple=True)
        weights = best[pictures, anchors]
        boxes, wanted_boxes = (
            head.boxes(each.at(pictures, anchors))
            for head, each in ((self._head, prediction), (teacher.head, wanted))
        )
        sums = {
            "class": binary_cross_entropy_with_logits(prediction.logits, scores, reduction="sum"),
            "box": self._box_loss(boxes, wanted_boxes) @ weights,
        }
        terms = {
            f"taught {name}": total / weights.sum().clamp(min=1) for name, total in sums.items()
        }
        return terms | {"feature": torch.stack(features).mean()}
