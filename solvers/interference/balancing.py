"""The least powers that give every link a target rate, with the targets as high as they can be.

With γ_k = 2^R_k − 1, the least powers for the rates R solve the linear system

    d_k·x_k = γ_k·(1 + Σ_j F_kj·x_j)        (Foschini and Miljanic, 1993),

where d holds the direct SNRs and F the cross and self SNRs. They grow with every target. So for
targets R = max(t·w, floor) there is one largest level t within the budgets; with equal weights
its γ is one over a Perron root (Tan, Chiang and Srikant, 2011).

Newton's method finds x and t together, in their logarithms. There each link's condition is
convex, so every linearisation is a relaxation, and t falls monotonically to the optimum.
"""

import math

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import TINY, FloatArray
from solvers.interference.kernels.elimination import DIAGONAL, eliminate
from solvers.problems.interference import InterferenceForm
from solvers.support.lanes import aligned_zeros, padded
from solvers.support.parallel import check_cancelled

_NATS = math.log(2.0)
_WARM_STEPS = 4
_MANY_LINKS = 250
"""Past this, LAPACK's blocked elimination is the quicker."""
_MOST_STEPS = 100
_ROUNDING = 1e-9
"""Room in every budget, so that one which is spent exactly does not hold back the others."""
_SETTLED = 1e-7
"""The relative error at which to stop; that of a Newton step is below its square."""


def _times(matrix: NDArray, vector: NDArray) -> FloatArray:
    return (matrix @ vector[..., np.newaxis])[..., 0]


def _respond(cross: NDArray, x: NDArray, per_heard: NDArray, *sides: NDArray) -> NDArray:
    """Solve (I − P)·Δ = side for each side, with P_kj = per_heard_k·F_kj·x_j.

    Δ is a change relative to x, so that powers of any size come out with the same accuracy.
    """
    links, found = x.shape[1], np.stack(sides, axis=-1)
    if links > _MANY_LINKS:
        shares = per_heard[..., np.newaxis] * cross * x[:, np.newaxis]
        found = np.linalg.solve(DIAGONAL * np.eye(links) - shares, found)
    else:
        rows = aligned_zeros(links, padded(links + len(sides)), dtype=float)
        eliminate(*map(np.ascontiguousarray, (cross, x, per_heard)), found, rows)
    return np.moveaxis(found, -1, 0)


def _shared(form: InterferenceForm) -> FloatArray:
    """Return the rows of the shared budgets, shape (S, K or 0, K)."""
    return form.snr[:, :0] if form.portion is None else form.shared


def balance(
    form: InterferenceForm, weights: FloatArray, floor: FloatArray, most: FloatArray | float
) -> FloatArray:
    """Return the least fractions (S, K) with rates of max(t·weights, floor), at the largest t.

    Args:
        weights: Shape (S, K), like `floor`. Both are zero for a link that can get no rate.
        floor: Rates that the budgets allow.
        most: The highest level t that is wanted, a number or (S, 1).
    """
    cross, on = form.cross, (weights > 0.0) | (floor > 0.0)
    shared, direct = _shared(form), np.where(on, form.direct, 1.0)

    def lowest(rates: FloatArray) -> FloatArray:
        ratios = np.divide(rates, weights, np.full(on.shape, 1 / TINY), where=weights > 0.0)
        return ratios.min(axis=1, keepdims=True)

    high = np.minimum(lowest(form.capacity(direct)), most)
    low, x = np.minimum(lowest(floor), high), 1.0 * on
    rates = form.capacity(direct * x / (1.0 + _times(cross, x))).sum(axis=1, keepdims=True)
    level = np.clip(rates / (weights.sum(axis=1, keepdims=True) + TINY), low, high)
    alone = np.expm1(_NATS * np.maximum(level * weights, floor)) / direct
    for _ in range(_WARM_STEPS):  # damped power iterations, at full power's mean level
        x = np.minimum(np.sqrt(x * alone * (1.0 + _times(cross, x))), 1.0)
    found, rows = np.zeros(on.shape), np.arange(len(on))
    for _ in range(_MOST_STEPS):
        check_cancelled()
        nats = np.where(on, _NATS * np.maximum(level * weights, floor), 1.0)
        sinr, heard, sent = np.expm1(nats), 1.0 + _times(cross, x), np.where(on, x, 1.0)
        rising = on & (level * weights >= floor * (1.0 - 1e-12))
        # Δln x = fixed + per_level·Δln t meets the linearised targets.
        shortfall, steepness = np.log(sinr * heard / (direct * sent)), nats * (1.0 + 1.0 / sinr)
        fixed, per_level = _respond(cross, x, on / heard, on * shortfall, rising * steepness)
        load = _times(shared, x) + TINY
        room = np.hstack([-np.log(sent) - fixed, -np.log(load) - _times(shared, x * fixed) / load])
        pace = np.hstack([per_level, _times(shared, x * per_level) / load])
        step = ((room + _ROUNDING) / np.maximum(pace, TINY)).min(axis=1, keepdims=True)
        before, level = level, np.clip(level * np.exp(step.clip(-100, 100)), low, high)
        step = np.log(level / before)
        move = fixed + per_level * step
        wanted = np.expm1(_NATS * np.maximum(level * weights, floor))
        found[rows] = x = np.clip(x * np.exp(np.minimum(move, 200.0)), wanted / direct, 1.0)
        # A target that has left or reached its floor was not linearised to the second order.
        unforeseen = np.log(np.where(on, wanted / sinr, 1.0)) - rising * steepness * step
        going = (move * move + np.abs(unforeseen)).max(axis=1) > _SETTLED
        if not going.any():
            break
        if not going.all():
            kept = rows, x, level, low, high, on, weights, floor, direct, cross, shared
            rows, x, level, low, high, on, weights, floor, direct, cross, shared = (
                array[going] for array in kept
            )
    return form.project(found)


def lift(
    form: InterferenceForm, fraction: FloatArray, least: FloatArray, floor: FloatArray
) -> FloatArray:
    """Return fractions near `fraction` whose rates are at least `floor`, within the budgets.

    With Γ = γ/d for the floor, those are exactly least + (I − Γ·F)⁻¹·s for a surplus s ≥ 0. Each
    link keeps the surplus that it has, and all surpluses are then scaled to fit the budgets.

    Args:
        least: The least fractions for `floor`, which must be within the budgets.
    """
    alone = np.expm1(_NATS * floor) / (form.direct + TINY)
    surplus = np.maximum(fraction - alone * (1.0 + _times(form.cross, fraction)), 0.0)
    size, shared = fraction + least + TINY, _shared(form)
    extra = size * np.maximum(_respond(form.cross, size, alone / size, surplus / size)[0], 0.0)
    room = np.maximum(1.0 - np.hstack([least, _times(shared, least)]), 0.0)
    fits = (room + _ROUNDING) / (np.hstack([extra, _times(shared, extra)]) + TINY)
    return form.project(least + extra * fits.min(axis=1, keepdims=True, initial=1.0))
