"""Preconditioned L-BFGS within bounds (Nocedal and Wright, Algorithm 7.4), in each lane.

A step s takes a power's UNIT u to u·(2 + s)/(2 − s), which is nearly u·eˢ. Every lane makes one
trial a turn. A lane whose trial is no better stays where it is, and tries a shorter step next.
"""

from typing import Any

from solvers.arrays import FloatArray
from solvers.general.kernels.state import (
    ALPHAS,
    CHANGES,
    DIRECTION,
    GAMMA,
    INVERSE,
    LENGTH,
    MEMORY,
    MERIT,
    POINT,
    PROMISE,
    RHOS,
    SLOPE,
    STEPS,
    TINY,
    TRIAL,
    TRIAL_SLOPE,
    UNIT,
)
from solvers.support.compiling import kernel
from solvers.support.lanes import load, maximum, minimum, spread_double, store, where

_LONGEST = 1.6
"""The longest step: a factor of 9."""
_BACKTRACK, _TRUSTED_LOSS = 0.3, 0.1
_FORGET_BELOW = 0.05
"""A lane whose steps have shrunk to this forgets its memory, and follows the slope."""
_LEAST_GAMMA, _MOST_GAMMA = 0.05, 3.0


@kernel
def forget(lanes: FloatArray) -> None:
    store(lanes, (GAMMA, 0), spread_double(1))
    for slot in range(MEMORY):
        store(lanes, (RHOS + slot, 0), spread_double(0))


@kernel
def remember(powers: FloatArray, lanes: FloatArray, merit: Any, slot: int) -> None:
    """Store the step s to the TRIAL, the gradient's fall y, ρ = 1/sᵀy and γ = sᵀy/yᵀHy.

    A TRIAL whose `merit` is much worse has run into a penalty's wall, and teaches nothing.
    """
    along = weighted = spread_double(0)
    for i in range(powers.shape[1]):
        unit = load(powers, (UNIT, i, 0))
        move = load(powers, (TRIAL, i, 0)) - load(powers, (POINT, i, 0))
        step = move / (unit + 0.5 * move)
        after = load(powers, (TRIAL_SLOPE, i, 0)) * (unit + move)
        change = where(step * step > 0, load(powers, (SLOPE, i, 0)) * unit - after, 0)
        store(powers, (STEPS + slot, i, 0), step)
        store(powers, (CHANGES + slot, i, 0), change)
        along += step * change
        weighted += change * change * load(powers, (INVERSE, i, 0))
    trusted = load(lanes, (MERIT, 0)) - merit < _TRUSTED_LOSS * load(lanes, (PROMISE, 0))
    rho, before = where(along > 1e-3 * weighted + TINY, 1 / along, 0), load(lanes, (GAMMA, 0))
    gamma = where(along > TINY, along / (weighted + TINY), 2 * before)
    gamma = minimum(maximum(gamma, _LEAST_GAMMA), _MOST_GAMMA)
    store(lanes, (RHOS + slot, 0), where(trusted, rho, 0))
    store(lanes, (GAMMA, 0), where(trusted, gamma, before))


@kernel
def accept(powers: FloatArray, lanes: FloatArray, merit: Any, fresh: bool) -> None:
    """Move to the TRIAL in the lanes where its merit is higher, or in all if it is `fresh`."""
    before = load(lanes, (MERIT, 0))
    better = (spread_double(1) if fresh else merit - before) > 0
    for row in range(POINT, INVERSE + 1, 2):
        for i in range(powers.shape[1]):
            kept = where(better, load(powers, (row + 1, i, 0)), load(powers, (row, i, 0)))
            store(powers, (row, i, 0), kept)
    store(lanes, (MERIT, 0), where(better, merit, before))
    length = spread_double(1) if fresh else load(lanes, (LENGTH, 0))
    length = where(better, minimum(2 * length, 1), length * _BACKTRACK)
    store(lanes, (LENGTH, 0), length)
    for row in range(RHOS, RHOS + MEMORY):
        store(lanes, (row, 0), where(length > _FORGET_BELOW, load(lanes, (row, 0)), 0))


@kernel
def _dot(powers: FloatArray, row: int) -> Any:
    product = spread_double(0)
    for i in range(powers.shape[1]):
        product += load(powers, (row, i, 0)) * load(powers, (DIRECTION, i, 0))
    return product


@kernel
def _add(powers: FloatArray, row: int, factor: Any) -> None:
    for i in range(powers.shape[1]):
        direction = load(powers, (DIRECTION, i, 0)) + factor * load(powers, (row, i, 0))
        store(powers, (DIRECTION, i, 0), direction)


@kernel
def propose(ceiling: FloatArray, powers: FloatArray, lanes: FloatArray, newest: int) -> None:
    """Set the next TRIAL by the two-loop recursion, and the PROMISE gᵀHg of a plain step."""
    size, promise = powers.shape[1], spread_double(0)
    for i in range(size):
        slope = load(powers, (SLOPE, i, 0)) * load(powers, (UNIT, i, 0))
        inverse = load(powers, (INVERSE, i, 0))
        promise += slope * slope * inverse
        store(powers, (DIRECTION, i, 0), where(inverse > 0, slope, 0))
    store(lanes, (PROMISE, 0), promise)
    for back in range(MEMORY):
        slot = (newest + MEMORY - back) % MEMORY
        alpha = _dot(powers, STEPS + slot) * load(lanes, (RHOS + slot, 0))
        store(lanes, (ALPHAS + slot, 0), alpha)
        _add(powers, CHANGES + slot, 0 - alpha)
    gamma, length = load(lanes, (GAMMA, 0)), load(lanes, (LENGTH, 0))
    for i in range(size):
        scaled = load(powers, (DIRECTION, i, 0)) * load(powers, (INVERSE, i, 0)) * gamma
        store(powers, (DIRECTION, i, 0), scaled)
    for ahead in range(1, MEMORY + 1):
        slot = (newest + ahead) % MEMORY
        beta = _dot(powers, CHANGES + slot) * load(lanes, (RHOS + slot, 0))
        _add(powers, STEPS + slot, load(lanes, (ALPHAS + slot, 0)) - beta)
    for i in range(size):
        step = minimum(maximum(load(powers, (DIRECTION, i, 0)), -_LONGEST), _LONGEST) * length
        step = where(load(powers, (INVERSE, i, 0)) > 0, step, 0)
        trial = load(powers, (POINT, i, 0)) + load(powers, (UNIT, i, 0)) * step / (1 - 0.5 * step)
        store(powers, (TRIAL, i, 0), minimum(maximum(trial, 0), ceiling[i]))
