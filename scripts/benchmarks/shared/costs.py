"""The time and the peak memory of one job, through Python or the command line. Linux only."""

import ctypes
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.shared.timing import Row, seconds
from solvers import Problem

_PROCESS = Path("/proc/self")
_WORTH_REPEATING_SECONDS = 1.0
_USUAL_GAINS = 2**20


def sizes(usual: int) -> tuple[int, int, int]:
    """Return one sample, the usual number and ten times that."""
    return 1, usual, 10 * usual


def usual_samples(example: Problem, most: int) -> int:
    """Return `most` samples, or fewer where each is as large as this one."""
    return min(most, _USUAL_GAINS // example.gain.size)


def _megabytes(entry: str) -> float:
    status = dict(line.split(":", 1) for line in (_PROCESS / "status").read_text().splitlines())
    return int(status[entry].split()[0]) * 1024 / 1e6


def python_rows(case: str, call: Callable[[], object], repeats: int = 3) -> list[Row]:
    """Return a call's shortest time, and the most megabytes that it adds to the process."""
    ctypes.CDLL(None).malloc_trim(0)  # or memory that earlier jobs freed would hide this one's
    (_PROCESS / "clear_refs").write_text("5")  # restarts the peak
    before = _megabytes("VmRSS")
    taken = seconds(call, 1, warm_up=False)
    added = _megabytes("VmHWM") - before
    if repeats > 1 and taken < _WORTH_REPEATING_SECONDS:
        taken = min(taken, seconds(call, repeats - 1, warm_up=False))
    return [Row(case, "Python, ms", 1e3 * taken), Row(case, "Python, peak MB added", added)]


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
    yield Row(case, "command, peak MB", peak * 1024 / 1e6, memory_target)
