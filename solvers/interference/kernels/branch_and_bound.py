"""Depth-first branch and bound over boxes of powers, in float64 and in nats.

With fractions x of the budget, direct SNRs g and cross SNRs F, the sum rate is
f = Σ w·ln(1 + g·x/D) with D = 1 + F·x. Its derivative is ∂f/∂x = w·g/(D + g·x) − cost, where
cost = Fᵀπ with the receivers' interference prices π.

A box is dropped when a bound shows that it cannot beat the best known f by `gap`, or when the
sign of a derivative shows that no global optimum lies in it. There are two bounds. One gives each
link its highest power and its lowest D (Matthiesen, Hellings, Jorswieck and Utschick, 2020). The
other is the mean value theorem, whose error shrinks with the square of a box's size.
"""

import math

import numpy as np
from numpy.typing import NDArray

from solvers.support.compiling import kernel
from solvers.support.price_kernel import interference_price

LOW, HIGH = range(2)
SCRATCH_ROWS = 9
LEAST_D, MOST_D, LEAST_PRICE, MOST_PRICE, LEAST_COST, MOST_COST, RATE, POINT, POINT_D = range(
    SCRATCH_ROWS
)
"""The ranges of D, π and the cost over a box; weighted rates; and one x in the box, with its D."""
MARGIN = 1 + 1e-9
"""Keeps rounding from deciding the sign of a derivative."""
DROPPED, SHRUNK, OPEN = range(3)


@kernel
def _accumulate(lines: NDArray, factors: NDArray, base: float, out: NDArray) -> None:
    """Set `out` to base + linesᵀ·factors."""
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
    heard: NDArray, direct: NDArray, weights: NDArray, box: NDArray, slack: float, state: NDArray
) -> int:
    """Cut from a box the powers that cannot be optimal, or that lose more than `slack`.

    Where ∂f/∂x keeps one sign over the box, the KKT conditions put an optimum at x = 1 or x = 0.
    """
    for k in range(len(direct)):
        weak, strong = direct[k] * box[LOW, k], direct[k] * box[HIGH, k]
        state[LEAST_PRICE, k] = interference_price(weights[k], weak, state[MOST_D, k])
        state[MOST_PRICE, k] = interference_price(weights[k], strong, state[LEAST_D, k])
    _accumulate(heard, state[LEAST_PRICE], 0.0, state[LEAST_COST])
    _accumulate(heard, state[MOST_PRICE], 0.0, state[MOST_COST])
    outcome, any_full = OPEN, False
    for k in range(len(direct)):
        low, high = box[LOW, k], box[HIGH, k]
        wg = weights[k] * direct[k]
        if wg > MARGIN * state[MOST_COST, k] * (state[MOST_D, k] + direct[k] * high):
            if high < 1:
                return DROPPED
            box[LOW, k] = high
        elif MARGIN * wg < state[LEAST_COST, k] * (state[LEAST_D, k] + direct[k] * low):
            if low > 0:
                return DROPPED
            box[HIGH, k] = low
        elif state[RATE, k] > slack and low < high:
            sinr = math.expm1((state[RATE, k] - slack) / weights[k])
            needed = sinr * state[LEAST_D, k] / direct[k]
            box[LOW, k] = min(max(low, needed), high)
        if box[HIGH, k] - box[LOW, k] < 0.7 * (high - low):
            outcome = SHRUNK
        any_full |= box[HIGH, k] == 1
    # Raising all powers by one factor raises every SINR, so some link is at full power.
    return outcome if any_full else DROPPED


@kernel
def _linearise(
    direct: NDArray, weights: NDArray, box: NDArray, state: NDArray
) -> tuple[float, int, float]:
    """Pick the POINT of the mean value bound, f(x) ≤ f(POINT) + Σ max(∂f/∂x · (x − POINT)).

    With ∂f/∂x between −down and up, a term is least where it is the same at both ends.

    Returns:
        How far the sum rate may rise above its value there, the link to split, and where.
    """
    rise, widest, link, cut = 0.0, 0.0, 0, np.nan
    for k in range(len(direct)):
        low, high = box[LOW, k], box[HIGH, k]
        width = high - low
        state[POINT, k] = low
        if width > 0:
            wg = weights[k] * direct[k]
            most = wg / (state[LEAST_D, k] + direct[k] * low)
            up = max(most - state[LEAST_COST, k], 0.0)
            down = max(state[MOST_COST, k] - wg / (state[MOST_D, k] + direct[k] * high), 0.0)
            if up > 0:
                state[POINT, k] = min(low + width * up / (up + down), high)
                rise += width * up * down / (up + down)
            reach = width * (most + state[MOST_COST, k])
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
    state: NDArray,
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
        _accumulate(caused, box[LOW], 1.0, state[LEAST_D])
        monotone = _sum_rate(direct, weights, box[HIGH], state[LEAST_D], state[RATE])
        bound = bounds[depth] = min(bounds[depth], monotone)
        if bound <= best + gap:
            continue
        _accumulate(caused, box[HIGH], 1.0, state[MOST_D])
        outcome = _shrink(heard, direct, weights, box, monotone - best - gap, state)
        if outcome != OPEN:
            depth += outcome == SHRUNK
            continue

        rise, link, cut = _linearise(direct, weights, box, state)
        if rise < bound:
            _accumulate(caused, state[POINT], 1.0, state[POINT_D])
            value = _sum_rate(direct, weights, state[POINT], state[POINT_D], state[RATE])
            if value > best:
                best = value
                for k in range(len(direct)):
                    best_power[k] = state[POINT, k]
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
