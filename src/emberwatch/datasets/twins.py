"""Finding near-duplicate pictures: resized, recompressed, mirrored, or a moment apart."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from emberwatch.detections import Pixels
from emberwatch.errors import InputError
from emberwatch.media.pictures import read_reduced
from emberwatch.parallel import cores, in_threads

_MAX_DIFFERING_BITS = 6
_PART_BITS, _SHIFTS = 21, np.array([0, 21, 42], np.uint64)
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


class _Index:
    """Hashes within six bits of each other are within two in one of their three parts."""

    def __init__(self, hashes: NDArray[np.uint64]) -> None:
        keys = self._keys(hashes).ravel()
        self._owners = np.argsort(keys) // len(_SHIFTS)
        self._starts = np.cumsum(np.bincount(keys + 1, minlength=(len(_SHIFTS) << _PART_BITS) + 1))
        bits = [0, *(1 << bit for bit in range(_PART_BITS))]
        self._flips = np.unique(np.bitwise_or.outer(bits, bits))

    @staticmethod
    def _keys(hashes: NDArray[np.uint64]) -> NDArray[np.int64]:
        parts = (hashes[:, None] >> _SHIFTS).astype(np.int64) & ((1 << _PART_BITS) - 1)
        return parts | (np.arange(len(_SHIFTS)) << _PART_BITS)

    def near(self, hash: NDArray[np.uint64]) -> NDArray[np.int64]:
        """The places of all that may be twins of a hash, given as an array of one."""
        keys = (self._keys(hash).T ^ self._flips).ravel()
        ends = self._starts[keys + 1]
        counts = ends - self._starts[keys]
        return self._owners[np.repeat(ends - counts.cumsum(), counts) + np.arange(counts.sum())]


def twin_groups(fingerprints: Sequence[Fingerprint]) -> list[list[int]]:
    """Indices, grouped so that no picture has a twin outside its group."""
    pairs, kinds = np.unique(
        np.array(fingerprints, np.uint64).reshape(-1, 2), axis=0, return_inverse=True
    )
    hashes, index = pairs.ravel(), _Index(pairs.ravel())
    labels = np.full(len(pairs), -1)
    groups: dict[int, list[int]] = {}
    for number, first in enumerate(kinds.ravel().tolist()):
        if labels[first] < 0:
            labels[first], waiting = first, [first]
            while waiting:  # Twins of twins turn up.
                near = index.near(own := pairs[waiting.pop(), :1])
                near = near[labels[near // 2] < 0]
                twins = near[np.bitwise_count(hashes[near] ^ own) <= _MAX_DIFFERING_BITS] // 2
                labels[twins] = first
                waiting += set(twins.tolist())
        groups.setdefault(int(labels[first]), []).append(number)
    return list(groups.values())
