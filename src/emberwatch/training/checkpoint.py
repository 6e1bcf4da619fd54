"""Checkpoints: safetensors files with JSON metadata. Nothing in them is pickled."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from emberwatch.atomic import replacing
from emberwatch.detect.model_file import ModelInfo, read_metadata, write_metadata
from emberwatch.detect.predictor import Backend, Predictor
from emberwatch.detections import Floats, Pixels
from emberwatch.errors import InputError, require_file
from emberwatch.nets.network import Network
from emberwatch.nets.variants import build


@dataclass
class Checkpoint:
    """`groups["averaged"]` holds the weights to predict with. The rest is for resuming."""

    info: ModelInfo
    groups: dict[str, dict[str, Tensor]]
    run: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def compact(cls, info: ModelInfo, network: Network) -> "Checkpoint":
        """Weights alone, with kernels in FP16. Batch norm's statistics could overflow it."""
        weights = {k: v.half() if v.ndim > 1 else v for k, v in network.state_dict().items()}
        return cls(info, {"averaged": weights})

    def save(self, path: Path) -> None:
        tensors = {
            f"{group}/{name}": tensor.detach().cpu().contiguous()
            for group, members in self.groups.items()
            for name, tensor in members.items()
        }
        with replacing(path) as staged:
            staged.write_bytes(save(tensors, write_metadata(self.info, run=self.run)))

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        require_file(path)
        groups: dict[str, dict[str, Tensor]] = {}
        try:
            with safe_open(path, "pt") as file:
                info, stored = read_metadata(path, file.metadata() or {})
                for key in file.offset_keys():
                    group, name = key.split("/")
                    groups.setdefault(group, {})[name] = file.get_tensor(key)
        except SafetensorError:
            raise InputError(path, "truncated, or not an Emberwatch checkpoint") from None
        return cls(info, groups, stored["run"])

    def unknown(self, classes: Sequence[str]) -> tuple[str, ...]:
        return tuple(name for name in classes if name not in self.info.classes)

    def network(self) -> Network:
        network = build(self.info.network, len(self.info.classes))
        network.load_state_dict(self.groups["averaged"])
        return network.eval()

    def blended_into(self, network: Network, share: float) -> Network:
        """A copy of `network`, with the weights that both have moved that far towards these."""
        network, own = copy.deepcopy(network), self.groups["averaged"]
        for name, tensor in network.state_dict().items():
            if name in own and tensor.is_floating_point():
                tensor.lerp_(own[name].to(tensor), share)
        return network

    def predictor(self, size: int | None = None, confidence: float | None = None) -> Predictor:
        return Predictor(torch_backend(self.network()), self.info, size, confidence)


def average(paths: Sequence[Path]) -> Checkpoint:
    """The mean of weights that come from one another by fine-tuning."""
    first, *others = checkpoints = [Checkpoint.load(path) for path in paths]
    for path, other in zip(paths[1:], others, strict=True):
        if (other.info.network, other.info.classes) != (first.info.network, first.info.classes):
            raise InputError(path, f"its network or classes are not those of {paths[0]}")
    network, weights = first.network(), [each.groups["averaged"] for each in checkpoints]
    for name, tensor in network.state_dict().items():
        if tensor.is_floating_point():
            tensor.copy_(torch.stack([each[name].float() for each in weights]).mean(0))
    return Checkpoint.compact(replace(first.info, scores={}), network)


def torch_backend(network: Network) -> Backend:
    device = next(network.parameters()).device

    @torch.no_grad()
    def run(pixels: Pixels) -> tuple[Floats, Floats]:
        boxes, scores = network.candidates(torch.tensor(pixels[None], device=device))
        return boxes[0].cpu().numpy(), scores[0].cpu().numpy()

    return run
