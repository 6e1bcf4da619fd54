"""The processes that train together: one, or those that `torchrun` started."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import distributed, nn

from emberwatch.errors import EmberwatchError


@dataclass(frozen=True)
class ProcessGroup:
    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def is_main(self) -> bool:
        """The main process alone validates, prints and writes."""
        return self.rank == 0

    def broadcast(self, value: float) -> float:
        """The main process's `value`, so that all processes take the same branch."""
        if self.size == 1:
            return value
        tensor = torch.tensor(value, dtype=torch.float64, device=self.device)
        distributed.broadcast(tensor, src=0)
        return tensor.item()

    def share_gradients(self, network: nn.Module) -> nn.Module:
        return network if self.size == 1 else nn.parallel.DistributedDataParallel(network)


@contextmanager
def join_process_group(device_name: str | None) -> Iterator[ProcessGroup]:
    name = device_name or ("cuda" if torch.cuda.is_available() else "cpu")
    if name == "cuda":
        name += f":{os.environ.get('LOCAL_RANK', 0)}"
    try:
        device = torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise EmberwatchError(f"device {name}: {str(error).splitlines()[0]}") from None
    if device.type == "cuda":
        torch.cuda.set_device(device)
    if not distributed.is_torchelastic_launched():
        yield ProcessGroup(device)
        return
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield ProcessGroup(device, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
