"""Water-filling against a batched sort in NumPy for speed, and against CVXPY for the rate."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

import rrmzoo
from benchmarks.shared.timing import Row, seconds
from solvers import SingleLink
from solvers.arrays import FloatArray
from solvers.general.convex import convex
from solvers.single_cell.water_filling import water_filling

USUAL_VALUES = 2**20


def sort_and_cumsum(problem: SingleLink) -> FloatArray:
    """The textbook method, from gains to watts."""
    floors = problem.noise * math.log(5 * problem.ber) / -1.5 / problem.gain
    ordered = np.sort(floors, axis=-1)
    levels = (problem.max_power + ordered.cumsum(axis=-1)) / np.arange(1, floors.shape[-1] + 1)
    wet = (levels > ordered).sum(axis=-1, keepdims=True)
    return np.maximum(np.take_along_axis(levels, wet - 1, axis=-1) - floors, 0.0)


def rows() -> Iterator[Row]:
    for subcarriers in (32, 256, 4096):
        usual = USUAL_VALUES // subcarriers
        problem = rrmzoo.generate(
            "single-link", samples=10 * usual, seed=0, subcarriers=subcarriers
        )
        for samples in (1, usual, 10 * usual):
            part = problem[:samples]
            ours, theirs = (seconds(partial(f, part)) for f in (water_filling, sort_and_cumsum))
            case = f"water-filling, N = {subcarriers}, batch of {samples:,}"
            yield Row(case, "µs a sample", 1e6 * ours / samples)
            yield Row(case, "speed over sort-and-cumsum", theirs / ours, "≥ 2" * (samples > 1))
        few = problem[:5]
        ratio = few.sum_rate(water_filling(few)) / few.sum_rate(convex(few))
        case = f"water-filling, N = {subcarriers}"
        yield Row(case, "largest relative gap to CVXPY's rate", np.abs(ratio - 1).max(), "≤ 1e-6")
