"""The continuous polish that `solve` and `exhaustive` give a D2D allocation."""

import math

import numpy as np

from solvers.arrays import FloatArray
from solvers.d2d.kernels.multi_start import polish_batch
from solvers.problems.d2d import OBJECTIVES, D2DForm


def polish(form: D2DForm, weights: FloatArray, starts: FloatArray, best: FloatArray) -> FloatArray:
    """Descend from each start in turn, and return the best fractions of the budget found.

    Args:
        weights: Each pair's weight in the sum rate, shape (S, K).
        starts: Fractions or `multi_start.KEEP`, shape (S, starts, K, M).
        best: The allocation to beat, shape (S, K, M).
    """
    # A pair that can reach no rate at all must not draw the others' effort.
    need = form.min_rate * math.log(2.0) * (form.direct.max(axis=-1) > 0.0)
    arrays = [form.snr.transpose(0, 3, 1, 2), form.leak.swapaxes(1, 2), need, weights]
    arrays += [
        form.budget,
        form.circuit,
        [OBJECTIVES.index(form.objective.name)] * len(best),
        starts.swapaxes(2, 3),
    ]
    found = np.array(best.swapaxes(1, 2), order="C")
    polish_batch(*(np.array(array, np.float64, order="C") for array in arrays), found)
    return form.project(np.ascontiguousarray(found.swapaxes(1, 2)))
