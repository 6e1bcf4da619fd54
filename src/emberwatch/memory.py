"""Keeping large buffers cheap, for commands that go through many of them."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def reuse_freed_memory(kept_bytes: int = 2**31 - 1) -> None:
    """Stop glibc handing each large buffer back to the kernel, to be faulted in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, kept_bytes)
