"""The one stopwatch for both sides of a comparison."""

import time
from collections.abc import Callable
from statistics import median


def median_ms(call: Callable[[], object], repeats: int = 100, warm_up: int = 10) -> float:
    times = []
    for _ in range(warm_up + repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1000 * median(times[warm_up:])
