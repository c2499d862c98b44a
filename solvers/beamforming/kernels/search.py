"""A tabu search for the uplink powers with the largest weighted sum rate, −Σ w·ln e.

In the terms of `solvers.beamforming.kernels.uplink`, user j's SINR is q_j·B_jj/e_j, and a unit of
its power costs the others

    price_j = Σ_{k≠j} w_k·q_k·|B_kj|²/e_k.

Water-filling against those prices climbs to a local optimum. The local optima differ in which
users are served, so the search switches one user on or off at a time, even at a loss, and does
not switch it back for a few moves (Glover, 1989).
"""

import math
from typing import Any

from numpy.typing import NDArray

from solvers.beamforming.kernels.uplink import (
    ERROR,
    FREE,
    LEAK,
    OWN,
    POWER,
    WEIGHT,
    begin,
    leaks,
    receive,
)
from solvers.support.compiling import kernel
from solvers.support.lanes import WIDTH, load, log1p, maximum, spread_double, store, total, where

PRICE, SCRATCH, BEFORE, TARGET, LOCKED_UNTIL, ROWS = range(FREE, FREE + 6)

_CLIMB_STEPS = 60
_SETTLED = 1e-7


@kernel
def _evaluate(matrices: NDArray, state: NDArray) -> float:
    """Return the weighted sum rate in nats at POWER, and fill in PRICE."""
    receive(matrices, state)
    value = spread_double(0)
    for at in range(0, state.shape[1], WIDTH):
        weight, ratio = (
            load(state, (WEIGHT, at)),
            load(state, (POWER, at)) / load(state, (ERROR, at)),
        )
        store(state, (SCRATCH, at), weight * ratio)
        value += weight * log1p(ratio * load(state, (OWN, at)))
    for at in range(0, state.shape[1], WIDTH):
        store(state, (PRICE, at), leaks(matrices, state[SCRATCH], at))
    return total(value)


@kernel
def _water_fill(state: NDArray, users: int) -> None:
    """Put max(w_j/(price_j + μ) − e_j/B_jj, 0) in TARGET, with the μ that makes them sum to 1.

    Newton's method finds μ from below, starting where the first user alone takes the budget.
    """
    multiplier = -math.inf
    for user in range(users):
        state[SCRATCH, user] = math.inf
        if state[WEIGHT, user] * state[OWN, user] > 0:
            state[SCRATCH, user] = state[ERROR, user] / state[OWN, user]
            alone = state[WEIGHT, user] / (1 + state[SCRATCH, user]) - state[PRICE, user]
            multiplier = max(multiplier, alone)
    spent = 0.0
    for _ in range(20):
        spent = slope = 0.0
        for user in range(users):
            inverse = 1 / (state[PRICE, user] + multiplier)
            power = state[WEIGHT, user] * inverse - state[SCRATCH, user]
            state[TARGET, user] = power if power > 0 else 0.0
            if power > 0:
                spent += power
                slope += state[WEIGHT, user] * inverse * inverse
        if not spent > 1 + 1e-4:
            break
        multiplier += (spent - 1) / slope
    for user in range(users):
        usable = 0 < spent < math.inf
        state[TARGET, user] = state[TARGET, user] / spent if usable else state[POWER, user]


@kernel
def _climb(matrices: NDArray, state: NDArray, stop: NDArray) -> float:
    """Take water-filling steps, halving one that loses, and return the value reached."""
    users, stride = matrices.shape[1], 1.0
    value = reached = _evaluate(matrices, state)
    for _ in range(_CLIMB_STEPS):
        if reached >= value:
            _water_fill(state, users)
            for user in range(users):
                state[BEFORE, user] = state[POWER, user]
        for user in range(users):
            state[POWER, user] = (1 - stride) * state[BEFORE, user] + stride * state[TARGET, user]
        reached = _evaluate(matrices, state)
        if abs(reached - value) <= _SETTLED * value or stop[0]:
            break
        value, stride = (reached, min(2 * stride, 1.0)) if reached > value else (value, stride / 2)
    return reached


@kernel
def _log(x: Any) -> Any:
    size = log1p(where(x > 1, x, 1 / maximum(x, 1e-30)) - 1)
    return where(x > 1, size, 0 - size)


@kernel
def _switching_gains(matrices: NDArray, state: NDArray) -> None:
    """Put each user's power after a switch in TARGET, and what the switch gains in SCRATCH.

    A change δ in q_j divides e_j by 1 + δ·B_jj, and adds δ·q_k·|B_kj|²/(1 + δ·B_jj) to each other
    e_k. That is exact. Scaling all powers back to the budget is counted at its multiplier,
    Σ q_j·(w_j·B_jj − price_j).
    """
    users, served, multiplier = matrices.shape[1], 0.0, 0.0
    for user in range(users):
        weight, power = state[WEIGHT, user], state[POWER, user]
        served += weight * (power > 0)
        multiplier += power * (weight * state[OWN, user] - state[PRICE, user])
    for at in range(0, state.shape[1], WIDTH):
        weight, power = load(state, (WEIGHT, at)), load(state, (POWER, at))
        target = where(power > 0, 0, weight / served)
        shrink = load(state, (ERROR, at)) + target * load(state, (OWN, at))
        gain = weight * _log(shrink) - max(multiplier, 0.0) * _log(target - power + 1)
        share = (target - power) / shrink
        for other in range(users):
            if state[POWER, other] > 0:
                added = load(matrices, (LEAK, other, at)) * (
                    state[POWER, other] / state[ERROR, other]
                )
                gain = gain - state[WEIGHT, other] * _log(share * added + 1)
        store(state, (TARGET, at), target)
        store(state, (SCRATCH, at), gain)


@kernel
def _switch(matrices: NDArray, state: NDArray, move: int, tenure: int) -> None:
    """Switch the unlocked user that gains most or loses least, if any, and lock it."""
    _switching_gains(matrices, state)
    users, chosen, most = matrices.shape[1], -1, -math.inf
    for user in range(users):
        free = state[LOCKED_UNTIL, user] < move and state[POWER, user] < 1
        if free and state[WEIGHT, user] * state[OWN, user] > 0 and state[SCRATCH, user] > most:
            chosen, most = user, state[SCRATCH, user]
    if chosen >= 0:
        state[POWER, chosen], state[LOCKED_UNTIL, chosen] = state[TARGET, chosen], move + tenure
        spent = 0.0
        for user in range(users):
            spent += state[POWER, user]
        for user in range(users):
            state[POWER, user] /= spent


@kernel
def search_samples(
    channels: NDArray,
    weights: NDArray,
    starts: NDArray,
    tenures: NDArray,
    best: NDArray,
    values: NDArray,
    matrices: NDArray,
    state: NDArray,
    stop: NDArray,
) -> None:
    """Search each sample from `starts` (S, U), and improve `best` and its `values` in place.

    It climbs from the start, makes its moves, and climbs again from the best that it has met.

    Args:
        tenures: For each move, how many further moves the user that it switches stays locked.
    """
    samples, users = best.shape
    last = len(tenures) + 1
    for sample in range(samples):
        begin(channels[sample], weights[sample], matrices, state)
        for user in range(users):
            state[POWER, user], state[LOCKED_UNTIL, user] = starts[sample, user], 0
        for move in range(last + 1):
            if stop[0]:
                return
            if move == last:
                for user in range(users):
                    state[POWER, user] = best[sample, user]
            elif move > 0:
                _switch(matrices, state, move, tenures[move - 1])
            value = (
                _climb(matrices, state, stop) if move in (0, last) else _evaluate(matrices, state)
            )
            if value > values[sample]:
                values[sample] = value
                for user in range(users):
                    best[sample, user] = state[POWER, user]
