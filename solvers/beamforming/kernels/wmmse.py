"""The WMMSE iteration for beams, in the users' subspace and with no search for a multiplier.

The noise is written as the total power, so that the beams' scale is free (Zhao, Lu, Shi and Luo,
"Rethinking WMMSE", 2023). Every iterate then has the form v_k = √x_k·A⁻¹·h_kᴴ, in the terms of
`solvers.beamforming.kernels.uplink`. With user k's weight w, signal S = x_k·B_kk² and disturbance
D = Σ_{j≠k} x_j·|B_kj|² + Σ_j x_j·n_j, the textbook's three updates come to

    q_k ∝ w·S/((S + D)·D), with Σ q = 1,        x_k ∝ w²·S/D².
"""

import math

from numpy.typing import NDArray

from solvers.beamforming.kernels.uplink import (
    ERROR,
    FREE,
    OWN,
    POWER,
    WEIGHT,
    begin,
    leaks,
    receive,
)
from solvers.support.compiling import kernel
from solvers.support.lanes import WIDTH, load, maximum, spread_double, store, total, where

SCALE, INTERFERENCE, ROWS = range(FREE, FREE + 3)

_FADED = 1e-150
"""A beam this far below the others is off, well before it would become a slow denormal."""


@kernel
def _listen(matrices: NDArray, state: NDArray) -> float:
    """Fill in each user's INTERFERENCE, and return the noise: the beams' total power Σ x·n."""
    receive(matrices, state)
    power = spread_double(0)
    for at in range(0, state.shape[1], WIDTH):
        norm = load(state, (ERROR, at)) * load(state, (OWN, at)) - leaks(matrices, state[POWER], at)
        power += load(state, (SCALE, at)) * maximum(norm, 0)
        store(state, (INTERFERENCE, at), leaks(matrices, state[SCALE], at))
    return total(power) + _FADED


@kernel
def _sum_rate(state: NDArray, users: int, noise: float) -> float:
    rate = 0.0
    for user in range(users):
        signal = state[SCALE, user] * state[OWN, user] ** 2
        rate += state[WEIGHT, user] * math.log1p(signal / (state[INTERFERENCE, user] + noise))
    return rate


@kernel
def _update(state: NDArray, noise: float) -> None:
    """Replace q and x by the next iterate's."""
    powers = scales = spread_double(_FADED)
    for at in range(0, state.shape[1], WIDTH):
        own, disturbance = load(state, (OWN, at)), load(state, (INTERFERENCE, at)) + noise
        signal, weighted = (
            load(state, (SCALE, at)) * own * own,
            load(state, (WEIGHT, at)) / disturbance,
        )
        power, scale = weighted * signal / (signal + disturbance), weighted * signal * weighted
        store(state, (POWER, at), power)
        store(state, (SCALE, at), scale)
        powers, scales = powers + power, scales + scale
    per_power, per_scale = 1 / total(powers), 1 / total(scales)
    for at in range(0, state.shape[1], WIDTH):
        scale = load(state, (SCALE, at)) * per_scale
        store(state, (POWER, at), load(state, (POWER, at)) * per_power)
        store(state, (SCALE, at), where(scale > _FADED, scale, 0))


@kernel
def iterate_samples(
    channels: NDArray,
    weights: NDArray,
    powers: NDArray,
    scales: NDArray,
    iterations: int,
    tol: NDArray,
    matrices: NDArray,
    state: NDArray,
    stop: NDArray,
) -> None:
    """Run WMMSE on each sample's q (`powers`) and x (`scales`), shape (S, U), in place.

    Args:
        tol: The gain in nats, shape (S,), at which each sample stops; 0 never stops.
    """
    samples, users = powers.shape
    for sample in range(samples):
        begin(channels[sample], weights[sample], matrices, state)
        for user in range(users):
            state[POWER, user], state[SCALE, user] = powers[sample, user], scales[sample, user]
        rate = -math.inf
        for _ in range(iterations):
            if stop[0]:
                return
            noise = _listen(matrices, state)
            if tol[sample] > 0:
                before, rate = rate, _sum_rate(state, users, noise)
                if rate - before <= tol[sample]:
                    break
            _update(state, noise)
        for user in range(users):
            powers[sample, user], scales[sample, user] = state[POWER, user], state[SCALE, user]
