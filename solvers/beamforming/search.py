"""The uplink powers with the largest weighted sum rate: tabu searches from several starts."""

import math

import numpy as np

from solvers.arrays import FloatArray, as_complex
from solvers.beamforming.duality import capped
from solvers.beamforming.kernels.search import ROWS, search_samples
from solvers.beamforming.kernels.uplink import workspace
from solvers.beamforming.pieces import largest_weight
from solvers.problems.beamforming import BeamformingForm
from solvers.support.parallel import check_cancelled, stop_flag

_STARTS = 6


def moves_a_start(users: int) -> int:
    """Return how many users a search switches. All starts take a third of WMMSE-100 in NumPy."""
    return min(2 * users, round(8 * math.sqrt(users)))


def searched_powers(form: BeamformingForm, effort: float) -> FloatArray:
    """Return the best uplink powers found, shape (S, U).

    The first start serves every user, and the others a random set: the same in every sample, so
    that no answer depends on its batch. With no effort there is one climb and no search.
    """
    channel = capped(as_complex(form.snr))
    weights = np.ascontiguousarray(form.weights / largest_weight(form) * form.reachable)
    samples, users = weights.shape
    best, values = np.zeros((samples, users)), np.full(samples, -np.inf)
    rng, scratch, served = np.random.default_rng(0), workspace(users, ROWS), np.ones(users, bool)
    for done in range(max(1, math.ceil(effort * _STARTS))):
        check_cancelled()
        starts = np.where((weights * served).any(axis=1, keepdims=True), weights * served, weights)
        starts /= np.maximum(starts.sum(axis=1, keepdims=True), np.finfo(float).tiny)
        moves = math.ceil(moves_a_start(users) * min(effort * _STARTS - done, 1))
        tenures = rng.integers(1, max(2, users // 4 + 1), moves, endpoint=True)
        search_samples(channel, weights, starts, tenures, best, values, *scratch, stop_flag())
        served = np.less(rng.random(users), rng.random())
    return best
