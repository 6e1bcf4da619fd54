"""A network with its optimiser and its running average: one step, and the tensors to resume it."""

import copy
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from emberwatch.errors import EmberwatchError
from emberwatch.memory import reuse_freed_memory
from emberwatch.nets.network import Network, as_images
from emberwatch.training.cpu import speed_up_bf16
from emberwatch.training.data.batches import Batch
from emberwatch.training.distributed import ProcessGroup
from emberwatch.training.loss import detection_loss
from emberwatch.training.recipe import Recipe

_AVERAGE_DECAY = 0.999
_MAX_GRADIENT_NORM = 10.0
_PRETRAINED_RATE_FACTOR = 0.35
_OPTIMISERS: dict[str, Callable[..., torch.optim.Optimizer]] = {
    "adamw": partial(torch.optim.AdamW, fused=True),
    "sgd": partial(torch.optim.SGD, momentum=0.937, nesterov=True, fused=True),
}
_OPTIMISER_STATE = ("step", "exp_avg", "exp_avg_sq", "momentum_buffer")


class DivergedError(EmberwatchError):
    """The loss or its gradient is not a finite number."""


def _compute_type(device: torch.device) -> torch.dtype:
    """BF16 where the hardware has it. Emulated, it is slower than FP32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


class TrainStep:
    def __init__(
        self, network: Network, box_loss: nn.Module, recipe: Recipe, group: ProcessGroup
    ) -> None:
        self.device = group.device
        self.dtype = _compute_type(group.device)
        network.to(group.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.network = network
        self.box_loss = box_loss.to(group.device)
        self.averaged = copy.deepcopy(network).eval().requires_grad_(False)
        pretrained = recipe.pretrained and network.backbone.has_pretrained
        if pretrained:
            # The stem's features are general, and its large maps make it the dearest to train.
            network.backbone.stem.eval().requires_grad_(False)
        if recipe.frozen_statistics:
            for norm in network.modules():
                if isinstance(norm, nn.BatchNorm2d):
                    norm.eval()
        if group.device.type == "cpu":
            reuse_freed_memory()
            if self.dtype == torch.bfloat16:
                speed_up_bf16(network)
        self._forward = group.share_gradients(network)
        # YOLO's SGD learning rates are meant for a loss that is summed over the batch.
        self._loss_scale = recipe.batch if recipe.optimiser == "sgd" else 1

        self._trained = {n: p for n, p in network.named_parameters() if p.requires_grad}
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for name, parameter in self._trained.items():
            gentle = pretrained and name.startswith("backbone.")
            rate = recipe.learning_rate * (_PRETRAINED_RATE_FACTOR if gentle else 1)
            decay = recipe.weight_decay if parameter.ndim > 1 else 0
            groups.setdefault((rate, decay), []).append(parameter)
        self.optimiser = _OPTIMISERS[recipe.optimiser](
            [
                {"params": members, "peak_rate": rate, "weight_decay": decay}
                for (rate, decay), members in groups.items()
            ]
        )
        self._live, self._average = (
            [tensor for tensor in net.state_dict().values() if tensor.is_floating_point()]
            for net in (network, self.averaged)
        )

    def step(self, batch: Batch, number: int, rate_factor: float) -> dict[str, float]:
        """Learn from one batch, and return the loss terms."""
        with torch.autocast(self.device.type, torch.bfloat16, self.dtype == torch.bfloat16):
            prediction = self._forward(as_images(batch.pixels, self.dtype))
        head = self.network.head
        terms = detection_loss(head, self.box_loss, prediction, batch)
        loss = torch.stack([head.gains[name] * term for name, term in terms.items()]).sum()
        self.optimiser.zero_grad()
        (loss * self._loss_scale).backward()
        norm = nn.utils.clip_grad_norm_(self._trained.values(), _MAX_GRADIENT_NORM, foreach=True)
        if not (loss + norm).isfinite():
            raise DivergedError(f"the loss stopped being finite at step {number + 1}")
        for group in self.optimiser.param_groups:
            group["lr"] = group["peak_rate"] * rate_factor
        self.optimiser.step()
        # Early on, the average forgets quickly, or it would be mostly random weights.
        torch._foreach_lerp_(self._average, self._live, max(1 - _AVERAGE_DECAY, 9 / (number + 10)))
        return {name: term.item() for name, term in terms.items()}

    def _modules(self) -> dict[str, nn.Module]:
        return {"averaged": self.averaged, "live": self.network, "box_loss": self.box_loss}

    def tensors(self) -> dict[str, dict[str, Tensor]]:
        groups = {name: module.state_dict() for name, module in self._modules().items()}
        for name, parameter in self._trained.items():
            for kind, tensor in self.optimiser.state[parameter].items():
                groups.setdefault(kind, {})[name] = tensor
        return groups

    def restore(self, groups: dict[str, dict[str, Tensor]]) -> None:
        for name, module in self._modules().items():
            module.load_state_dict(groups.get(name, {}))
        for kind in _OPTIMISER_STATE:
            for name, saved in groups.get(kind, {}).items():
                parameter = self._trained[name]
                # The fused optimiser walks raw memory, so moments need their parameter's layout.
                like = parameter if saved.ndim else saved
                restored = torch.empty_like(like, device=self.device).copy_(saved)
                self.optimiser.state[parameter][kind] = restored
