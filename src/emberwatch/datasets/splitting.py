"""Dividing a dataset into train, val and test without leaking scenes between them."""

import math
import re
from collections.abc import Sequence
from random import Random

from emberwatch.datasets.samples import SPLITS, Sample, Splits
from emberwatch.datasets.twins import scan, twin_groups
from emberwatch.errors import EmberwatchError, InputError


def parse_ratios(text: str) -> dict[str, float]:
    try:
        shares = [float(part) for part in re.split("[:/]", text)]
    except ValueError:
        shares = []
    if len(shares) not in (2, 3) or min(shares) < 0 or not 0 < sum(shares) < math.inf:
        raise EmberwatchError(f"ratios are train:val:test, such as 8:1:1, not {text!r}")
    return {name: share / sum(shares) for name, share in zip(SPLITS, shares, strict=False) if share}


def split(samples: Sequence[Sample], ratios: dict[str, float], seed: int = 0) -> Splits:
    fingerprints = []
    for scanned in scan([sample.path for sample in samples]):
        if isinstance(scanned, InputError):
            raise scanned
        fingerprints.append(scanned.fingerprint)
    groups = twin_groups(fingerprints)
    if len(groups) < len(ratios):
        raise EmberwatchError(
            f"only {len(groups)} distinct scenes, too few for {len(ratios)} splits"
        )
    Random(seed).shuffle(groups)
    splits: Splits = {name: [] for name in ratios}
    # Large groups go first, each to the split that is furthest behind; small ones even it out.
    for group in sorted(groups, key=len, reverse=True):
        behind = min(ratios, key=lambda name: (len(splits[name]) / ratios[name], -ratios[name]))
        splits[behind] += [samples[index] for index in group]
    return splits
