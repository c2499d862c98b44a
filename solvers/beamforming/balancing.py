"""The uplink powers that give every user a target rate: max-min and least power, exactly.

Both problems are one system of equations (Schubert and Boche, 2004). User k's target is the rate
t·w_k, which takes the SINR γ_k(t), and the level t is as high as the budget allows:

    ln SINR_k(q) = ln γ_k(t) for each k,        Σ q = 1, unless t is at its ceiling.

It has one solution, which Newton's method on ln q and ln t finds in about six steps. The MMSE
receivers are optimal, so they can be held still for the derivative. Rates are in nats, and a user
with no channel is left out.
"""

import numpy as np

from solvers.arrays import TINY, FloatArray
from solvers.beamforming.duality import LOADING, ComplexArray, Uplink, squared_norms
from solvers.support.parallel import check_cancelled

_MOST_STEPS = 100
_LONGEST_STEP = 4.0
_SETTLED = 1e-5
"""A step this short leaves an error of about its square."""


def _elasticity(rates: FloatArray) -> FloatArray:
    """Return d ln SINR / d ln rate, and zero where the rate is."""
    return np.divide(-rates, np.expm1(-rates), out=np.zeros_like(rates), where=rates > 0)


def _newton_step(
    uplink: Uplink, rates: FloatArray, headroom: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the steps in ln q (S, U) and in ln t (S,), the latter at most `headroom`."""
    powers, on = uplink.powers, rates > 0
    missing = np.log(np.divide(np.expm1(rates), uplink.sinr, out=np.ones_like(rates), where=on))
    shares = uplink.cross * powers[:, np.newaxis] * (on / uplink.disturbance)[..., np.newaxis]
    jacobian = LOADING * np.eye(powers.shape[1]) - shares
    steps = np.linalg.solve(jacobian, np.stack([missing, _elasticity(rates)], axis=-1))
    at_level, per_level, spent = steps[..., 0], steps[..., 1], powers.sum(axis=1)
    spare = -spent * np.log(spent) - np.vecdot(powers, at_level)
    rise = np.minimum(spare / np.vecdot(powers, per_level), headroom)
    return at_level + per_level * rise[:, np.newaxis], rise


def balanced_powers(
    channel: ComplexArray, weights: FloatArray, ceiling: float, start: FloatArray | None = None
) -> tuple[FloatArray, FloatArray]:
    """Return the uplink powers (S, U) for the rates t·w, and the highest t (S,) up to `ceiling`.

    Args:
        start: Uplink powers that give about the rates w.
    """
    snr = squared_norms(channel)
    weights = weights * (snr > TINY) * (weights > TINY)
    alone = np.divide(np.log1p(snr), weights, out=np.full_like(snr, np.inf), where=weights > 0)
    highest = np.minimum(np.where(weights.any(axis=1), alone.min(axis=1), 1.0), ceiling)
    level = highest.copy() if start is None else np.minimum(highest, 1.0)
    powers = np.expm1(level[:, np.newaxis] * weights) / np.maximum(snr, TINY)
    if start is not None:
        powers = np.where((start > 0) & (powers > 0), start, powers)
    left = np.flatnonzero(weights.any(axis=1))
    for _ in range(_MOST_STEPS):
        powers /= np.maximum(powers.sum(axis=1, keepdims=True), 1.0)
        if not len(left):
            break
        check_cancelled()
        uplink, rates = Uplink.at(channel[left], powers[left]), (level * weights.T).T[left]
        step, rise = _newton_step(uplink, rates, np.log(highest / level)[left])
        length = np.maximum(np.abs(step).max(axis=1), np.abs(rise))
        stride = _LONGEST_STEP / np.maximum(length, _LONGEST_STEP)
        powers[left] *= np.exp(stride[:, np.newaxis] * step)
        level[left] *= np.exp(stride * rise)
        left = left[length > _SETTLED]
    return powers, level


def floored_powers(
    channel: ComplexArray,
    weights: FloatArray,
    floors: FloatArray,
    ceiling: float,
    start: FloatArray | None = None,
) -> FloatArray:
    """Return the uplink powers for the rates max(t·w, floor), with the highest t up to `ceiling`.

    The floors must be within reach. The share s of those rates that the budget allows falls as t
    rises, and Newton's method, kept within a bracket, finds the t at which s = 1.
    """
    powers, level = balanced_powers(channel, weights, ceiling, start)
    short = left = np.flatnonzero((level[:, np.newaxis] * weights < floors).any(axis=1))
    if not len(short):
        return powers
    kinks = np.divide(floors, weights, out=np.full_like(floors, np.inf), where=weights > 0)
    low, high = np.minimum(kinks.min(axis=1), level), level.copy()
    rates = np.maximum(level[:, np.newaxis] * weights, floors)
    for _ in range(_MOST_STEPS):
        powers[left], share = balanced_powers(channel[left], rates[left], np.inf, powers[left])
        low[left] = np.where(share > 1, level[left], low[left])
        high[left] = np.where(share > 1, high[left], level[left])
        unsettled = (np.abs(share - 1) > 10 * _SETTLED**2) & (low < (1 - 1e-12) * high)[left]
        if not len(left := left[unsettled]):
            break
        cost = Uplink.at(channel[left], powers[left]).costs() * _elasticity(rates[left])
        rising = np.vecdot(cost, kinks[left] <= level[left, np.newaxis]) / cost.sum(axis=1)
        rise = np.log(share[unsettled]) / np.maximum(rising, TINY)
        trial = level[left] * np.exp(np.clip(rise, -_LONGEST_STEP, _LONGEST_STEP))
        inside = (low[left] < trial) & (trial < high[left])
        level[left] = np.where(inside, trial, np.sqrt(low * high)[left])
        rates = np.maximum(level[:, np.newaxis] * weights, floors)
    powers[short] = balanced_powers(channel[short], rates[short], 1.0, powers[short])[0]
    return powers
