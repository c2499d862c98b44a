"""Weighted minimum mean square error beamforming, the field's usual yardstick."""

import math

import numpy as np
from numpy.typing import ArrayLike

from solvers.arrays import TINY, FloatArray, as_complex, as_real
from solvers.beamforming.duality import ComplexArray, capped, mmse_beams, spending_all
from solvers.beamforming.kernels.uplink import workspace
from solvers.beamforming.kernels.wmmse import ROWS, iterate_samples
from solvers.beamforming.pieces import beams_in_pieces, largest_weight
from solvers.errors import InputError
from solvers.problems.beamforming import Beamforming, BeamformingForm
from solvers.registry import serves
from solvers.support.options import checked_count, checked_number
from solvers.support.parallel import stop_flag


def _first_iterate(form: BeamformingForm, start: ComplexArray) -> tuple[FloatArray, FloatArray]:
    """Return the kernel's q and x after one iteration from beams that need not have its form."""
    signal, interference = form.received(as_real(start))
    weighted = form.weights / largest_weight(form) / (1 + interference)
    powers = weighted * signal / (1 + interference + signal)
    return powers / (powers.sum(axis=1, keepdims=True) + TINY**2), weighted**2 * signal


def _iterated(
    form: BeamformingForm, iterations: int, tol: float, start: ComplexArray | None
) -> ComplexArray:
    channel, users = capped(as_complex(form.snr)), form.weights.shape[1]
    if start is None:
        powers, scales = np.full(form.weights.shape, 1 / users), np.ones(form.weights.shape)
    elif iterations:
        (powers, scales), iterations = _first_iterate(form, start), iterations - 1
    else:
        return start
    scale = largest_weight(form)
    with np.errstate(over="ignore"):
        least = tol * math.log(2) / scale[:, 0]
    weights, scratch = np.ascontiguousarray(form.weights / scale), workspace(users, ROWS)
    iterate_samples(channel, weights, powers, scales, iterations, least, *scratch, stop_flag())
    return spending_all(mmse_beams(channel, powers) * np.sqrt(scales)[..., np.newaxis])


@serves(Beamforming, name="wmmse")
def wmmse_beams(
    problem: Beamforming, iterations: int = 100, tol: float = 0.0, start: ArrayLike | None = None
) -> ComplexArray:
    """Climb towards a local optimum of the weighted sum rate (Shi, Razaviyayn, Luo and He, 2011).

    Args:
        tol: If positive, a sample stops after the first iteration that gains no more than this,
            in bit/s/Hz.
        start: Beams, shape (S, U, M) or (U, M), which are scaled to the budget; regularised zero
            forcing without them. A user that starts with no signal keeps none.
    """
    iterations, tol = checked_count("iterations", iterations, 0), checked_number("tol", tol)
    given = None if start is None else problem.checked_power(start)
    if given is not None and not np.isfinite(given).all():
        raise InputError("start has NaN or infinite values; give beams.")

    def beams(form: BeamformingForm, rows: slice) -> ComplexArray:
        return _iterated(
            form, iterations, tol, given if given is None else spending_all(given[rows])
        )

    return beams_in_pieces(problem, beams, iterations)
