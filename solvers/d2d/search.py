"""D2D at any size: a search over who uses which channel, with a continuous polish of each try."""

import functools
import itertools
import math

import numpy as np

from solvers.arrays import FloatArray
from solvers.d2d.kernels.multi_start import KEEP
from solvers.d2d.pairs import as_pairs
from solvers.d2d.polish import polish
from solvers.problems import D2D
from solvers.problems.d2d import D2DForm
from solvers.support.parallel import allocate_in_pieces

_MOST_PATTERNS = 64
_MOST_TRIES = 400
_TRIES_A_POWER = 12
_TRIES_AT_ONCE = 64


def search_d2d(problem: D2D) -> FloatArray:
    """Return the best local optimum found for the problem's objective.

    A sample for which no start meets every minimum rate gets the least shortfall found, within
    the budgets and the interference limit.
    """
    return allocate_in_pieces(problem, _fractions, grain=4)


def _fractions(form: D2DForm) -> FloatArray:
    tries, ceiling = _tries(*form.leak.shape[1:]), _ceiling(form)[:, np.newaxis]
    best = np.zeros(form.leak.shape)
    for first in range(0, len(tries), _TRIES_AT_ONCE):
        some = tries[first : first + _TRIES_AT_ONCE]
        even = 1.0 / np.maximum((some > 0).sum(axis=-1, keepdims=True), 1)
        starts = np.where(some > 0, 0.9 * np.minimum(even, ceiling), some)
        best = polish(*as_pairs(form), starts, best)
    return best


def _ceiling(form: D2DForm) -> FloatArray:
    """Return the most that a start should spend on each pair and channel."""
    ceiling = 1.0 / np.maximum(form.leak, 1.0)
    if form.pursues("power")[0]:
        enough = np.expm1(math.log(2.0) * np.minimum(form.min_rate, 100.0))[..., np.newaxis]
        return np.minimum(ceiling, enough / np.maximum(form.direct, 1.0))
    return 0.1 * ceiling if form.pursues("efficiency")[0] else ceiling


@functools.cache
def _tries(pairs: int, channels: int) -> FloatArray:
    """Return starts (tries, K, M) for `polish`, with 1 for on; the same for every sample.

    The smallest problems get every on-off pattern. The others get random patterns, and then
    changes to the best allocation so far.
    """
    if channels > 1 and (2**channels - 1) ** pairs <= _MOST_PATTERNS:
        subsets = list(itertools.product((1.0, 0.0), repeat=channels))[:-1]
        return np.array(list(itertools.product(subsets, repeat=pairs)))
    rng = np.random.default_rng(0)
    count = min(_MOST_TRIES, _TRIES_A_POWER * pairs * channels)
    fresh = rng.random((count // 4, pairs, channels)) < 0.5
    changes = [_change(rng, kind % 6, pairs, channels) for kind in range(count - len(fresh))]
    return np.concatenate([np.ones((1, pairs, channels)), fresh, changes])


def _change(rng: np.random.Generator, kind: int, pairs: int, channels: int) -> FloatArray:
    start = np.full((pairs, channels), KEEP)
    pair, rival = np.resize(rng.permutation(pairs), 2)
    here, there = np.resize(rng.permutation(channels), 2)
    if kind == 0:  # a pair takes a channel for itself
        start[:, here] = 0.0
        start[pair, here] = 1.0
    elif kind == 1:  # two channels trade their pairs
        start[:, here] -= (there - here) % channels
        start[:, there] -= (here - there) % channels
    elif kind == 2:  # two pairs trade places on two channels
        start[pair, there] = start[rival, here] = 0.0
        start[pair, here] = start[rival, there] = 1.0
    elif kind == 3:  # a pair moves to one channel
        start[pair] = 0.0
        start[pair, here] = 1.0
    elif kind == 4:  # a channel is dealt afresh
        start[:, here] = rng.random(pairs) < 0.5
    else:  # two channels split the pairs between them
        start[:, here] = rng.random(pairs) < 0.5
        start[:, there] = 1.0 - start[:, here]
    return start
