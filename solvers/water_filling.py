"""Exact water-filling, without a sort."""

import math

import numba
import numpy as np

from solvers.arrays import FloatArray, first_maximum
from solvers.parallel import allocate_in_pieces
from solvers.problems import OFDMA, MultiCell, Problem, SingleLink
from solvers.problems.form import Form
from solvers.problems.multi_cell import MultiCellForm
from solvers.registry import serves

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


def filled_fractions(form: Form) -> FloatArray:
    """Return `water_filling`'s answer as fractions of the budget."""
    if isinstance(form, MultiCellForm):
        return _fill(np.ascontiguousarray(form.direct), np.ascontiguousarray(form.airtime))
    samples, subcarriers = len(form.snr), form.snr.shape[-1]
    best = form.snr if form.snr.ndim == 2 else form.snr.max(axis=1)
    rows = np.ascontiguousarray(best).reshape(samples, 1, subcarriers)
    filled = _fill(rows, np.ones((samples, 1, 1)))
    return filled[:, 0] if form.snr.ndim == 2 else filled * first_maximum(np, form.snr, axis=1)


@numba.njit(nogil=True, cache=True, error_model="numpy", fastmath={"reassoc"})
def _wet(depth: FloatArray, sample: int, user: int, level: float) -> tuple[int, float]:
    """Return how many of a user's floors lie below `level`, and their sum."""
    count, total = 0, 0.0
    for n in range(depth.shape[2]):
        floor = depth[sample, user, n]
        count += floor < level
        total += floor if floor < level else 0.0
    return count, total


@numba.njit(nogil=True, cache=True, error_model="numpy")
def _fill(snr: FloatArray, airtime: FloatArray) -> FloatArray:
    """Fill `snr` (S, U, N) at each station, whose users have the time shares `airtime` (S, U, B).

    Floors are measured from the lowest one, so that nothing cancels at low SNR. The level starts
    too high and falls to the one that spends the budget on the floors still under water; when no
    more fall dry it is exact (Michelot, 1986).
    """
    samples, users, subcarriers = snr.shape
    out = np.zeros(snr.shape)
    bits = snr.view(np.int64)  # ordered as the floats are, and their maximum vectorises
    peak_bits = np.zeros(1, np.int64)
    peak_value = peak_bits.view(np.float64)
    for s in range(samples):
        for b in range(airtime.shape[2]):
            top, level = 0, 0.0
            for u in range(users):
                if airtime[s, u, b] > 0.0:
                    level = max(level, 2.0 / airtime[s, u, b])
                    for n in range(subcarriers):
                        top = max(top, bits[s, u, n])
            if top == 0:
                continue
            peak_bits[0] = top
            peak = peak_value[0]
            inverse = min(1.0 / peak, 1e300)
            for u in range(users):
                if airtime[s, u, b] > 0.0:
                    for n in range(subcarriers):
                        out[s, u, n] = (peak - snr[s, u, n]) * inverse / abs(snr[s, u, n])
            while True:
                width, volume = 0.0, 1.0
                for u in range(users):
                    if airtime[s, u, b] > 0.0:
                        count, total = _wet(out, s, u, level)
                        width += airtime[s, u, b] * count
                        volume += airtime[s, u, b] * total
                if not volume / width < level:
                    break
                level = volume / width
            for u in range(users):
                if airtime[s, u, b] > 0.0:
                    for n in range(subcarriers):
                        out[s, u, n] = max(level - out[s, u, n], 0.0)
    return out
