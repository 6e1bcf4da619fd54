"""Doing many jobs at once, with results in order and bounded memory."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_order(
    submit: Callable[[Item], Future[Result]], items: Iterable[Item], ahead: int
) -> Iterator[Result]:
    """Keep `ahead` items under way. If `items` fails, those that it gave are finished first."""
    pending: deque[Future[Result]] = deque()
    source = iter(items)
    try:
        while True:
            try:
                pending.append(submit(next(source)))
            except Exception as ending:
                while pending:
                    yield pending.popleft().result()
                if isinstance(ending, StopIteration):
                    return
                raise
            if len(pending) > ahead:
                yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def in_threads(
    job: Callable[[Item], Result], items: Iterable[Item], count: int
) -> Iterator[Result]:
    """`map`, on `count` threads."""
    if count == 1:
        yield from map(job, items)
        return
    with ThreadPoolExecutor(count) as pool:
        yield from in_order(lambda item: pool.submit(job, item), items, 2 * count)


def on_spare_cpu(job: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`map`, on threads that give way to the rest of the process."""
    # Elsewhere, a priority is the whole process's, so only half the cores are used instead.
    if sys.platform != "linux":
        return list(in_threads(job, items, max(1, cores() // 2)))
    with ThreadPoolExecutor(cores(), initializer=os.nice, initargs=(10,)) as pool:
        return list(pool.map(job, items))


def allow_many_open_files() -> None:
    """The usual 1,024 would let the console's connections crowd out the cameras'."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard % 2**63, 8192)), hard))
