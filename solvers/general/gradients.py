"""Analytic derivatives of the problems' formulas, in fractions of the budget."""

import math

import numpy as np

from solvers.arrays import FloatArray
from solvers.problems.d2d import D2DForm
from solvers.problems.multi_cell import MultiCellForm


def _slopes(form: MultiCellForm | D2DForm, fraction: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return what each rate gains from its own power, and what it loses to interference."""
    disturbance, signal = form.disturbance(fraction), form.direct * fraction
    per_total = 1.0 / (math.log(2.0) * (disturbance + signal))
    return form.direct * per_total, signal / disturbance * per_total


def multicell_gradient(form: MultiCellForm, fraction: FloatArray) -> FloatArray:
    """Return the gradient of the sum rate, shape (S, U, N)."""
    gain, loss = _slopes(form, fraction)
    shares = form.shares[..., np.newaxis]
    prices = np.einsum("subn,sun->sbn", form.cross, shares * loss)
    return shares * gain - form.airtime @ prices


def rate_jacobian(form: D2DForm, fraction: FloatArray) -> FloatArray:
    """Return each pair's rate differentiated by every fraction, shape (S, K, K, M)."""
    gain, loss = _slopes(form, fraction)
    jacobian = -form.cross * loss[:, :, np.newaxis]
    pairs = np.arange(fraction.shape[1])
    jacobian[:, pairs, pairs] = gain
    return jacobian


def efficiency_gradient(form: D2DForm, fraction: FloatArray) -> FloatArray:
    """Return the gradient of `form.efficiency`, shape (S, K, M)."""
    drawn = form.budget * form.spent(fraction) + form.circuit
    through_rates = np.einsum("sk,skjm->sjm", 1.0 / drawn, rate_jacobian(form, fraction))
    return through_rates - (form.rates(fraction) * form.budget / drawn**2)[..., np.newaxis]
