"""The WMMSE iteration in float32, on either layout of `solvers.interference.kernels.tiles`.

With a link's signal S, its disturbance D (noise plus interference), its direct SNR g and its
weight w, the three updates of Shi, Razaviyayn, Luo and He (2011) multiply its amplitude by

    (w·g/D) / (cost + w·g/D · S/(S + D)),    cost = Σ over other receivers of cross SNR · π,

where π is a receiver's interference price.

Nothing here is subtracted, so float32 keeps its precision at any SNR. It lacks range: a power may
sink by a thousand dB and come back. A power is therefore held as LEVEL · FADED^DEPTH, and the
others hear it only while DEPTH is zero.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from solvers.interference.kernels.tiles import CAUSED, HEARD
from solvers.support.compiling import kernel
from solvers.support.lanes import (
    WIDTH,
    bits,
    load,
    log1p,
    maximum,
    minimum,
    spread,
    store,
    total,
    where,
)
from solvers.support.price_kernel import interference_price

ROWS = 7
POWER, LEVEL, DEPTH, PRICE, SLOPE, SHARE, SUM = range(ROWS)
"""PRICE is π, SLOPE is w·g/D, SHARE is S/(S + D), and SUM holds interference and costs in turn."""

FADED = 2.0**-40
"""A link goes unheard once its power and its SNR have both shrunk below this."""
SMALLEST = 1e-37


@kernel
def _next_three(first: int, count: int) -> tuple[int, int, int]:
    """Return the three positions after `first`, repeating the last where they run out."""
    return min(first + 1, count - 1), min(first + 2, count - 1), min(first + 3, count - 1)


@kernel
def _interference_by_sample(cross: NDArray, state: NDArray) -> None:
    """Put each receiver's interference in SUM, four receivers at a time."""
    links = cross.shape[1]
    for first in range(0, links, 4):
        second, third, fourth = _next_three(first, links)
        a = b = c = d = spread(0)
        for tx in range(links):
            power = load(state, (POWER, tx * WIDTH))
            a += load(cross, (0, first, tx, 0)) * power
            b += load(cross, (0, second, tx, 0)) * power
            c += load(cross, (0, third, tx, 0)) * power
            d += load(cross, (0, fourth, tx, 0)) * power
        for rx, lanes in ((first, a), (second, b), (third, c), (fourth, d)):
            store(state, (SUM, rx * WIDTH), lanes)


@kernel
def _costs_by_sample(cross: NDArray, state: NDArray) -> None:
    """Put each transmitter's cost in SUM. The last receivers go first: they are still in cache."""
    links = cross.shape[1]
    for tx in range(links):
        store(state, (SUM, tx * WIDTH), spread(0))
    for first in range((links - 1) // 4 * 4, -1, -4):
        second, third, fourth = _next_three(first, links)
        a = load(state, (PRICE, first * WIDTH))
        b = load(state, (PRICE, second * WIDTH)) * (second - first)
        c = load(state, (PRICE, third * WIDTH)) * (third - second)
        d = load(state, (PRICE, fourth * WIDTH)) * (fourth - third)
        for tx in range(links):
            cost = load(state, (SUM, tx * WIDTH))
            cost += load(cross, (0, first, tx, 0)) * a
            cost += load(cross, (0, second, tx, 0)) * b
            cost += load(cross, (0, third, tx, 0)) * c
            cost += load(cross, (0, fourth, tx, 0)) * d
            store(state, (SUM, tx * WIDTH), cost)


@kernel
def _sum_by_link(cross: NDArray, side: int, state: NDArray, row: int, on: NDArray) -> None:
    """Add up the listed links' lines, each times its entry in `row`, into SUM."""
    tiles = cross.shape[1]
    for first in range(0, tiles, 4):
        second, third, fourth = _next_three(first, tiles)
        a = b = c = d = spread(0)
        for link in on:
            factor = spread(state[row, link])
            a += load(cross, (side, first, link, 0)) * factor
            b += load(cross, (side, second, link, 0)) * factor
            if third > second:
                c += load(cross, (side, third, link, 0)) * factor
                d += load(cross, (side, fourth, link, 0)) * factor
        for place, lanes in ((fourth, d), (third, c), (second, b), (first, a)):
            store(state, (SUM, place * WIDTH), lanes)


@kernel
def _receive(direct: NDArray, weights: NDArray, block: int, state: NDArray, scored: bool) -> Any:
    """Update the receivers from the interference in SUM; if `scored`, return the rates in nats."""
    rate = spread(0)
    for at in range(0, state.shape[1], WIDTH):
        weight, inverse = load(weights, (block, at)), 1 / (load(state, (SUM, at)) + 1)
        full_sinr = load(direct, (block, at)) * inverse
        sinr = full_sinr * load(state, (POWER, at))
        store(state, (SHARE, at), sinr / (sinr + 1))
        # In units of D, which saves a division.
        store(state, (PRICE, at), interference_price(weight, sinr, spread(1)) * inverse)
        store(state, (SLOPE, at), weight * full_sinr)
        if scored:
            rate += weight * log1p(sinr)
    return rate


@kernel
def _transmit(direct: NDArray, block: int, state: NDArray, running: Any) -> int:
    """Update the powers from the costs in SUM, in the lanes where `running` is positive.

    Returns:
        Non-zero if a link has begun or ceased to be heard.
    """
    changed = 0
    for at in range(0, state.shape[1], WIDTH):
        before, slope = load(state, (POWER, at)), load(state, (SLOPE, at))
        divisor = slope * load(state, (SHARE, at)) + load(state, (SUM, at))
        ratio = minimum(maximum(slope / maximum(divisor, SMALLEST), FADED**0.5), FADED**-0.5)
        level = where(slope > 0, load(state, (LEVEL, at)) * (ratio * ratio), 0)
        depth, size = load(state, (DEPTH, at)), level * maximum(load(direct, (block, at)), 1)
        sinks, rises = size < FADED, minimum(size, depth + depth) > 1
        level = minimum(where(sinks, level / FADED, where(rises, level * FADED, level)), 1)
        depth = where(sinks, depth + 1, where(rises, depth - 1, depth))
        power = where(running > 0, where(depth > 0, 0, level), before)
        changed |= bits(power > 0) ^ bits(before > 0)
        store(state, (LEVEL, at), level)
        store(state, (DEPTH, at), depth)
        store(state, (POWER, at), power)
    return changed


@kernel
def iterate_blocks(
    cross: NDArray,
    direct: NDArray,
    weights: NDArray,
    fractions: NDArray,
    iterations: int,
    tol: NDArray,
    state: NDArray,
    on: NDArray,
    stop: NDArray,
) -> None:
    """Run WMMSE on `fractions` in place.

    Args:
        tol: Laid out like `fractions`, each link with its sample's value in nats; 0 never stops.
        state: Scratch, `ROWS` rows as long as those of `fractions`.
        on: Scratch, one unsigned integer a link.
        stop: Non-zero in its one entry once the caller has been interrupted.
    """
    by_sample = cross.shape[1] == 1
    heard, caused = np.int64(HEARD), np.int64(CAUSED)
    power, price = np.int64(POWER), np.int64(PRICE)
    for block in range(len(cross)):
        for at in range(0, state.shape[1], WIDTH):
            store(state, (POWER, at), load(fractions, (block, at)))
            store(state, (LEVEL, at), load(fractions, (block, at)))
            store(state, (DEPTH, at), spread(0))
        least = load(tol, (block, 0)) if by_sample else spread(tol[block, 0])
        scored = bits(least > 0) != 0
        running, previous, count, changed = spread(1), spread(-np.inf), 0, 1
        for _ in range(iterations):
            if stop[0]:
                return
            if by_sample:
                _interference_by_sample(cross[block], state)
            else:
                if changed:
                    count = 0
                    for link in range(len(on)):
                        on[count] = link
                        count += state[POWER, link] > 0
                _sum_by_link(cross[block], caused, state, power, on[:count])
            rate = _receive(direct, weights, block, state, scored)
            if scored:
                rate = rate if by_sample else spread(total(rate))
                running, previous = where(rate - previous > least, running, 0), rate
                if not bits(running > 0):
                    break
            if by_sample:
                _costs_by_sample(cross[block], state)
            else:
                _sum_by_link(cross[block], heard, state, price, on[:count])
            changed = _transmit(direct, block, state, running)
        for at in range(0, state.shape[1], WIDTH):
            store(fractions, (block, at), load(state, (POWER, at)))
