"""A network with its optimiser and its running average: one step, and the tensors to resume it."""

import copy

import torch
from torch import Tensor

from emberwatch.errors import EmberwatchError
from emberwatch.nets.network import Network, as_images
from emberwatch.training.batches import Batch
from emberwatch.training.cpu import reuse_freed_memory, speed_up_depthwise
from emberwatch.training.loss import detection_loss
from emberwatch.training.recipe import Recipe

_AVERAGE_DECAY = 0.999
_MAX_GRADIENT_NORM = 10.0


class DivergedError(EmberwatchError):
    """The loss or its gradient is not a finite number."""


def choose_device(name: str | None) -> torch.device:
    name = name or ("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise EmberwatchError(f"device {name}: {str(error).splitlines()[0]}") from None


def _compute_type(device: torch.device) -> torch.dtype:
    """BF16 where the hardware has it. Emulated, it is slower than FP32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


class Learner:
    def __init__(self, network: Network, recipe: Recipe, device: torch.device) -> None:
        self.recipe = recipe
        self.device = device
        self.dtype = _compute_type(device)
        self.network = network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.averaged: Network = copy.deepcopy(self.network).eval().requires_grad_(False)
        if recipe.pretrained:
            for layer in network.backbone.early_layers():
                layer.eval().requires_grad_(False)
        if device.type == "cpu":
            reuse_freed_memory()
            if self.dtype == torch.bfloat16:
                speed_up_depthwise(network)

        self._trained = {n: p for n, p in network.named_parameters() if p.requires_grad}
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for name, parameter in self._trained.items():
            gentle = recipe.pretrained and name.startswith("backbone.")
            rate = recipe.learning_rate * (recipe.backbone_rate_factor if gentle else 1)
            decay = recipe.weight_decay if parameter.ndim > 1 else 0
            groups.setdefault((rate, decay), []).append(parameter)
        self.optimiser = torch.optim.AdamW(
            [
                {"params": members, "peak_rate": rate, "weight_decay": decay}
                for (rate, decay), members in groups.items()
            ],
            fused=True,
        )
        self._live, self._average = (
            [tensor for tensor in net.state_dict().values() if tensor.is_floating_point()]
            for net in (self.network, self.averaged)
        )

    def step(self, batch: Batch, number: int, rate_factor: float) -> dict[str, float]:
        """Learn from one batch, and return the loss terms."""
        with torch.autocast(self.device.type, torch.bfloat16, self.dtype == torch.bfloat16):
            prediction = self.network(as_images(batch.pixels, self.dtype))
        terms = detection_loss(prediction, batch)
        loss = terms["class"] + self.recipe.box_gain * terms["box"]
        self.optimiser.zero_grad()
        loss.backward()
        norm = torch.nn.utils.clip_grad_norm_(self._trained.values(), _MAX_GRADIENT_NORM)
        if not (loss + norm).isfinite():
            raise DivergedError(f"the loss stopped being finite at step {number + 1}")
        for group in self.optimiser.param_groups:
            group["lr"] = group["peak_rate"] * rate_factor
        self.optimiser.step()
        # Early on, the average forgets quickly, or it would be mostly random weights.
        torch._foreach_lerp_(self._average, self._live, max(1 - _AVERAGE_DECAY, 9 / (number + 10)))
        return {name: term.item() for name, term in terms.items()}

    def tensors(self) -> dict[str, dict[str, Tensor]]:
        groups = {"averaged": self.averaged.state_dict(), "live": self.network.state_dict()}
        for name, parameter in self._trained.items():
            for kind, tensor in self.optimiser.state[parameter].items():
                groups.setdefault(kind, {})[name] = tensor
        return groups

    def restore(self, groups: dict[str, dict[str, Tensor]]) -> None:
        self.averaged.load_state_dict(groups["averaged"])
        self.network.load_state_dict(groups["live"])
        for name, parameter in self._trained.items():
            if name in groups.get("step", {}):
                # The fused optimiser walks raw memory, so moments need their parameter's layout.
                self.optimiser.state[parameter] = {
                    kind: torch.empty_like(parameter).copy_(groups[kind][name])
                    for kind in ("exp_avg", "exp_avg_sq")
                } | {"step": groups["step"][name].to(self.device, copy=True)}
