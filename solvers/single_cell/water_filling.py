"""Water-filling for one link, one OFDMA cell, or each cell alone."""

import math

import numpy as np

from solvers.arrays import FloatArray, first_maximum
from solvers.problems import OFDMA, MultiCell, Problem, SingleLink
from solvers.problems.form import Form
from solvers.problems.multi_cell import MultiCellForm
from solvers.registry import serves
from solvers.single_cell.filling_kernel import fill
from solvers.support.parallel import allocate_in_pieces

_GRAIN_VALUES = 2**16


@serves(SingleLink, OFDMA, MultiCell)
def water_filling(problem: Problem) -> FloatArray:
    """Return p = max(μ − σ²/(κ·g), 0), with the level μ that spends the whole budget.

    That is the optimum of SingleLink, and of OFDMA once each subcarrier has gone to its best
    user. On MultiCell each station fills its own users as if there were no interference.

    Returns:
        Watts, shaped as the problem's allocation. A subcarrier with zero gain gets none.
    """
    grain = _GRAIN_VALUES // math.prod(problem.shape[1:])
    return allocate_in_pieces(problem, filled_fractions, grain)


@serves(SingleLink, OFDMA, name="solve")
def exact_optimum(problem: SingleLink | OFDMA, effort: float) -> FloatArray:
    """Water-fill, which no effort improves."""
    return water_filling(problem)


def filled_fractions(form: Form) -> FloatArray:
    """Return `water_filling`'s answer as fractions of the budget."""
    if isinstance(form, MultiCellForm):
        return fill(np.ascontiguousarray(form.direct), np.ascontiguousarray(form.airtime))
    samples, subcarriers = len(form.snr), form.snr.shape[-1]
    best = form.snr if form.snr.ndim == 2 else form.snr.max(axis=1)
    rows = np.ascontiguousarray(best).reshape(samples, 1, subcarriers)
    filled = fill(rows, np.ones((samples, 1, 1)))
    return filled[:, 0] if form.snr.ndim == 2 else filled * first_maximum(np, form.snr, axis=1)
