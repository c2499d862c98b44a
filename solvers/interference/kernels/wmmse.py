"""The WMMSE iteration in float32, on either layout of `solvers.interference.kernels.tiles`.

With a link's signal S, its disturbance D (noise plus interference), its direct SNR g and its
weight w, the textbook's three updates multiply its amplitude by

    (w·g/D) / (price + w·g/D · S/(S + D)),    price = Σ over victims of cross · w·S/((S + D)·D).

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

ROWS = 7
POWER, LEVEL, DEPTH, HARM, EARNING, SHARE, SUM = range(ROWS)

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
def _prices_by_sample(cross: NDArray, state: NDArray) -> None:
    """Put each transmitter's price in SUM. The last receivers go first: they are still in cache."""
    links = cross.shape[1]
    for tx in range(links):
        store(state, (SUM, tx * WIDTH), spread(0))
    for first in range((links - 1) // 4 * 4, -1, -4):
        second, third, fourth = _next_three(first, links)
        a = load(state, (HARM, first * WIDTH))
        b = load(state, (HARM, second * WIDTH)) * (second - first)
        c = load(state, (HARM, third * WIDTH)) * (third - second)
        d = load(state, (HARM, fourth * WIDTH)) * (fourth - third)
        for tx in range(links):
            price = load(state, (SUM, tx * WIDTH))
            price += load(cross, (0, first, tx, 0)) * a
            price += load(cross, (0, second, tx, 0)) * b
            price += load(cross, (0, third, tx, 0)) * c
            price += load(cross, (0, fourth, tx, 0)) * d
            store(state, (SUM, tx * WIDTH), price)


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
        weight, quiet = load(weights, (block, at)), 1 / (load(state, (SUM, at)) + 1)
        clarity = load(direct, (block, at)) * quiet
        sinr = clarity * load(state, (POWER, at))
        share = sinr / (sinr + 1)
        store(state, (SHARE, at), share)
        store(state, (HARM, at), weight * share * quiet)
        store(state, (EARNING, at), weight * clarity)
        if scored:
            rate += weight * log1p(sinr)
    return rate


@kernel
def _transmit(direct: NDArray, block: int, state: NDArray, running: Any) -> int:
    """Update the powers from the prices in SUM, in the lanes where `running` is positive.

    Returns:
        Non-zero if a link has begun or ceased to be heard.
    """
    changed = 0
    for at in range(0, state.shape[1], WIDTH):
        before, earning = load(state, (POWER, at)), load(state, (EARNING, at))
        cost = earning * load(state, (SHARE, at)) + load(state, (SUM, at))
        ratio = minimum(maximum(earning / maximum(cost, SMALLEST), FADED**0.5), FADED**-0.5)
        level = where(earning > 0, load(state, (LEVEL, at)) * (ratio * ratio), 0)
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
) -> None:
    """Run WMMSE on `fractions` in place.

    Args:
        tol: Laid out like `fractions`, each link with its sample's value in nats; 0 never stops.
        state: Scratch, `ROWS` rows as long as those of `fractions`.
        on: Scratch, one unsigned integer a link.
    """
    by_sample = cross.shape[1] == 1
    heard, caused, power, harm = np.int64(HEARD), np.int64(CAUSED), np.int64(POWER), np.int64(HARM)
    for block in range(len(cross)):
        for at in range(0, state.shape[1], WIDTH):
            store(state, (POWER, at), load(fractions, (block, at)))
            store(state, (LEVEL, at), load(fractions, (block, at)))
            store(state, (DEPTH, at), spread(0))
        least = load(tol, (block, 0)) if by_sample else spread(tol[block, 0])
        scored = bits(least > 0) != 0
        running, previous, count, changed = spread(1), spread(-np.inf), 0, 1
        for _ in range(iterations):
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
                _prices_by_sample(cross[block], state)
            else:
                _sum_by_link(cross[block], heard, state, harm, on[:count])
            changed = _transmit(direct, block, state, running)
        for at in range(0, state.shape[1], WIDTH):
            store(fractions, (block, at), load(state, (POWER, at)))
