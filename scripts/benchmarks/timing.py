"""What every benchmark shares: a timer and the row that it reports."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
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


# A child's peak starts at its parent's size, so a small process in between does the measuring.
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def command_rows(case: str, *words: object, memory_target: str = "") -> Iterator[Row]:
    """Run `rrmzoo WORDS` in a fresh process, and yield its time and its peak memory."""
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, "-m", "rrmzoo", *map(str, words)]
    start = time.perf_counter()
    peak = int(subprocess.run(command, check=True, capture_output=True).stdout)
    yield Row(case, "command, s", time.perf_counter() - start)
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    yield Row(case, "command, peak MB", megabytes, memory_target)
