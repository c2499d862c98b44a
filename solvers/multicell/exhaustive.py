"""Exhaustive search for tiny scheduling problems: a check on `solve`."""

import functools
import itertools
import math

import numpy as np

from solvers.arrays import FloatArray
from solvers.errors import InputError
from solvers.multicell.scheduling import SCOPES, as_cells, sizes
from solvers.problems.multi_cell_ofdma import MultiCellOFDMAForm
from solvers.problems.ofdma import OFDMAForm
from solvers.problems.problem import Problem
from solvers.registry import serves
from solvers.support.parallel import allocate_in_pieces

MAX_POINTS = 2**16
"""The most grid points in a sample."""
MAX_VALUES = 2**22
"""The most grid points, times the sample's gains."""
FEWEST_STEPS, MOST_STEPS = 4, 256


def _steps(problem: Problem) -> int:
    """Return the steps of the finest grid that fits, or 0 if none does."""
    users, stations, subcarriers = sizes(problem)
    most = math.log(min(MAX_POINTS, MAX_VALUES / (users * stations * subcarriers))) / stations
    steps = range(max(FEWEST_STEPS, subcarriers), MOST_STEPS + 1)
    return max((n for n in steps if math.log(math.comb(n + subcarriers, n)) <= most), default=0)


def _splits(steps: int, subcarriers: int) -> FloatArray:
    """Return one station's grid (points, N): k²/Σ k² for whole k that add up to `steps`.

    A last k stands for the power that is not spent. The squares make the grid fine near zero.
    """
    cuts = np.array(list(itertools.combinations_with_replacement(range(steps + 1), subcarriers)))
    squares = np.diff(cuts, prepend=0, append=steps) ** 2
    return squares[:, :-1] / squares.sum(axis=1, keepdims=True)


def _search(grid: FloatArray, form: MultiCellOFDMAForm | OFDMAForm) -> FloatArray:
    """Return the fractions (S, U, N) at the best of the stations' powers `grid` (points, B, N)."""
    cells, fractions = as_cells(form), []
    for snr, serving, weights, max_rate in zip(
        cells.snr, cells.serving, cells.weights, cells.max_rate, strict=True
    ):
        terms = {"serving": serving, "weights": weights, "max_rate": max_rate}
        one = MultiCellOFDMAForm(
            np, snr[np.newaxis], **{k: v[np.newaxis] for k, v in terms.items()}
        )
        power = grid * np.sign(one.equal_power)
        best = one.cell_maximum(one.offers(power)).sum(axis=(1, 2)).argmax()
        fractions.append(one.scheduled(power[best : best + 1])[0])
    return np.stack(fractions)


@serves(*SCOPES, name="exhaustive", seconds=lambda problem: 0.1 if _steps(problem) else math.inf)
def exhaustive_schedule(problem: Problem) -> FloatArray:
    """Try every point of a grid of the stations' powers, each with its best users.

    At given powers the users do not affect one another, so no choice of users is left out.

    Raises:
        InputError: If not even a coarse grid fits: past about 9 powers a sample.
    """
    _, stations, subcarriers = sizes(problem)
    if not (steps := _steps(problem)):
        raise InputError(
            f"an exhaustive search of {stations} × {subcarriers} powers for {problem!r} is too "
            "large to finish (it takes up to about 9 powers, and few users); use solve."
        )
    splits = _splits(steps, subcarriers)
    grid = splits[np.indices((len(splits),) * stations).reshape(stations, -1).T]
    return allocate_in_pieces(problem, functools.partial(_search, grid))
