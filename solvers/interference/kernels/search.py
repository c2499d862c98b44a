"""Iterated local search for one Interference sample at a time.

Descents start from full power, then from single links, then from the best answer with one or two
links switched against its will. The arguments are those of `solvers.interference.kernels.descent`.
"""

import numpy as np
from numpy.typing import NDArray

from solvers.interference.kernels.descent import (
    BEST,
    CEILING,
    DIRECT,
    DISTURBANCE,
    FINE_STEPS,
    GAIN,
    NO_LINK,
    POWER,
    QUEUE,
    TOLL,
    WEIGHT,
    beats,
    copy_row,
    descend,
    polish,
    pop_largest,
    scan,
    score,
)
from solvers.support.compiling import kernel
from solvers.support.lanes import (
    WIDTH,
    load,
    log1p,
    spread,
    store,
    where,
)

RESTART_SHARE = 0.5
FEW_ON = 20
"""With more links on than this, a start from one link takes long and gets less of the work."""
SCRAMBLE = 2654435761
"""Knuth's multiplicative hash."""


@kernel
def _keep_better(state: NDArray, value: float, best: float) -> float:
    if beats(value, best):
        copy_row(state, POWER, BEST)
        return value
    return best


@kernel
def _restart(cross: NDArray, state: NDArray, on: NDArray, work: NDArray, budget: int) -> float:
    """Descend from POWER, then from each link alone, strongest first; keep the BEST."""
    best = descend(cross, state, on, work, np.int64(NO_LINK))
    copy_row(state, POWER, BEST)
    share = RESTART_SHARE * budget * min(1.0, (FEW_ON / (on[-1] + 1)) ** 2)
    while work[0] < share:
        link = pop_largest(state, QUEUE, 0.0)
        if link == NO_LINK:
            break
        for at in range(0, state.shape[1], WIDTH):
            store(state, (POWER, at), spread(0))
        state[POWER, link] = 1
        best = _keep_better(state, descend(cross, state, on, work, link), best)
    return best


@kernel
def _kick(
    cross: NDArray, state: NDArray, on: NDArray, work: NDArray, budget: int, best: float
) -> None:
    """Switch one link of the BEST and descend, the closest calls first; then switch two."""
    links = cross.shape[2]
    copy_row(state, BEST, POWER)
    score(cross, state, on, work)
    scan(cross, state, on, work)
    for at in range(0, state.shape[1], WIDTH):
        power = load(state, (POWER, at))
        sinr = (
            load(state, (DIRECT, at)) * where(power > 0, power, 1) / load(state, (DISTURBANCE, at))
        )
        stake = load(state, (WEIGHT, at)) * log1p(sinr)
        store(state, (QUEUE, at), where(stake > 0, load(state, (GAIN, at)) / stake, -np.inf))
    turn = 0
    while work[0] < budget:
        copy_row(state, BEST, POWER)
        link = pop_largest(state, QUEUE, -np.inf)
        if link == NO_LINK:
            turn += 1
            link, other = turn % links, (turn * SCRAMBLE >> 12) % links
            state[POWER, other] = 0 if state[POWER, other] > 0 else state[CEILING, other]
        ceiling = state[CEILING, link]
        state[POWER, link] = state[CEILING, link] = 0 if state[BEST, link] > 0 else ceiling
        best = _keep_better(state, descend(cross, state, on, work, link), best)
        state[CEILING, link] = ceiling


@kernel
def search_blocks(
    cross: NDArray,
    direct: NDArray,
    weights: NDArray,
    tolls: NDArray,
    fractions: NDArray,
    resume: bool,
    budget: int,
    state: NDArray,
    on: NDArray,
    work: NDArray,
) -> None:
    """Improve `fractions`, spending about `budget` vector operations a sample.

    With `resume`, no descent starts afresh from a single link.
    """
    for block in range(len(cross)):
        for at in range(0, state.shape[1], WIDTH):
            store(state, (DIRECT, at), load(direct, (block, at)))
            store(state, (WEIGHT, at), load(weights, (block, at)))
            store(state, (TOLL, at), load(tolls, (block, at)))
            alone = load(state, (WEIGHT, at)) * log1p(load(state, (DIRECT, at)))
            store(state, (QUEUE, at), alone)
            store(state, (CEILING, at), where(alone > 0, 1, 0))
            store(state, (POWER, at), where(alone > 0, load(fractions, (block, at)), 0))
        sample, work[0] = cross[block], 0
        best = _restart(sample, state, on, work, 0 if resume else budget)
        _kick(sample, state, on, work, budget, best)
        copy_row(state, BEST, POWER)
        value = descend(sample, state, on, work, np.int64(NO_LINK))
        polish(sample, state, on, work, value, np.int64(FINE_STEPS), 0.0)
        for at in range(0, state.shape[1], WIDTH):
            store(fractions, (block, at), load(state, (POWER, at)))
