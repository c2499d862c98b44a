"""Iterated local search (Lourenço, Martin and Stützle, 2003) on one `Sample` at a time.

Descents start from the powers given, then from a pattern of reuse, single links and random powers,
and last from the best answer with one or two links switched against its will.
"""

import numpy as np
from numpy.typing import NDArray

from solvers.interference.kernels.descent import descend, polish, scan, score
from solvers.interference.kernels.random_starts import try_random_starts
from solvers.interference.kernels.sample import (
    BEST,
    CEILING,
    DIRECT,
    DISTURBANCE,
    GAIN,
    NO_LINK,
    OUTSIDE_COST,
    POWER,
    QUEUE,
    SEED,
    SPARE,
    WEIGHT,
    WORK,
    Sample,
    copy_row,
    draw,
    goes_on,
    keep_better,
    pop_largest,
)
from solvers.interference.kernels.tiles import CAUSED
from solvers.support.compiling import kernel
from solvers.support.lanes import (
    WIDTH,
    bits,
    largest,
    load,
    log1p,
    lowest_bit,
    maximum,
    spread,
    store,
    where,
)

FEW_ON = 20
"""With more links on than this, a start from one link takes long and gets less of the work."""
FINE_STEPS = 100
PROMISING = 0.85
"""The share of the best sum rate that the pattern of reuse needs, to be worth a descent."""
NEIGHBOUR = 0.5
"""A link's neighbours hear it at over this share of its largest cross SNR."""


@kernel
def _set_alone(state: NDArray, link: int) -> None:
    for at in range(0, state.shape[1], WIDTH):
        store(state, (POWER, at), spread(0))
    if link != NO_LINK:
        state[POWER, link] = 1


@kernel
def _begin(sample: Sample, start: NDArray) -> float:
    """Make the BEST the better of `start` and the best link alone, and descend from `start`.

    This leaves the links in the QUEUE by the weighted rate that each would have alone.
    """
    state = sample.state
    for at in range(0, state.shape[1], WIDTH):
        alone = load(state, (WEIGHT, at)) * log1p(load(state, (DIRECT, at)))
        store(state, (QUEUE, at), alone)
        store(state, (GAIN, at), alone)
        store(state, (CEILING, at), where(alone > 0, 1, 0))
    _set_alone(state, pop_largest(state, GAIN, 0.0))
    best = score(sample)
    copy_row(state, POWER, BEST)
    for at in range(0, state.shape[1], WIDTH):
        store(state, (POWER, at), load(start, (at,)) * load(state, (CEILING, at)))
    value = score(sample)
    if value > best:
        copy_row(state, POWER, BEST)
    return keep_better(state, descend(sample, np.int64(NO_LINK)), max(value, best))


@kernel
def _set_reuse_pattern(sample: Sample) -> None:
    """Switch on a maximal independent set, in which each link silences those that it hits hardest.

    The next link is the one that hears most from those silenced. So the set grows from one place,
    and on a ring or a grid it is the regular pattern, which no few switches would reach.
    """
    cross, state, _, counters = sample[:4]
    for at in range(0, state.shape[1], WIDTH):
        store(state, (POWER, at), spread(0))
        store(state, (SPARE, at), where(load(state, (CEILING, at)) > 0, 0, -np.inf))
    while not sample.stop[0]:
        link = pop_largest(state, SPARE, -np.inf)
        if link == NO_LINK:
            break
        state[POWER, link], hardest = 1, spread(0)
        for tile in range(cross.shape[1]):
            hardest = maximum(load(cross, (CAUSED, tile, link, 0)), hardest)
        near = NEIGHBOUR * largest(hardest)
        for tile in range(cross.shape[1]):
            hit = bits(load(cross, (CAUSED, tile, link, 0)) > near)
            hit &= bits(load(state, (SPARE, tile * WIDTH)) > -np.inf)
            while hit:
                silenced, hit = tile * WIDTH + lowest_bit(hit), hit & (hit - 1)
                state[SPARE, silenced] = -np.inf
                for at in range(0, state.shape[1], WIDTH):
                    heard = load(cross, (CAUSED, at // WIDTH, silenced, 0))
                    store(state, (SPARE, at), load(state, (SPARE, at)) + heard)
        counters[WORK] += 6 * cross.shape[1] + 20


@kernel
def _try_single_links(sample: Sample, work: float, best: float) -> float:
    """Descend from each link alone, strongest first."""
    work *= min(1.0, (FEW_ON / (sample.on[-1] + 1)) ** 2)
    while goes_on(sample, work):
        link = pop_largest(sample.state, QUEUE, 0.0)
        if link == NO_LINK:
            break
        _set_alone(sample.state, link)
        best = keep_better(sample.state, descend(sample, link), best)
    return best


@kernel
def _try_switches(sample: Sample, work: float, best: float) -> float:
    """Switch one link of the BEST and descend, the closest calls first; then two at random."""
    state, links = sample.state, sample.cross.shape[2]
    if not goes_on(sample, work):
        return best
    copy_row(state, BEST, POWER)
    score(sample)
    scan(sample)
    for at in range(0, state.shape[1], WIDTH):
        power = load(state, (POWER, at))
        signal = load(state, (DIRECT, at)) * where(power > 0, power, 1)
        rate = load(state, (WEIGHT, at)) * log1p(signal / load(state, (DISTURBANCE, at)))
        store(state, (QUEUE, at), where(rate > 0, load(state, (GAIN, at)) / rate, -np.inf))
    while goes_on(sample, work):
        copy_row(state, BEST, POWER)
        link = pop_largest(state, QUEUE, -np.inf)
        if link == NO_LINK:
            link, other = draw(sample.counters, links), draw(sample.counters, links)
            state[POWER, other] = 0 if state[POWER, other] > 0 else state[CEILING, other]
        ceiling = state[CEILING, link]
        state[POWER, link] = state[CEILING, link] = 0 if state[BEST, link] > 0 else ceiling
        best = keep_better(state, descend(sample, link), best)
        state[CEILING, link] = ceiling
    return best


@kernel
def search_blocks(
    cross: NDArray,
    direct: NDArray,
    weights: NDArray,
    costs: NDArray,
    fractions: NDArray,
    afresh: bool,
    work: tuple[float, float, float],
    starts: NDArray,
    scratch: tuple,
) -> None:
    """Improve `fractions` in place. It and the arguments before it are laid out by `ByLink`.

    Args:
        afresh: Whether to try the pattern of reuse and single links, which ignore `fractions`.
        work: The vector operations, counted from a sample's beginning, after which single links,
            random starts and switches end.
        starts: Scratch for `try_random_starts`.
        scratch: The fields of `Sample` after its first.
    """
    for block in range(len(cross)):
        sample = Sample(cross[block], *scratch)
        if sample.stop[0]:
            break
        state, sample.counters[WORK], sample.counters[SEED] = sample.state, 0, 1
        for at in range(0, state.shape[1], WIDTH):
            store(state, (DIRECT, at), load(direct, (block, at)))
            store(state, (WEIGHT, at), load(weights, (block, at)))
            store(state, (OUTSIDE_COST, at), load(costs, (block, at)))
        best = _begin(sample, fractions[block])
        if afresh:
            _set_reuse_pattern(sample)
            if score(sample) > PROMISING * best:
                best = keep_better(state, descend(sample, np.int64(NO_LINK)), best)
            best = _try_single_links(sample, work[0], best)
        best = _try_switches(sample, work[2], try_random_starts(sample, starts, work[1], best))
        copy_row(state, BEST, POWER)
        value = descend(sample, np.int64(NO_LINK))
        keep_better(state, polish(sample, value, np.int64(FINE_STEPS), 0.0), best)
        for at in range(0, state.shape[1], WIDTH):
            store(fractions, (block, at), load(state, (BEST, at)))
