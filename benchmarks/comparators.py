"""Size and speed of the detectors that the papers compare with, and of ours, all alike.

Every network is untrained, has two classes, and runs a 384x640 frame in eager FP32 PyTorch.
"""

import json
from functools import partial

import peer
import torch
from timing import median_ms

from emberwatch.nets.variants import BASES, build


def main() -> None:
    rows = list(map(json.loads, peer.start("peer_comparators.py").communicate()[0].splitlines()))
    frame = torch.rand(1, 3, 384, 640)
    for name in BASES:
        network = build(name, 2).eval()
        with torch.no_grad():
            ms = median_ms(partial(network, frame), repeats=7, warm_up=2)
        rows.append([name, sum(parameter.numel() for parameter in network.parameters()), ms])
    print("| Network | Parameters (M) | FP16 size (MB) | ms a frame |\n|---|---|---|---|")
    for name, parameters, ms in rows:
        print(f"| {name} | {parameters / 1e6:.2f} | {2 * parameters / 1e6:.1f} | {ms:.0f} |")


if __name__ == "__main__":
    main()
