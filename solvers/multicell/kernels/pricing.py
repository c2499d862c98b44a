"""Interference pricing: stations water-fill in turn against the rate that they cost other cells.

The optimality (KKT) conditions of the problem in `cells` give

    p[u, n] = clip(w[u]/(λ[b] + price[b, n]) − floor[u, n], 0, cap[u]·floor[u, n]),

with the multiplier λ[b] at which station b spends its budget, or none if it has power to spare.
A cell announces new prices after its own turn, as in Huang, Berry and Honig (2006).
"""

import numpy as np

from solvers.multicell.kernels.cells import (
    CAP,
    CLIMBED,
    FLOOR,
    HELD,
    HUGE,
    LAST_PRICE,
    NOW,
    PRICE,
    SPARE,
    WEIGHT,
    Cells,
    announce,
    copy,
    hear,
    inlined,
    measure,
    send,
)
from solvers.multicell.kernels.scheduling import appraise, choose, soften
from solvers.support.compiling import kernel
from solvers.support.lanes import (
    WIDTH,
    largest,
    load,
    maximum,
    minimum,
    spread,
    store,
    total,
    where,
)

BALANCE, KEEP_USERS, KEEP_MULTIPLIER = np.arange(-3, 0)
"""The ways to respond. A way from 0 up is the sharpness of `soften`."""
_SHARPNESS = (1, 1, 2, 2, 2, 2, 2, 3, 3, 4)
_EXTRAPOLATION = 0.8
_LEAST_MULTIPLIER = 1e-4
"""Relative to what a station's last unit of power would earn on its best subcarrier alone."""
_BALANCED = 3e-4
"""How nearly a budget is met before the powers are scaled to it."""
_HEADROOM = 1.001
"""A capped user aims this far above its cap, so that small changes leave it there."""


@kernel
def _open_turn(cells: Cells, b: int, trend: float) -> float:
    """Set the prices that `b` faces, and return max w/(floor + 1): the scale of its multiplier.

    A `trend` above 0 carries on that part of the prices' last change; one below 0 smooths them.
    """
    users, stations, scale = cells.users, cells.stations, spread(1 / HUGE)
    for at in range(0, users.shape[2], WIDTH):
        price = spread(0)
        for cell in range(len(cells.prices)):
            price += load(cells.prices, (b, cell, at))
        last = load(stations, (LAST_PRICE, b, at))
        faced = maximum(price + (price - last) * trend, minimum(price, last) * 0.3)
        store(stations, (PRICE, b, at), faced)
        store(stations, (LAST_PRICE, b, at), price if trend > 0 else faced)
        for u in range(cells.first[b], cells.first[b + 1]):
            store(users, (NOW + 1, u, at), spread(users[WEIGHT, u, 0]))
            scale = maximum(users[WEIGHT, u, 0] / (load(users, (FLOOR, u, at)) + 1), scale)
    return largest(scale)


@kernel
def _fill(cells: Cells, b: int, multiplier: float) -> tuple[float, float, float]:
    """Set p. Return Σ p, and Σ level and −λ·∂/∂λ Σ level where p is strictly within its bounds."""
    users = cells.users
    spent, water, slope = spread(0), spread(0), spread(0)
    for at in range(0, users.shape[2], WIDTH):
        inverse = 1 / (load(cells.stations, (PRICE, b, at)) + multiplier)
        for u in range(cells.first[b], cells.first[b + 1]):
            floor, level = load(users, (FLOOR, u, at)), load(users, (NOW + 1, u, at)) * inverse
            most = floor * users[CAP, u, 0] * _HEADROOM
            power = minimum(maximum(level - floor, 0), most)
            level = where(power > 0, where(power < most, level, 0), 0)
            spent += power
            water += level
            slope += level * (inverse * multiplier)
            store(users, (NOW, u, at), power)
    return total(spent), total(water), total(slope)


@kernel
def _balance(cells: Cells, b: int, multiplier: float, scale: float) -> float:
    """Fill at the λ that spends the budget, and return the factor that is left to meet it exactly.

    Newton's method on the reciprocal of the water, which is linear in λ if there are no prices,
    falls back on bisection. At very low SNR float32 cannot resolve p: then it ends overspent.
    """
    least = _LEAST_MULTIPLIER * scale
    low, high = 0.0, 2 * scale * (cells.first[b + 1] - cells.first[b]) * cells.subcarriers
    multiplier = min(multiplier, high)
    while True:
        spent, water, slope = _fill(cells, b, multiplier)
        cells.stations[NOW, b, 0] = multiplier
        if abs(spent - 1) < _BALANCED or multiplier == low:
            return 1 / spent
        if spent > 1:
            low = multiplier
        elif multiplier > least:
            high = multiplier
        else:
            return 1.0
        step = (spent - 1) * water / ((water + 1 - spent) * slope) if slope > 0 else -1.0
        guess = max(multiplier * (1 + step), least)
        if high < low * (1 + 1e-6):
            multiplier = low
        elif low * (1 + 1e-7) < guess < high * (1 - 1e-7):
            multiplier = guess
        else:
            multiplier = np.sqrt(max(low, 0.25 * least) * high)


@kernel
def respond(cells: Cells, b: int, way: int, trend: float) -> None:
    """Let station `b` choose its users and powers at today's prices, and announce its own."""
    users, stations = cells.users, cells.stations
    first, last = cells.first[b], cells.first[b + 1]
    if first == last or cells.stop[0]:
        return
    hear(cells, first, last)
    scale = np.float64(_open_turn(cells, b, trend))
    multiplier = max(stations[NOW, b, 0], _LEAST_MULTIPLIER * scale)
    if cells.exclusive and last > first + 1:
        appraise(cells, b, multiplier)
        if way >= 0:
            soften(cells, b, way)
        else:
            choose(cells, b, HUGE if way == KEEP_USERS else 0.0)
        # A user with a share of the time has that share of its weight, and of its floor.
        for at in range(0, users.shape[2], WIDTH):
            for u in range(first, last):
                share = load(users, (SPARE, u, at))
                floor = where(share > 0, share * load(users, (FLOOR, u, at)), HUGE)
                store(users, (FLOOR, u, at), floor)
                store(users, (NOW + 1, u, at), share * users[WEIGHT, u, 0])
    if way == KEEP_MULTIPLIER:
        _fill(cells, b, multiplier)
    factor = 1.0 if way == KEEP_MULTIPLIER else _balance(cells, b, multiplier, scale)
    for at in range(0, users.shape[2], WIDTH):
        cost = load(stations, (PRICE, b, at)) + stations[NOW, b, 0]
        for u in range(first, last):
            # To a user at its cap, interference costs only the power that makes up for it.
            power, weight = load(users, (NOW, u, at)), load(users, (NOW + 1, u, at))
            at_cap = (power + load(users, (FLOOR, u, at))) * cost
            store(users, (NOW + 1, u, at), minimum(at_cap, weight))
            store(users, (NOW, u, at), minimum(power * factor, 1))
    send(cells, b)
    announce(cells, b)


@kernel
def sweep(cells: Cells, last: int, way: int, last_way: int, trend: float) -> None:
    """Let every station respond once, ending with station `last`."""
    count = len(cells.prices)
    for turn in range(1, count + 1):
        b = last + turn - (count if last + turn >= count else 0)
        respond(cells, b, last_way if b == last else way, trend)
    cells.sweeps[0] -= 1


@inlined
def anneal(cells: Cells) -> None:
    """Sweep while users share subcarriers in time, ever less, and prices follow their trend.

    Users who are nearly scheduled then have a price too, which keeps the search out of many poor
    local optima. The trend lets powers cross tens of dB in a few sweeps.
    """
    for b in range(len(cells.prices)):
        _open_turn(cells, b, 0.0)
    for sharpness in _SHARPNESS:
        sweep(cells, len(cells.prices) - 1, sharpness, sharpness, _EXTRAPOLATION)


@kernel
def climb(cells: Cells, last: int, last_way: int, tolerance: float, most: int) -> float:
    """Sweep until the sum rate settles. Return the best one met, whose allocation is CLIMBED.

    Users overshoot when they change on many subcarriers at once, and prices jump at a cap. So after
    each fall, half as many subcarriers may change users, and prices move half as far. Station
    `last` responds in `last_way` on the first sweep.
    """
    best, before, stride, held = -1.0, -1.0, 1, cells.stations[HELD, 0]
    for step in range(max(most, 1)):
        sweep(cells, last, BALANCE, last_way if step == 0 else BALANCE, 1 / stride - 1)
        value = measure(cells)
        if value >= best:
            best = value
            copy(cells, NOW, CLIMBED)
        if not abs(value - before) > tolerance * value or stride > max(2 * cells.subcarriers, 32):
            break
        stride, before = 2 * stride if value < before else stride, value
        for n in range(cells.subcarriers if stride > 1 else 0):
            held[n] = HUGE if (n + step) & (stride - 1) else 0
    for n in range(cells.subcarriers):
        held[n] = 0
    return best
