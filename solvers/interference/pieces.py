"""Running a solver of the weighted sum rate over a batch, without forming its SNRs in float64."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import FloatArray
from solvers.interference.kernels.tiles import Links
from solvers.problems import Interference
from solvers.scope import Scope
from solvers.support.memory import require_memory
from solvers.support.parallel import THREADS, for_each_piece

SUM_RATE = Scope(Interference, keywords=("on_off",))
"""The weighted sum rate, with or without power control."""

_HAND_OVER_WORK = 2**17
_LENGTHY_WORK = 2**26


def allocate_links(
    problem: Interference, fractions: Callable[[Links, slice], NDArray], work: float
) -> FloatArray:
    """Return the watts for the fractions of the budget that `fractions` picks for each piece.

    Args:
        fractions: Takes some samples, and their place in the batch.
        work: Roughly the nanoseconds that one sample takes.
    """
    samples, count, _ = problem.shape
    require_memory(8 * count**2 * min(THREADS, samples), problem)
    power, work = np.empty(problem.power_shape), work + 4 * count**2

    def allocate(rows: slice) -> None:
        links = Links.of(problem[rows])
        power[rows] = fractions(links, rows) * links.max_power

    for_each_piece(problem, allocate, int(_HAND_OVER_WORK // work), work > _LENGTHY_WORK)
    return problem.as_given(power)
