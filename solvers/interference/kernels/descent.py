"""One descent to a local optimum of a `Sample`, in that module's notation.

It alternates two kinds of move. A switch turns one link on or off and is scored exactly. A polish
moves every power at once, by the ratio of what it earns to what it costs the others.
"""

from typing import Any

import numpy as np

from solvers.interference.kernels.sample import (
    CEILING,
    DIRECT,
    DISTURBANCE,
    GAIN,
    NO_LINK,
    OUTSIDE_COST,
    POWER,
    PRICE,
    PROGRESS,
    RATE,
    SPARE,
    STRIDE,
    TARGET,
    WEIGHT,
    WORK,
    Sample,
    beats,
    copy_row,
    pop_largest,
)
from solvers.interference.kernels.tiles import CAUSED, HEARD, NEGLIGIBLE
from solvers.support.compiling import kernel
from solvers.support.lanes import (
    WIDTH,
    bits,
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
from solvers.support.price_kernel import interference_price

ROUNDING = 1 + 2.5e-7
"""Inflates a disturbance before a term is taken out, so that rounding never looks like a gain."""
SWITCH_ROUNDS = 30
ROUGH_STEPS = 4
ROUGH_TOL = 0.02
"""A polish inside a descent stops once a step gains less than this share of one link's rate."""
LONGEST_STRIDE = 30.0
FAINT = 1e-5
"""A link that is on its way down is switched off at this share of its signal, or this SINR."""


@kernel
def score(sample: Sample) -> float:
    """Bring all that depends on the powers up to date, and return the sum rate."""
    cross, state, on, counters = sample[:4]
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
        store(state, (PRICE, at), interference_price(weight, signal, disturbance))
        value += rate - load(state, (OUTSIDE_COST, at)) * load(state, (POWER, at))
    counters[WORK] += (count + 10) * (state.shape[1] // WIDTH) + 40
    return total(value)


@kernel
def step(
    power: Any, stride: Any, direct: Any, weight: Any, disturbance: Any, cost: Any, ceiling: Any
) -> tuple[Any, Any]:
    """Return the next powers and strides, in lanes. A `stride` of 1 gives the plain step.

    `cost` is c + Fᵀπ, with the interference prices π. A power between its bounds is stationary
    where its ratio r = w·g/((S + D)·cost) is 1. The plain step, x ← r·x, maximises a lower bound
    of the sum rate (SCALE; Papandriopoulos and Evans, 2009). A link that keeps its direction also
    repeats its last stride, which crosses tens of dB in a few steps. A link that is off comes in
    at the water-filling level w/cost − D/g.
    """
    received = disturbance + direct * power
    ratio = weight * direct / received / (cost + NEGLIGIBLE)
    stride = ratio * where((ratio - 1) * (stride - 1) > 0, stride, 1)
    stride = minimum(maximum(stride, 1 / LONGEST_STRIDE), LONGEST_STRIDE)
    entry = (ratio - 1) * received / maximum(direct, NEGLIGIBLE)
    stepped = minimum(where(power > 0, power * stride, entry), ceiling)
    faint = minimum(direct, received) * FAINT * maximum(1 - ratio, 0)
    return where(stepped * direct > faint, stepped, 0), where(power > 0, stride, 1)


@kernel
def polish(sample: Sample, value: float, steps: int, tol: float) -> float:
    """Take steps from a scored state until one gains less than `tol`; undo any that loses."""
    cross, state, on, counters = sample[:4]
    plain = True
    for _ in range(steps):
        if sample.on_off or sample.stop[0]:
            break
        moved = 0
        for at in range(0, state.shape[1], WIDTH):
            cost, power = load(state, (OUTSIDE_COST, at)), load(state, (POWER, at))
            for n in range(on[-1]):
                cost += load(cross, (HEARD, at // WIDTH, on[n], 0)) * state[PRICE, on[n]]
            stepped, stride = step(
                power,
                spread(1) if plain else load(state, (STRIDE, at)),
                load(state, (DIRECT, at)),
                load(state, (WEIGHT, at)),
                load(state, (DISTURBANCE, at)),
                cost,
                load(state, (CEILING, at)),
            )
            moved |= bits(stepped > power) | bits(power > stepped)
            store(state, (STRIDE, at), stride)
            store(state, (SPARE, at), power)
            store(state, (POWER, at), stepped)
        counters[WORK] += (on[-1] + 10) * (state.shape[1] // WIDTH) + 40
        if not moved:
            break
        reached = score(sample)
        if reached < value:
            copy_row(state, SPARE, POWER)
            score(sample)
            if plain:
                break
            plain = True
            continue
        gained, value, plain = reached - value, reached, False
        if gained <= tol:
            break
    return value


@kernel
def scan(sample: Sample) -> None:
    """Fill GAIN with what switching each link alone would add to a scored state."""
    cross, state, on, counters = sample[:4]
    for at in range(0, state.shape[1], WIDTH):
        power = load(state, (POWER, at))
        target = where(power > 0, 0, load(state, (CEILING, at)))
        change = target - power
        sinr = load(state, (DIRECT, at)) * target / load(state, (DISTURBANCE, at))
        gain = load(state, (WEIGHT, at)) * log1p(sinr) - load(state, (RATE, at))
        gain = gain - load(state, (OUTSIDE_COST, at)) * change
        for n in range(on[-1]):
            victim = on[n]
            before = state[DISTURBANCE, victim] * np.float32(ROUNDING)
            after = maximum(load(cross, (HEARD, at // WIDTH, victim, 0)) * change + before, 1)
            signal = state[DIRECT, victim] * state[POWER, victim]
            gain += log1p(signal / after) * state[WEIGHT, victim] - state[RATE, victim]
        store(state, (TARGET, at), target)
        store(state, (GAIN, at), gain)
    counters[WORK] += 5 * (on[-1] + 1) * (state.shape[1] // WIDTH) + 40


@kernel
def _try_switch(sample: Sample, link: int, value: float) -> float:
    """Move `link` to its TARGET if that beats `value`, and return the sum rate either way."""
    cross, state, _, counters = sample[:4]
    before = state[POWER, link]
    change = state[TARGET, link] - before
    state[POWER, link] = state[TARGET, link]
    rates = spread(0)
    for at in range(0, state.shape[1], WIDTH):
        disturbance = load(state, (DISTURBANCE, at)) * ROUNDING
        disturbance = maximum(load(cross, (CAUSED, at // WIDTH, link, 0)) * change + disturbance, 1)
        signal = load(state, (DIRECT, at)) * load(state, (POWER, at))
        rates += load(state, (WEIGHT, at)) * log1p(signal / disturbance)
        rates = rates - load(state, (OUTSIDE_COST, at)) * load(state, (POWER, at))
        store(state, (SPARE, at), disturbance)
    counters[WORK] += 8 * (state.shape[1] // WIDTH) + 60
    if beats(total(rates), value):
        copy_row(state, SPARE, DISTURBANCE)
        return total(rates)
    state[POWER, link] = before
    return value


@kernel
def descend(sample: Sample, held: int) -> float:
    """Switch and polish until no switch pays. The link `held` is never switched."""
    state, on = sample.state, sample.on
    value = score(sample)
    for _ in range(SWITCH_ROUNDS):
        value = polish(sample, value, np.int64(ROUGH_STEPS), ROUGH_TOL * value / (on[-1] + 1))
        if sample.stop[0]:
            break
        scan(sample)
        if held != NO_LINK:
            state[GAIN, held] = 0
        reached, misses = value, 0
        while misses <= on[-1] // 8 and not sample.stop[0]:
            link = pop_largest(state, GAIN, (PROGRESS - 1) * abs(value))
            if link == NO_LINK:
                break
            before, reached = reached, _try_switch(sample, link, reached)
            misses += reached == before
        if reached == value:
            break
        value = score(sample)
    return value
