"""Finding near-duplicate pictures: resized, recompressed, mirrored, or a moment apart."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from emberwatch.detections import Pixels
from emberwatch.errors import InputError
from emberwatch.media.pictures import read_reduced
from emberwatch.parallel import cores, in_threads

_MAX_DIFFERING_BITS = 6
_READ_SIDE, _PICTURES_A_JOB = 96, 64

Fingerprint = tuple[int, int]
"""Perceptual hashes of a picture and of its mirror image."""


def fingerprint(pixels: Pixels) -> Fingerprint:
    grey = cv2.resize(
        cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), (32, 32), interpolation=cv2.INTER_AREA
    )
    waves = cv2.dct(grey.astype(np.float32))[:8, :8]
    # Mirroring negates the odd horizontal frequencies.
    plain, mirrored = (
        int.from_bytes(np.packbits(w > np.median(w)).tobytes())
        for w in (waves, waves * ([1, -1] * 4))
    )
    return plain, mirrored


class Scan(NamedTuple):
    fingerprint: Fingerprint
    size: tuple[int, int]


def scan(paths: Sequence[Path]) -> Iterator[Scan | InputError]:
    """Read pictures on all cores, in order."""

    def one(path: Path) -> Scan | InputError:
        try:
            pixels, size = read_reduced(path, _READ_SIDE)
        except InputError as error:
            return error
        return Scan(fingerprint(pixels), size)

    jobs = (paths[at : at + _PICTURES_A_JOB] for at in range(0, len(paths), _PICTURES_A_JOB))
    for scans in in_threads(lambda job: list(map(one, job)), jobs, cores()):
        yield from scans


def twin_groups(fingerprints: Sequence[Fingerprint]) -> list[list[int]]:
    """Indices, grouped so that no picture has a twin outside its group."""
    hashes = np.array(fingerprints, np.uint64).reshape(-1, 2).T.copy()
    unplaced, groups = np.ones(len(fingerprints), bool), []
    for first in range(len(fingerprints)):
        if unplaced[first]:
            unplaced[first] = False
            group = [first]
            for member in group:  # It grows as twins of twins turn up.
                differing = np.bitwise_count(hashes[:, first:] ^ hashes[0, member]).min(axis=0)
                twins = first + np.flatnonzero(
                    (differing <= _MAX_DIFFERING_BITS) & unplaced[first:]
                )
                unplaced[twins] = False
                group += twins.tolist()
            groups.append(group)
    return groups
