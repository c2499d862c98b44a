"""What every benchmark shares: a timer and the row that it reports."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """One measured figure, with its target where it has one."""

    case: str
    measure: str
    value: float
    target: str = ""


def seconds(call: Callable[[], object], repeats: int = 3, warm_up: bool = True) -> float:
    """Return the shortest wall time of `repeats` calls."""
    if warm_up:
        call()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def latencies_us(call: Callable[[], object], repeats: int = 300) -> tuple[float, float]:
    """Return the median and the 99th percentile of a call's wall time, in microseconds."""
    call()
    times = sorted(1e6 * seconds(call, 1, warm_up=False) for _ in range(repeats))
    return times[repeats // 2], times[int(0.99 * repeats)]
