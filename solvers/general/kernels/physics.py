"""From powers to levels, and from the merit's derivatives by the levels back to the powers."""

import math

import numpy as np

from solvers.arrays import FloatArray
from solvers.general.kernels.state import (
    BEND,
    CAUSED,
    CAUSED_SQUARED,
    COST,
    CURVE,
    DIRECTION,
    DISTURBANCE,
    HEARD,
    LEVEL,
    LOWER,
    PRICE,
    PULL,
    TINY,
    TRIAL,
    TRIAL_INVERSE,
    TRIAL_SLOPE,
    TRIAL_UNIT,
    UPPER,
    Network,
)
from solvers.support.compiling import kernel
from solvers.support.lanes import ROOMY, load, log1p, maximum, minimum, spread_double, store, where
from solvers.support.price_kernel import interference_price

_BITS = 1.0 / math.log(2.0)
_FAINT = 0.1
"""The SINR below which a power moves linearly and can reach zero. Lower rates lower it in step."""


@kernel
def _multiply(matrices: FloatArray, powers: FloatArray, source: int, target: int) -> None:
    """Set row `target` to each channel's matrix times row `source`, a few entries at a time."""
    size, links = matrices.shape
    for first in range(0, size, links):
        last = first + links - 1
        for a in range(first, last + 1, 4 if ROOMY else 2):
            b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
            sum_a = sum_b = sum_c = sum_d = spread_double(0)
            for j in range(links):
                x = load(powers, (source, first + j, 0))
                sum_a += x * matrices[a, j]
                sum_b += x * matrices[b, j]
                if ROOMY:
                    sum_c += x * matrices[c, j]
                    sum_d += x * matrices[d, j]
            store(powers, (target, a, 0), sum_a)
            store(powers, (target, b, 0), sum_b)
            if ROOMY:
                store(powers, (target, c, 0), sum_c)
                store(powers, (target, d, 0), sum_d)


@kernel
def measure(network: Network, powers: FloatArray, levels: FloatArray) -> None:
    """Set the TRIAL's disturbances D = 1 + F·x and its levels, with R = Σ log2(1 + d·x/D)."""
    size, links = network.cross.shape[1:]
    _multiply(network.cross[HEARD], powers, np.int64(TRIAL), np.int64(DISTURBANCE))
    for q in range(2 * links, levels.shape[1]):
        store(levels, (LEVEL, q, 0), spread_double(0))
    for k in range(links):
        rate = spent = spread_double(0)
        for i in range(k, size, links):
            x, disturbance = load(powers, (TRIAL, i, 0)), load(powers, (DISTURBANCE, i, 0)) + 1
            store(powers, (DISTURBANCE, i, 0), disturbance)
            rate += log1p(x * network.direct[i] / disturbance)
            spent += x
            if network.load[i] > 0.0:
                shared = (LEVEL, 2 * links + network.group[i], 0)
                store(levels, shared, load(levels, shared) + x * network.load[i])
        store(levels, (LEVEL, k, 0), rate * _BITS)
        store(levels, (LEVEL, links + k, 0), spent)


@kernel
def differentiate(network: Network, powers: FloatArray, levels: FloatArray, bent: bool) -> None:
    """Set the merit's slope by each power of the TRIAL, and the power's unit and preconditioner.

    With μ the PULL on a rate, π the interference price and ν the PULL on power and on its budgets:

        slope_k = earning − cost = μ_k·d_k/(D_k + d_k·x_k) − (Σ_j F_jk·μ_j·π_j − ν_k).

    A step changes ln(x + x₀), where x₀ is the power for a `_FAINT` SINR, so its UNIT is x + x₀. In
    that variable the curvature is about unit·(|earning| + |cost|)/2, to which the penalties add
    unit²·Σ CURVE·(∂level/∂x)². INVERSE is one over that, and zero for a power held at a bound.

    Args:
        bent: Whether any rate has a penalty.
    """
    size, links = network.cross.shape[1:]
    mean_rate = spread_double(0)
    for k in range(links):
        pull, curve = load(levels, (PULL, k, 0)), load(levels, (CURVE, k, 0))
        mean_rate += load(levels, (LEVEL, k, 0)) * (1.0 / links)
        for i in range(k, size, links):
            signal = load(powers, (TRIAL, i, 0)) * network.direct[i]
            price = interference_price(_BITS, signal, load(powers, (DISTURBANCE, i, 0)))
            store(powers, (PRICE, i, 0), pull * price)
            store(powers, (DIRECTION, i, 0), curve * price * price)
    _multiply(network.cross[CAUSED], powers, np.int64(PRICE), np.int64(COST))
    if bent:
        _multiply(network.cross[CAUSED_SQUARED], powers, np.int64(DIRECTION), np.int64(BEND))
    for k in range(links):
        faint = _FAINT * minimum(load(levels, (LEVEL, k, 0)) + _FAINT * mean_rate + 1e-12, 1)
        for i in range(k, size, links):
            x, disturbance = load(powers, (TRIAL, i, 0)), load(powers, (DISTURBANCE, i, 0))
            direct, share, ceiling = network.direct[i], network.load[i], network.ceiling[i]
            own = (_BITS * direct) / (disturbance + x * direct)
            earning = own * load(levels, (PULL, k, 0))
            cost = load(powers, (COST, i, 0)) - load(levels, (PULL, links + k, 0))
            bend = load(powers, (BEND, i, 0)) + load(levels, (CURVE, links + k, 0))
            bend += own * own * load(levels, (CURVE, k, 0))
            if share > 0.0:
                shared = 2 * links + network.group[i]
                cost = cost - share * load(levels, (PULL, shared, 0))
                bend += share * share * load(levels, (CURVE, shared, 0))
            slope = earning - cost
            unit = x + faint * minimum(disturbance * (1.0 / (direct + TINY)), ceiling) + TINY
            stake = maximum(earning, 0 - earning) + maximum(cost, 0 - cost)
            inverse = 1 / (unit * (0.5 * stake + unit * bend) + TINY)
            room = where(slope > 0, ceiling - x, x)
            store(powers, (TRIAL_SLOPE, i, 0), slope)
            store(powers, (TRIAL_UNIT, i, 0), unit)
            store(powers, (TRIAL_INVERSE, i, 0), where(room > 0, inverse, 0))


@kernel
def clip_to_rates(network: Network, powers: FloatArray) -> None:
    """On one channel, give each power of a measured TRIAL the nearest SINR that its rate may have.

    That is a step of Foschini and Miljanic's iteration, which brings a start near its limits.
    """
    for k in range(len(network.direct)):
        per_sinr = load(powers, (DISTURBANCE, k, 0)) * (1.0 / (network.direct[k] + TINY))
        least, most = network.bounds[LOWER, k], network.bounds[UPPER, k]
        x = maximum(per_sinr * (2.0**least - 1.0), load(powers, (TRIAL, k, 0)))
        if most > 0.0:
            x = minimum(per_sinr * (2.0**most - 1.0), x)
        store(powers, (TRIAL, k, 0), minimum(x, network.ceiling[k]))
