"""Running a method on complex arrays over the pieces of a problem."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import FloatArray, as_real
from solvers.problems.beamforming import Beamforming, BeamformingForm
from solvers.support.memory import require_memory
from solvers.support.parallel import THREADS, for_each_piece

_BYTES_A_PAIR = 100
"""About what a method holds for each pair of users."""
_GRAIN_WORK, _LENGTHY_WORK = 2**22, 2**30


def beams_in_pieces(
    problem: Beamforming, beams: Callable[[BeamformingForm, slice], NDArray], inversions: float
) -> NDArray:
    """Return the allocation whose beams, over the root of the budget, `beams` picks for some rows.

    Args:
        inversions: About how many the method takes for a sample.
    """
    samples, users, antennas = problem.shape
    require_memory(_BYTES_A_PAIR * users**2 * min(THREADS, samples), problem)
    work = users * (users + 8) * (inversions * users + antennas)
    allocation = np.empty(problem.power_shape, np.complex128)

    def fill(rows: slice) -> None:
        piece = problem[rows]
        allocation[rows] = piece.to_watts(as_real(beams(piece.form(), rows)))

    for_each_piece(problem, fill, max(1, int(_GRAIN_WORK / work)), work > _LENGTHY_WORK)
    return problem.as_given(allocation)


def largest_weight(form: BeamformingForm) -> FloatArray:
    """Return what to divide each sample's weights by, so that none is above 1; shape (S, 1)."""
    return np.maximum(form.weights.max(axis=1, keepdims=True), np.finfo(float).tiny)
