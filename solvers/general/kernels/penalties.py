"""The limits, by the penalty/barrier multiplier method of Ben-Tal and Zibulevsky (1997).

A level v with the bound b has the excess c = ±2(v − b)/(v + b), which is positive where the bound
is broken. With a multiplier λ for each bound, and a sharpness η, the ascent climbs

    merit = objective − Σ λ·ψ(η·c)/η,    ψ'(z) = (1 + z/2)² above zero and (1 − z/2)⁻² below,

and then sets λ ← λ·ψ'(η·c). At a fixed point λ are the KKT multipliers. Nothing here has a unit,
so powers 60 dB apart are treated alike.

Max-min is the largest TARGET t with R ≥ t·w. Those are the FAIR bounds, whose multipliers add up
to t. Each update moves t to the mean of R/w that they weight.
"""

from typing import Any

from solvers.arrays import FloatArray
from solvers.general.kernels.state import (
    CURVE,
    FAIR,
    LEVEL,
    LOWER,
    MARGIN,
    MARGINAL,
    PROMISE,
    PULL,
    RESIDUAL,
    SCALE,
    SHARPNESS,
    TARGET,
    TINY,
    UPPER,
    VALUE,
    VIOLATION,
    Plan,
)
from solvers.support.compiling import kernel
from solvers.support.lanes import load, maximum, minimum, spread_double, store, where

_MOST_CHANGE = 30.0
"""The largest factor by which one update changes a multiplier."""
_LARGEST_MULTIPLIER = 1e3
"""Of a minimum rate, over SCALE. Budgets' may grow further, so they win where not all can hold."""
_GROWTH, _GROWTH_IF_SOLVED, _SHARPEST = 1.25, 3.0, 1e4
"""The factors by which a phase raises η, and its most."""
_SOLVED = 0.03
"""A phase counts as solved once PROMISE·SCALE is this share of the RESIDUAL's square."""
_CAP_SHARE = 0.7
"""The share of a rate's marginal that its cap is first taken to hold back."""


@kernel
def _penalty(bounds: FloatArray, levels: FloatArray, lanes: FloatArray, side: int, q: int) -> Any:
    """Return c, ψ(η·c)/η and ψ'(η·c), and the second's two derivatives by the level."""
    sign = 1.0 if side == UPPER else -1.0
    factor = load(lanes, (TARGET, 0)) if side == FAIR else 1 - sign * load(lanes, (MARGIN, 0))
    level, bound = load(levels, (LEVEL, q, 0)), factor * bounds[side, q]
    sharpness, per_sum = load(lanes, (SHARPNESS, 0)), 1 / (level + bound + TINY)
    excess, pace = (2 * sign) * (level - bound) * per_sum, 4 * bound * per_sum * per_sum
    z = sharpness * excess
    root = where(z > 0, 1 + 0.5 * z, 1 / (1 - 0.5 * z))
    cost = where(z > 0, 1 + z * (0.5 + z * (1 / 12)), root) * excess
    slope = root * root
    bend = where(z > 0, root, slope * root) * sharpness * pace * pace
    return excess, cost, slope, sign * slope * pace, bend


@kernel
def _scale(bounds: FloatArray, levels: FloatArray) -> Any:
    """Return Σ |marginal·level|, the size of an objective of any sign; for max-min, mean R/w."""
    scale, shares, count = spread_double(TINY), spread_double(0), 0
    for q in range(levels.shape[1]):
        level = load(levels, (LEVEL, q, 0))
        part = load(levels, (MARGINAL, q, 0)) * level
        scale += maximum(part, 0 - part)
        if bounds[FAIR, q] > 0.0:
            shares += level * (1 / bounds[FAIR, q])
            count += 1
    return scale + shares * (1 / max(count, 1))


@kernel
def renew(
    bounds: FloatArray, levels: FloatArray, lanes: FloatArray, links: int, plan: Plan, first: bool
) -> None:
    """Begin a phase: set the multipliers, η, SCALE, TARGET and the RESIDUAL Σ λ·|c|."""
    scale = _scale(bounds, levels)
    least = scale * ((plan.floor if first else 1e-12) / links)
    residual, mass, target = spread_double(0), spread_double(TINY), spread_double(0)
    for side in range(LOWER, FAIR + 1):
        most = scale * _LARGEST_MULTIPLIER ** (4 if side == UPPER else 1)
        for q in range(levels.shape[1]):
            if bounds[side, q] > 0.0:
                multiplier, level = load(levels, (side, q, 0)), load(levels, (LEVEL, q, 0))
                if not first:
                    excess, _, change, _, _ = _penalty(bounds, levels, lanes, side, q)
                    change = minimum(maximum(change, 1 / _MOST_CHANGE), _MOST_CHANGE)
                    multiplier = minimum(multiplier * change, maximum(multiplier, most))
                    residual += multiplier * maximum(excess, 0 - excess)
                multiplier = maximum(multiplier, least)
                if first and side == UPPER and q < links:  # a cap holds back its rate's marginal
                    held = load(levels, (MARGINAL, q, 0)) * (_CAP_SHARE * bounds[side, q])
                    multiplier = maximum(multiplier, minimum(held, scale))
                store(levels, (side, q, 0), multiplier)
                if side == FAIR:
                    mass += multiplier
                    target += multiplier * level * (1 / bounds[side, q])
    target = target / mass
    for k in range(links):
        if bounds[FAIR, k] > 0.0:
            store(levels, (FAIR, k, 0), load(levels, (FAIR, k, 0)) * target / mass)
    # A sharper penalty quickens the multipliers and slows the steps, so it waits for the steps.
    solved = load(lanes, (PROMISE, 0)) * scale < _SOLVED * residual * residual
    growth = where(solved, spread_double(_GROWTH_IF_SOLVED), _GROWTH)
    sharpness = minimum(load(lanes, (SHARPNESS, 0)) * growth, _SHARPEST)
    store(lanes, (SHARPNESS, 0), spread_double(plan.sharpness) if first else sharpness)
    store(lanes, (TARGET, 0), target)
    store(lanes, (SCALE, 0), scale)
    store(lanes, (RESIDUAL, 0), residual)


@kernel
def penalise(bounds: FloatArray, levels: FloatArray, lanes: FloatArray, fair: bool) -> Any:
    """Return the TRIAL's merit, and set its PULL, its CURVE and its largest VIOLATION."""
    merit, violation = load(lanes, (TARGET if fair else VALUE, 0)), spread_double(-1)
    for q in range(levels.shape[1]):
        pull, curve = load(levels, (MARGINAL, q, 0)), spread_double(0)
        for side in range(LOWER, FAIR + 1):
            if bounds[side, q] > 0.0:
                multiplier = load(levels, (side, q, 0))
                excess, cost, _, slope, bend = _penalty(bounds, levels, lanes, side, q)
                merit = merit - multiplier * cost
                pull = pull - multiplier * slope
                curve += multiplier * bend
                if side != FAIR:
                    violation = maximum(violation, excess)
        store(levels, (PULL, q, 0), pull)
        store(levels, (CURVE, q, 0), curve)
    store(lanes, (VIOLATION, 0), violation - load(lanes, (MARGIN, 0)))
    return merit
