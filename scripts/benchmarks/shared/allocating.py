"""What every allocator is put through: three sizes, through Python and the command line."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.shared.costs import command_rows, python_rows, sizes
from benchmarks.shared.timing import Row
from solvers import Problem
from solvers.registry import Allocator


def allocation_rows(case: str, method: str, allocate: Allocator, problem: Problem) -> Iterator[Row]:
    """Allocate one sample of `problem`, a tenth of them and all."""
    allocate(problem[:1])
    with tempfile.TemporaryDirectory() as folder:
        data, power = Path(folder, "data.npz"), Path(folder, "power.npy")
        for samples in sizes(len(problem) // 10):
            part, sized = problem[:samples], f"{case}, S = {samples:,}"
            yield from python_rows(sized, partial(allocate, part))
            part.save(data)
            yield from command_rows(sized, "allocate", method, data, "-o", power)
