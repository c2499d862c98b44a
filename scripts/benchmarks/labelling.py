"""How labelling with a slow solver scales from one single-threaded worker to two."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.shared.timing import Row, seconds
from rrmzoo.channels import generate
from rrmzoo.labelling import cluster, label
from solvers import Problem
from solvers.registry import SOLVERS

METHOD = "slsqp"
_SECONDS_OF_WORK = 12.0


def _seconds(problem: Problem, address: str) -> float:
    def run() -> None:
        with tempfile.TemporaryDirectory() as folder:
            label(problem, Path(folder), METHOD, scheduler=address, progress=False)

    return seconds(run, 1, warm_up=False)


def rows() -> Iterator[Row]:
    """Time jobs on running workers; starting those is timed apart."""
    pool = generate("cellular", samples=5000, subcarriers=32)
    each = seconds(lambda: [SOLVERS[METHOD](pool[n]) for n in range(10)], 1) / 10
    samples = min(len(pool), max(20, round(_SECONDS_OF_WORK / each)))
    times = {}
    for workers in (1, 2):
        with cluster.connected(None, workers, workers) as client:
            address = client.scheduler.address
            _seconds(pool[:8], address)
            for count in (1, samples // 10, samples):
                times[workers] = _seconds(pool[:count], address)
                case = f"label {METHOD}, S = {count}, {workers} running worker(s)"
                yield Row(case, "seconds", times[workers])
    yield Row(f"label {METHOD}, 2 workers", "× one worker's speed", times[1] / times[2], "≥ 1.7")
    with tempfile.TemporaryDirectory() as folder:
        start = seconds(lambda: label(pool[:2], folder, METHOD, progress=False), 1, warm_up=False)
    yield Row("label, starting and stopping local workers", "seconds", start)
