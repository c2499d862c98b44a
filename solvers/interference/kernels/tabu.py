"""Tabu search (Glover, 1989) over which links are on, with every flip scored at once in lanes."""

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import FloatArray
from solvers.support.compiling import kernel
from solvers.support.lanes import WIDTH, load, log1p, maximum, minimum, spread_double, store, where

# Rows of `links`. Rates are in nats, and a link earns its BONUS if its rate reaches its NEED.
DIRECT, SELF, WEIGHT, NEED, BONUS, CAP, PORTION, GROUP, ON, BEST = range(10)
DISTURBANCE, SPENT, SCORE, FREE_AT = range(10, 14)
ROWS = 14

_SCRAMBLE = 2654435761
"""Knuth's multiplicative hash, which varies how long a link stays tabu."""


@kernel
def _score_flips(cross: FloatArray, links: FloatArray) -> None:
    """Set SCORE to the objective with each link flipped, or to −∞ if that breaks its budget."""
    count = len(cross)
    for at in range(0, links.shape[1], WIDTH):
        disturbance, spent = load(links, (SELF, at)) + 1, load(links, (PORTION, at))
        group = load(links, (GROUP, at))
        for j in range(count):
            if links[ON, j]:
                disturbance += load(cross, (j, 1, at))
                apart = group - links[GROUP, j]
                spent += where(apart * apart > 0, spread_double(0), links[PORTION, j])
        store(links, (DISTURBANCE, at), disturbance)
        store(links, (SPENT, at), spent)
    for at in range(0, links.shape[1], WIDTH):
        on = load(links, (ON, at))
        rate = log1p(load(links, (DIRECT, at)) / load(links, (DISTURBANCE, at)))
        own = load(links, (WEIGHT, at)) * minimum(rate, load(links, (CAP, at)))
        own += where(rate > load(links, (NEED, at)), load(links, (BONUS, at)), 0)
        score = where(on > 0, 0 - own, where(load(links, (SPENT, at)) > 1 + 1e-9, -np.inf, own))
        for j in range(count):
            if links[ON, j]:
                after = maximum(load(cross, (j, 0, at)) * (1 - 2 * on) + links[DISTURBANCE, j], 1)
                rate = log1p(links[DIRECT, j] / after)
                score += links[WEIGHT, j] * minimum(rate, links[CAP, j])
                score += where(rate > links[NEED, j], spread_double(links[BONUS, j]), 0)
        store(links, (SCORE, at), score)


@kernel
def tabu_search(
    cross: FloatArray, links: FloatArray, steps: int, spell: int, stop: NDArray
) -> None:
    """Set each sample's BEST. Every `spell` steps, the search starts again from one link.

    Args:
        cross: The SNRs that link j hears, then those that it causes, with its own at zero; shape
            (S, K, 2, padded K).
        links: Shape (S, ROWS, padded K), with the rows before ON filled in.
    """
    for s in range(len(cross)):
        sample, count, record = links[s], cross.shape[1], 0.0
        for step in range(steps):
            if stop[0]:
                return
            scramble = step * _SCRAMBLE >> 12
            if step % spell == 0:
                for k in range(count):
                    sample[ON, k] = sample[FREE_AT, k] = 0.0
            _score_flips(cross[s], sample)
            chosen, top = -1, -np.inf
            for k in range(count):
                score = sample[SCORE, k] if sample[DIRECT, k] > 0.0 else -np.inf
                allowed = sample[FREE_AT, k] <= step or score > record * (1 + 1e-9)
                if step and step % spell == 0:
                    allowed = k == scramble % count
                if allowed and score > top:
                    chosen, top = k, score
            if chosen >= 0:
                sample[ON, chosen] = 1.0 - sample[ON, chosen]
                sample[FREE_AT, chosen] = step + 2 + scramble % min(2 + count // 2, 12)
            if top > record:
                record = top
                for k in range(count):
                    sample[BEST, k] = sample[ON, k]
