"""Sixteen random starts of one `Sample` at a time, a lane each, climbing side by side.

Switches only ever try a link at full power. These starts also reach the optima in which links
lie tens of dB below it, or in which many links must change together.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from solvers.interference.kernels.descent import descend, step
from solvers.interference.kernels.sample import (
    BEST,
    CEILING,
    DIRECT,
    NO_LINK,
    OUTSIDE_COST,
    POWER,
    QUEUE,
    WEIGHT,
    WORK,
    Sample,
    draw,
    goes_on,
    keep_better,
    pop_largest,
)
from solvers.interference.kernels.tiles import CAUSED, HEARD
from solvers.support.compiling import kernel
from solvers.support.lanes import (
    WIDTH,
    bits,
    largest,
    load,
    log1p,
    lowest_bit,
    spread,
    store,
    where,
)
from solvers.support.price_kernel import interference_price

START_ROWS = 4
POWERS, STRIDES, PRICES, DISTURBANCES = range(START_ROWS)
"""The rows of `starts`, whose shape is (START_ROWS, K padded with zeros, WIDTH)."""

STEPS, ON_OFF_STEPS = 10, 4
ROUNDED_UP = 0.25
"""Without power control, the last step switches on the links above this share of their budget."""
FRESH_TURNS = (0, 1, 3)
"""In these turns out of every six, all powers are drawn. In the others, a few of the best's."""
REDRAWN_LINKS, MOST_REDRAWN = 4.0, 0.6
OFF_SHARE = 0.5
KEPT = 0.03
"""The share of its power with which a link that is not redrawn starts, so that others get in."""
WORTH_A_DESCENT = 1e-4
"""The share by which a start must beat the best, or it is taken for the same optimum."""
_UNIFORM = np.random.default_rng(0).random(1024, dtype=np.float32)


@kernel
def _uniform(counters: NDArray) -> Any:
    return load(_UNIFORM, (draw(counters, len(_UNIFORM) - WIDTH),))


@kernel
def _redraw(sample: Sample, starts: NDArray, share: float) -> None:
    """Start from the BEST, with a `share` of the links either off or at a random level.

    The level is (1 + u·ln(1 + g)/8)^−16 with u uniform. That is near (1 + g)^(−2u), even in dB
    from full power to well below the noise. Quiet starts reach more optima than loud ones.
    """
    cross, state, _, counters = sample[:4]
    for link in range(cross.shape[2]):
        level = 1 / (1 + _uniform(counters) * log1p(spread(state[DIRECT, link])) / 8)
        for _squaring in range(4):
            level = level * level
        chance = _uniform(counters)
        level = where(chance < OFF_SHARE * share, 0, level * state[CEILING, link])
        store(starts, (POWERS, link, 0), where(chance < share, level, KEPT * state[BEST, link]))
        store(starts, (STRIDES, link, 0), spread(1))


@kernel
def _seat_single_links(state: NDArray, starts: NDArray) -> None:
    """Give a lane each to the next links of the QUEUE, alone at full power."""
    for lane in range(WIDTH):
        alone = pop_largest(state, np.int64(QUEUE), 0.0)
        if alone != NO_LINK:
            for link in range(starts.shape[1]):
                starts[POWERS, link, lane] = link == alone


@kernel
def _add_line(cross: NDArray, side: int, link: int, starts: NDArray, row: int, base: float) -> Any:
    """Return `base` plus the product of a row of F (HEARD) or Fᵀ (CAUSED) with a row of starts."""
    a, b, c, d = spread(base), spread(0), spread(0), spread(0)
    for at in range(0, cross.shape[2], 4):  # four sums, so that none waits for another
        tile, place = at // WIDTH, at % WIDTH
        a += load(starts, (row, at, 0)) * cross[side, tile, link, place]
        b += load(starts, (row, at + 1, 0)) * cross[side, tile, link, place + 1]
        c += load(starts, (row, at + 2, 0)) * cross[side, tile, link, place + 2]
        d += load(starts, (row, at + 3, 0)) * cross[side, tile, link, place + 3]
    return (a + b) + (c + d)


@kernel
def _climb(sample: Sample, starts: NDArray) -> Any:
    """Take a few steps from every start, unscored on the way; return the sum rates reached."""
    cross, state, links = sample.cross, sample.state, sample.cross.shape[2]
    value, steps = spread(0), ON_OFF_STEPS if sample.on_off else STEPS
    for left in range(steps, -1, -1):
        for rx in range(links):
            disturbance = _add_line(cross, HEARD, rx, starts, POWERS, 1.0)
            power, weight = load(starts, (POWERS, rx, 0)), spread(state[WEIGHT, rx])
            signal = power * state[DIRECT, rx]
            store(starts, (DISTURBANCES, rx, 0), disturbance)
            store(starts, (PRICES, rx, 0), interference_price(weight, signal, disturbance))
            if not left:
                value += weight * log1p(signal / disturbance) - power * state[OUTSIDE_COST, rx]
        for tx in range(links if left else 0):
            power, stride = step(
                load(starts, (POWERS, tx, 0)),
                load(starts, (STRIDES, tx, 0)),
                spread(state[DIRECT, tx]),
                spread(state[WEIGHT, tx]),
                load(starts, (DISTURBANCES, tx, 0)),
                _add_line(cross, CAUSED, tx, starts, PRICES, state[OUTSIDE_COST, tx]),
                spread(state[CEILING, tx]),
            )
            if sample.on_off and left == 1:
                power = where(power > ROUNDED_UP, 1, 0)
            store(starts, (POWERS, tx, 0), power)
            store(starts, (STRIDES, tx, 0), stride)
    sample.counters[WORK] += steps * links * (links + 10) + 200
    return value


@kernel
def try_random_starts(sample: Sample, starts: NDArray, work: float, best: float) -> float:
    """Improve on the BEST, whose sum rate is `best`, until `work` is done; return its sum rate."""
    state, links, turn = sample.state, sample.cross.shape[2], 0
    while goes_on(sample, work):
        fresh = turn % 6 in FRESH_TURNS
        _redraw(sample, starts, 1.0 if fresh else min(REDRAWN_LINKS / links, MOST_REDRAWN))
        if turn == 0:
            _seat_single_links(state, starts)
        turn += 1
        values = _climb(sample, starts)
        peak = largest(values)
        if sample.on_off or peak > best + WORTH_A_DESCENT * abs(best):
            lane = lowest_bit(bits(peak > values) ^ (2**WIDTH - 1))
            for link in range(links):
                state[POWER, link] = starts[POWERS, link, lane]
            best = keep_better(state, descend(sample, np.int64(NO_LINK)), best)
    return best
