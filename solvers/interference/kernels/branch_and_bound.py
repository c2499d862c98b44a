"""Depth-first branch and bound over boxes of powers, in float64 and in nats.

A box is dropped when a bound shows that it cannot beat the best known sum rate by `gap`, or when
the sign of a derivative shows that no global optimum lies in it. There are two bounds. One gives
each link its highest power and its lowest interference (Matthiesen, Hellings, Jorswieck and
Utschick, 2020). The other is the mean value theorem, whose error shrinks with the square of a
box's size.
"""

import math

import numpy as np
from numpy.typing import NDArray

from solvers.support.compiling import kernel

LOW, HIGH = range(2)
SCRATCH_ROWS = 9
QUIET, LOUD, LEAST_HARM, MOST_HARM, LEAST_PRICE, MOST_PRICE, RATE, POINT, NOISE = range(
    SCRATCH_ROWS
)
MARGIN = 1 + 1e-9
"""Keeps rounding from deciding the sign of a derivative."""
DROPPED, SHRUNK, OPEN = range(3)


@kernel
def _accumulate(lines: NDArray, factors: NDArray, base: float, out: NDArray) -> None:
    for i in range(len(out)):
        out[i] = base
    for k in range(len(out)):
        factor = factors[k]
        if factor > 0:
            for i in range(len(out)):
                out[i] += lines[k, i] * factor


@kernel
def _sum_rate(
    direct: NDArray, weights: NDArray, power: NDArray, disturbance: NDArray, rates: NDArray
) -> float:
    value = 0.0
    for k in range(len(power)):
        sinr = direct[k] * power[k] / disturbance[k]
        rates[k] = weights[k] * math.log1p(sinr) if sinr > 0 else 0.0
        value += rates[k]
    return value


@kernel
def _shrink(
    heard: NDArray, direct: NDArray, weights: NDArray, box: NDArray, slack: float, work: NDArray
) -> int:
    """Cut from a box the powers that cannot be optimal, or that lose more than `slack`."""
    for k in range(len(direct)):
        weak, strong = direct[k] * box[LOW, k], direct[k] * box[HIGH, k]
        work[LEAST_HARM, k] = weights[k] * weak / (weak + work[LOUD, k]) / work[LOUD, k]
        work[MOST_HARM, k] = weights[k] * strong / (strong + work[QUIET, k]) / work[QUIET, k]
    _accumulate(heard, work[LEAST_HARM], 0.0, work[LEAST_PRICE])
    _accumulate(heard, work[MOST_HARM], 0.0, work[MOST_PRICE])
    outcome, any_full = OPEN, False
    for k in range(len(direct)):
        low, high = box[LOW, k], box[HIGH, k]
        earning = weights[k] * direct[k]
        if earning > MARGIN * work[MOST_PRICE, k] * (work[LOUD, k] + direct[k] * high):
            if high < 1:
                return DROPPED
            box[LOW, k] = high
        elif MARGIN * earning < work[LEAST_PRICE, k] * (work[QUIET, k] + direct[k] * low):
            if low > 0:
                return DROPPED
            box[HIGH, k] = low
        elif work[RATE, k] > slack and low < high:
            needed = math.expm1((work[RATE, k] - slack) / weights[k]) * work[QUIET, k] / direct[k]
            box[LOW, k] = min(max(low, needed), high)
        if box[HIGH, k] - box[LOW, k] < 0.7 * (high - low):
            outcome = SHRUNK
        any_full |= box[HIGH, k] == 1
    # Raising all powers by one factor raises every SINR, so some link is at full power.
    return outcome if any_full else DROPPED


@kernel
def _linearise(
    direct: NDArray, weights: NDArray, box: NDArray, work: NDArray
) -> tuple[float, int, float]:
    """Pick the POINT of the mean value bound.

    Returns:
        How far the sum rate may rise above its value there, the link to split, and where.
    """
    rise, widest, link, cut = 0.0, 0.0, 0, np.nan
    for k in range(len(direct)):
        low, high = box[LOW, k], box[HIGH, k]
        width = high - low
        work[POINT, k] = low
        if width > 0:
            earning = weights[k] * direct[k]
            most = earning / (work[QUIET, k] + direct[k] * low)
            up = max(most - work[LEAST_PRICE, k], 0.0)
            down = max(work[MOST_PRICE, k] - earning / (work[LOUD, k] + direct[k] * high), 0.0)
            if up > 0:
                work[POINT, k] = min(low + width * up / (up + down), high)
                rise += width * up * down / (up + down)
            reach = width * (most + work[MOST_PRICE, k])
            if reach > widest:
                widest, link, cut = reach, k, low + width / (1 + math.sqrt(1 + reach))
    return rise, link, cut


@kernel
def explore(
    heard: NDArray,
    caused: NDArray,
    direct: NDArray,
    weights: NDArray,
    gap: float,
    steps: int,
    boxes: NDArray,
    bounds: NDArray,
    depth: int,
    best_power: NDArray,
    best: float,
    work: NDArray,
) -> tuple[int, float, float]:
    """Work on the stack `boxes[:depth]`, whose upper bounds are `bounds`, for at most `steps`.

    Args:
        heard: The cross SNRs [receiver, transmitter]; `caused` is its transpose.
        weights: At most 1.
        best_power: The best known fractions of the budget, updated in place; `best` is their rate.

    Returns:
        The new depth, the new `best`, and the highest bound of a box that could not be split.
    """
    unresolved = 0.0
    for _ in range(steps):
        if depth == 0:
            break
        depth -= 1
        box = boxes[depth]
        _accumulate(caused, box[LOW], 1.0, work[QUIET])
        monotone = _sum_rate(direct, weights, box[HIGH], work[QUIET], work[RATE])
        bound = bounds[depth] = min(bounds[depth], monotone)
        if bound <= best + gap:
            continue
        _accumulate(caused, box[HIGH], 1.0, work[LOUD])
        outcome = _shrink(heard, direct, weights, box, monotone - best - gap, work)
        if outcome != OPEN:
            depth += outcome == SHRUNK
            continue

        rise, link, cut = _linearise(direct, weights, box, work)
        if rise < bound:
            _accumulate(caused, work[POINT], 1.0, work[NOISE])
            value = _sum_rate(direct, weights, work[POINT], work[NOISE], work[RATE])
            if value > best:
                best = value
                for k in range(len(direct)):
                    best_power[k] = work[POINT, k]
            bound = min(bound, value + rise)
            if bound <= best + gap:
                continue
        if depth + 2 > len(boxes) or not box[LOW, link] < cut < box[HIGH, link]:
            unresolved = max(unresolved, bound)
            continue
        for end in range(2):
            for k in range(len(direct)):
                boxes[depth + 1, end, k] = box[end, k]
        boxes[depth, HIGH, link] = boxes[depth + 1, LOW, link] = cut
        bounds[depth] = bounds[depth + 1] = bound
        depth += 2
    return depth, best, unresolved
