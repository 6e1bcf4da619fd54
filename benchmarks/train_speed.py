"""Pictures a second when training `yolov8n` on the CPU, loading included, beside Ultralytics.

Usage: train_speed.py DATASET. Both sides get the same pictures, held in memory, with mosaic on
all of them and SGD. The first epoch is warm-up, and validation is not timed.
"""

import json
import random
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import peer
import torch

from emberwatch.datasets.formats import read_dataset, write_dataset
from emberwatch.training.distributed import ProcessGroup
from emberwatch.training.recipe import named_recipe
from emberwatch.training.trainer import Trainer

PICTURES, SIZE, BATCH, EPOCHS = 512, 320, 16, 4


def main(source: Path) -> None:
    threads = torch.get_num_threads()
    samples = read_dataset(source)["train"]
    chosen = random.Random(0).sample(samples, PICTURES + BATCH)
    with TemporaryDirectory() as folder:
        data = Path(folder, "data")
        write_dataset({"train": chosen[BATCH:], "val": chosen[:BATCH]}, data)
        arguments = data / "data.yaml", SIZE, BATCH, EPOCHS, threads
        seconds = json.loads(peer.start("peer_train_speed.py", *arguments).communicate()[0])
        recipe = named_recipe("garden", network="yolov8n", size=SIZE, batch=BATCH, epochs=EPOCHS)
        run = Trainer([data], recipe, Path(folder, "run"), ProcessGroup(torch.device("cpu")))
        run.train()
    theirs = PICTURES / median(seconds[1:])
    ours = median(row["pictures_per_second"] for row in run.state.history[1:])
    print(f"{SIZE} px, batch {BATCH}, {threads} threads, in pictures a second:")
    print(f"Ultralytics {theirs:.1f}, Emberwatch {ours:.1f}, {ours / theirs:.2f}x")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
