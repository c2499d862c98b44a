"""One descent to a local optimum of an Interference sample, in float32 and in nats.

It alternates two kinds of move. A switch turns one link on or off and is scored exactly. A polish
moves every power at once, by the ratio of what it earns to what it costs the others.

Throughout, `cross` is one block of `tiles.ByLink`; `state` has the rows named
below; `on` lists the links that transmit and ends with their number; `work` counts vector
operations, which stand in for time so that the answer does not depend on the clock.
"""

import numpy as np
from numpy.typing import NDArray

from solvers.interference.kernels.tiles import CAUSED, HEARD, NEGLIGIBLE
from solvers.support.compiling import kernel
from solvers.support.lanes import (
    WIDTH,
    bits,
    largest,
    load,
    log1p,
    lowest_bit,
    maximum,
    minimum,
    spread,
    store,
    total,
    where,
)

ROWS = 14
DIRECT, WEIGHT, CEILING, POWER, TOLL = range(5)
"""TOLL is what a link's full power costs others that are not in the sample. Sum rates are net."""
DISTURBANCE, RATE, HARM = range(5, 8)
"""Set by `score`. HARM is the rate that a link loses to one more unit of interference."""
TARGET, GAIN = range(8, 10)
"""Set by `scan`: the power that a switch would give a link, and what the sum rate would gain."""
STRIDE, SPARE, BEST, QUEUE = range(10, ROWS)

ROUNDING = 1 + 2.5e-7
"""Inflates a disturbance before a term is taken out, so that rounding never looks like a gain."""
PROGRESS = 1 + 2e-6
"""The factor by which a sum rate must grow to count as better."""
SWITCH_ROUNDS = 30
ROUGH_STEPS, FINE_STEPS = 4, 100
ROUGH_TOL = 0.02
"""A polish inside a descent stops once a step gains less than this share of one link's rate."""
LONGEST_STRIDE = 30.0
FAINT = 1e-5
"""A link that is on its way down is switched off at this share of its signal, or this SINR."""
NO_LINK = -1


@kernel
def beats(value: float, record: float) -> bool:
    """Return whether a sum rate, which tolls can make negative, is better beyond rounding."""
    return value > max(record * PROGRESS, record / PROGRESS)


@kernel
def copy_row(state: NDArray, source: int, destination: int) -> None:
    for at in range(0, state.shape[1], WIDTH):
        store(state, (destination, at), load(state, (source, at)))


@kernel
def pop_largest(state: NDArray, row: int, floor: float) -> int:
    """Return the link with the largest entry above `floor` in `row`, and strike the entry out."""
    top = spread(floor)
    for at in range(0, state.shape[1], WIDTH):
        top = maximum(load(state, (row, at)), top)
    peak = largest(top)
    if peak > np.float32(floor):
        for at in range(0, state.shape[1], WIDTH):
            found = bits(peak > load(state, (row, at))) ^ (2**WIDTH - 1)
            if found:
                link = at + lowest_bit(found)
                state[row, link] = -np.inf
                return link
    return NO_LINK


@kernel
def score(cross: NDArray, state: NDArray, on: NDArray, work: NDArray) -> float:
    """Bring all that depends on the powers up to date, and return the sum rate."""
    count = 0
    for at in range(0, state.shape[1], WIDTH):
        found = bits(load(state, (POWER, at)) > 0)
        while found:
            on[count] = at + lowest_bit(found)
            count += 1
            found &= found - 1
    on[-1] = count
    value = spread(0)
    for at in range(0, state.shape[1], WIDTH):
        disturbance = spread(1)
        for n in range(count):
            disturbance += load(cross, (CAUSED, at // WIDTH, on[n], 0)) * state[POWER, on[n]]
        signal = load(state, (DIRECT, at)) * load(state, (POWER, at))
        weight = load(state, (WEIGHT, at))
        rate = weight * log1p(signal / disturbance)
        store(state, (DISTURBANCE, at), disturbance)
        store(state, (RATE, at), rate)
        store(state, (HARM, at), weight * signal / (disturbance + signal) / disturbance)
        value += rate - load(state, (TOLL, at)) * load(state, (POWER, at))
    work[0] += (count + 10) * (state.shape[1] // WIDTH) + 40
    return total(value)


@kernel
def polish(
    cross: NDArray, state: NDArray, on: NDArray, work: NDArray, value: float, steps: int, tol: float
) -> float:
    """Climb from a scored state until a step gains less than `tol`.

    The plain step maximises a separable lower bound of the sum rate. A link that keeps its
    direction also repeats its last stride, which crosses tens of dB in a few steps.
    """
    plain = True
    for _ in range(steps):
        moved = 0
        for at in range(0, state.shape[1], WIDTH):
            price = load(state, (TOLL, at)) + NEGLIGIBLE
            for n in range(on[-1]):
                price += load(cross, (HEARD, at // WIDTH, on[n], 0)) * state[HARM, on[n]]
            power, direct = load(state, (POWER, at)), load(state, (DIRECT, at))
            received = load(state, (DISTURBANCE, at)) + direct * power
            ratio = load(state, (WEIGHT, at)) * direct / received / price
            stride = spread(1) if plain else load(state, (STRIDE, at))
            stride = ratio * where((ratio - 1) * (stride - 1) > 0, stride, 1)
            stride = minimum(maximum(stride, 1 / LONGEST_STRIDE), LONGEST_STRIDE)
            entry = (ratio - 1) * received / maximum(direct, NEGLIGIBLE)
            stepped = minimum(where(power > 0, power * stride, entry), load(state, (CEILING, at)))
            faint = minimum(direct, received) * FAINT * maximum(1 - ratio, 0)
            stepped = where(stepped * direct > faint, stepped, 0)
            moved |= bits(stepped > power) | bits(power > stepped)
            store(state, (STRIDE, at), where(power > 0, stride, 1))
            store(state, (SPARE, at), power)
            store(state, (POWER, at), stepped)
        work[0] += (on[-1] + 10) * (state.shape[1] // WIDTH) + 40
        if not moved:
            break
        reached = score(cross, state, on, work)
        if reached < value:
            copy_row(state, SPARE, POWER)
            score(cross, state, on, work)
            if plain:
                break
            plain = True
            continue
        gained, value, plain = reached - value, reached, False
        if gained <= tol:
            break
    return value


@kernel
def scan(cross: NDArray, state: NDArray, on: NDArray, work: NDArray) -> None:
    """Fill GAIN with what switching each link alone would add to a scored state."""
    for at in range(0, state.shape[1], WIDTH):
        power = load(state, (POWER, at))
        target = where(power > 0, 0, load(state, (CEILING, at)))
        change = target - power
        sinr = load(state, (DIRECT, at)) * target / load(state, (DISTURBANCE, at))
        gain = load(state, (WEIGHT, at)) * log1p(sinr) - load(state, (RATE, at))
        gain = gain - load(state, (TOLL, at)) * change
        for n in range(on[-1]):
            victim = on[n]
            before = state[DISTURBANCE, victim] * np.float32(ROUNDING)
            after = maximum(load(cross, (HEARD, at // WIDTH, victim, 0)) * change + before, 1)
            signal = state[DIRECT, victim] * state[POWER, victim]
            gain += log1p(signal / after) * state[WEIGHT, victim] - state[RATE, victim]
        store(state, (TARGET, at), target)
        store(state, (GAIN, at), gain)
    work[0] += 5 * (on[-1] + 1) * (state.shape[1] // WIDTH) + 40


@kernel
def _try_switch(cross: NDArray, state: NDArray, work: NDArray, link: int, value: float) -> float:
    """Move `link` to its TARGET if that beats `value`, and return the sum rate either way."""
    before = state[POWER, link]
    change = state[TARGET, link] - before
    state[POWER, link] = state[TARGET, link]
    rates = spread(0)
    for at in range(0, state.shape[1], WIDTH):
        disturbance = load(state, (DISTURBANCE, at)) * ROUNDING
        disturbance = maximum(load(cross, (CAUSED, at // WIDTH, link, 0)) * change + disturbance, 1)
        signal = load(state, (DIRECT, at)) * load(state, (POWER, at))
        rates += load(state, (WEIGHT, at)) * log1p(signal / disturbance)
        rates = rates - load(state, (TOLL, at)) * load(state, (POWER, at))
        store(state, (SPARE, at), disturbance)
    work[0] += 8 * (state.shape[1] // WIDTH) + 60
    if beats(total(rates), value):
        copy_row(state, SPARE, DISTURBANCE)
        return total(rates)
    state[POWER, link] = before
    return value


@kernel
def descend(cross: NDArray, state: NDArray, on: NDArray, work: NDArray, held: int) -> float:
    """Switch and polish until no switch pays. The link `held` is never switched."""
    value = score(cross, state, on, work)
    for _ in range(SWITCH_ROUNDS):
        tol = ROUGH_TOL * value / (on[-1] + 1)
        value = polish(cross, state, on, work, value, np.int64(ROUGH_STEPS), tol)
        scan(cross, state, on, work)
        if held != NO_LINK:
            state[GAIN, held] = 0
        reached, misses = value, 0
        while misses <= on[-1] // 8:
            link = pop_largest(state, GAIN, (PROGRESS - 1) * abs(value))
            if link == NO_LINK:
                break
            before, reached = reached, _try_switch(cross, state, work, link, reached)
            misses += reached == before
        if reached == value:
            break
        value = score(cross, state, on, work)
    return value
