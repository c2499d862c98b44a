"""D2D at any size: a search over who uses which channel, with a continuous polish of each try."""

import functools
import itertools
import math

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import FloatArray
from solvers.d2d_polish import KEEP, polish
from solvers.pairs import as_pairs
from solvers.parallel import allocate_in_pieces
from solvers.problems import D2D
from solvers.problems.d2d import D2DForm

_MOST_PATTERNS = 64
_MOST_MOVES = 200
_SAMPLES_AT_ONCE = 64


def search_d2d(problem: D2D) -> FloatArray:
    """Return the best local optimum found for the problem's objective.

    A sample for which no start meets every minimum rate gets the least shortfall found, within
    the budgets and the interference limit.
    """
    return allocate_in_pieces(problem, _fractions, grain=4)


def _fractions(form: D2DForm) -> FloatArray:
    tries = _tries(*form.leak.shape[1:])
    channels_used = np.maximum((tries > 0).sum(axis=-1, keepdims=True), 1)
    level = np.minimum(1.0 / channels_used, _ceiling(form)[:, np.newaxis])
    starts = np.where(tries > 0, 0.9 * level, tries)
    return polish(*as_pairs(form), starts, np.zeros(form.leak.shape))


def _ceiling(form: D2DForm) -> FloatArray:
    """Return the most that a start should spend on each pair and channel."""
    ceiling = 1.0 / np.maximum(form.leak, 1.0)
    if form.pursues("power")[0]:
        enough = np.expm1(math.log(2.0) * np.minimum(form.min_rate, 100.0))[..., np.newaxis]
        return np.minimum(ceiling, enough / np.maximum(form.direct, 1.0))
    return 0.1 * ceiling if form.pursues("efficiency")[0] else ceiling


@functools.cache
def _tries(pairs: int, channels: int) -> NDArray[np.float64]:
    """Return on-off patterns (tries, K, M) of 1, 0 and `KEEP`, the same for every sample.

    Small problems get every pattern. Larger ones get changes to the best allocation so far.
    """
    if channels < 7 and (2**channels - 1) ** pairs <= _MOST_PATTERNS and channels > 1:
        subsets = list(itertools.product((1.0, 0.0), repeat=channels))[:-1]
        return np.array(list(itertools.product(subsets, repeat=pairs)))
    rng = np.random.default_rng(0)
    count = min(_MOST_MOVES, 6 * pairs * channels)
    tries = np.full((count, pairs, channels), KEEP)
    tries[0] = 1.0
    for index, pattern in enumerate(tries[1:]):
        pair, channel = divmod(index * 1 % (pairs * channels), channels)
        pair, channel = rng.integers(pairs), rng.integers(channels)
        kind = index % 4
        if kind == 0:
            pattern[:, channel] = 0.0
            pattern[pair, channel] = 1.0
        elif kind == 1:
            pattern[pair] = 0.0
            pattern[pair, channel] = 1.0
        elif kind == 2:
            pattern[:, channel] = rng.random(pairs) < 0.5
        else:
            other = rng.integers(channels)
            pattern[:, channel] = rng.random(pairs) < 0.5
            pattern[:, other] = 1.0 - pattern[:, channel]
    return tries
