"""Interference as the D2D problem that it is: one channel, no cellular link, no minimum rate."""

import numpy as np

from solvers.arrays import FloatArray
from solvers.problems.d2d import D2DForm
from solvers.problems.interference import InterferenceForm


def as_pairs(form: D2DForm | InterferenceForm) -> tuple[D2DForm, FloatArray]:
    """Return a D2D form with the same rates, and each pair's weight in the sum rate (S, K)."""
    if isinstance(form, D2DForm):
        return form, np.ones(form.min_rate.shape)
    zeros, ones = np.zeros(form.weights.shape), np.ones(form.weights.shape)
    snr, leak = form.snr[..., np.newaxis], zeros[..., np.newaxis]
    pairs = D2DForm(np, snr, leak, zeros, budget=ones, circuit=ones)
    return pairs, form.weights
