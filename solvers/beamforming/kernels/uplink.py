"""What the MMSE receivers of the dual uplink see, from the users' Gram matrix G = H·Hᴴ.

With uplink powers q and A = I + Σ q_k·h_kᴴ·h_k, user k's receiver, and its beam, is A⁻¹·h_kᴴ.
Everything else follows from the U by U matrix B = H·A⁻¹·Hᴴ:

    B_kj                                      what user k receives of beam j
    e_k = 1 − q_k·B_kk                        the mean square error; the uplink rate is −ln e_k
    n_k = e_k·B_kk − Σ_{j≠k} q_j·|B_jk|²      the squared norm of beam k

B starts as G, and each user with power takes one rank-one update (Sherman and Morrison). That
costs as much as an inversion, and less for each user that is off. It is done in float64, because
the rounding error grows with the SNR. A lane is a user.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from solvers.support.compiling import compiler, kernel
from solvers.support.lanes import WIDTH, aligned_zeros, load, maximum, padded, spread_double, store

GRAM_REAL, GRAM_IMAG, REAL, IMAG, LEAK, OTHERS = range(6)
"""The planes of `matrices`: G, B, |B|² off the diagonal, and 1 − I."""
WEIGHT, POWER, ERROR, OWN, PIVOT_REAL, PIVOT_IMAG, FREE = range(7)
"""The rows of `state`: w, q, e, B_kk and scratch. From FREE on, they are the caller's."""

_UNHEARD = 1e-18
_inlined = compiler(_nrt=False, forceinline=True)
"""With four users, the calls alone would take a sixth of the time."""


def workspace(users: int, rows: int) -> tuple[NDArray, NDArray]:
    """Return `matrices` (6, U, padded U) and a `state` with `rows` rows, for one sample."""
    matrices = aligned_zeros(OTHERS + 1, users, padded(users), dtype=np.float64)
    matrices[OTHERS, :, :users] = 1 - np.eye(users)
    return matrices, aligned_zeros(rows, padded(users), dtype=np.float64)


@kernel
def begin(channel: NDArray, weights: NDArray, matrices: NDArray, state: NDArray) -> None:
    """Take up one sample: fill in G from its channel (U, M), and its weights."""
    users, antennas = channel.shape
    for row in range(users):
        state[WEIGHT, row] = weights[row]
        for column in range(row + 1):
            product = 0j
            for antenna in range(antennas):
                product += channel[row, antenna] * channel[column, antenna].conjugate()
            matrices[GRAM_REAL, row, column] = matrices[GRAM_REAL, column, row] = product.real
            matrices[GRAM_IMAG, row, column] = product.imag
            matrices[GRAM_IMAG, column, row] = -product.imag


@_inlined
def _switch_on(matrices: NDArray, state: NDArray, user: int) -> None:
    """Update B for `user` going from silence to its power: B −= q·b·bᴴ/(1 + q·B_kk)."""
    users, width = matrices.shape[1:]
    error = 1 / (1 + state[POWER, user] * matrices[REAL, user, user])
    scale = state[POWER, user] * error
    for at in range(0, width, WIDTH):
        store(state, (PIVOT_REAL, at), load(matrices, (REAL, user, at)))
        store(state, (PIVOT_IMAG, at), load(matrices, (IMAG, user, at)))
    for at in range(0, width, WIDTH):
        real, imag = load(state, (PIVOT_REAL, at)), load(state, (PIVOT_IMAG, at))
        x, y = real * scale, imag * scale
        for row in range(users):
            a, b = state[PIVOT_REAL, row], state[PIVOT_IMAG, row]
            store(matrices, (REAL, row, at), load(matrices, (REAL, row, at)) - x * a - y * b)
            store(matrices, (IMAG, row, at), load(matrices, (IMAG, row, at)) - y * a + x * b)
        store(matrices, (REAL, user, at), real * error)  # the same, with nothing to cancel
        store(matrices, (IMAG, user, at), imag * error)


@_inlined
def receive(matrices: NDArray, state: NDArray) -> None:
    """Fill in B, LEAK, OWN and ERROR for the powers in POWER."""
    users, width = matrices.shape[1:]
    for row in range(users):
        for at in range(0, width, WIDTH):
            store(matrices, (REAL, row, at), load(matrices, (GRAM_REAL, row, at)))
            store(matrices, (IMAG, row, at), load(matrices, (GRAM_IMAG, row, at)))
    for user in range(users):
        if state[POWER, user] * matrices[GRAM_REAL, user, user] > _UNHEARD:
            _switch_on(matrices, state, user)
    for at in range(0, width, WIDTH):
        own = spread_double(0)
        for row in range(users):
            real, imag = load(matrices, (REAL, row, at)), load(matrices, (IMAG, row, at))
            others = load(matrices, (OTHERS, row, at))
            store(matrices, (LEAK, row, at), (real * real + imag * imag) * others)
            own += real - real * others
        store(state, (OWN, at), maximum(own, 0))
        store(state, (ERROR, at), 1 - load(state, (POWER, at)) * own)


@_inlined
def leaks(matrices: NDArray, factors: NDArray, at: int) -> Any:
    """Return Σ_{j≠k} |B_kj|²·factors_j for the users k from `at` on."""
    summed = spread_double(0)
    for row in range(matrices.shape[1]):
        summed += load(matrices, (LEAK, row, at)) * factors[row]
    return summed
