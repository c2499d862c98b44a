"""The general solver: an iterated local search for any objective of rates and powers.

Each round ascends from sixteen starts. The first rounds start afresh, and the others from the
leader with a link or a channel changed. The last ascents are then taken to a fine tolerance.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from solvers.arrays import FloatArray
from solvers.general.ascent import Ascent, Found, ascend_all
from solvers.general.kernels.state import WEIGHT, Network, Plan
from solvers.general.starts import starts
from solvers.problems import Problem
from solvers.problems.form import Form
from solvers.support.memory import require_memory
from solvers.support.parallel import allocate_in_pieces

_ROUGH = Plan(phases=3, steps=8, sharpness=4.0, floor=0.3, tolerance=1e-4)
_ONLY_ROUND = _ROUGH._replace(sharpness=8.0)
"""Soft penalties can push a start out of a basin along a limit, with no later round to return."""
_FRESH_SHARE = 0.2
_LENGTHY_GAINS = 50_000
"""Past this many gains in a sample, one ascent can keep Ctrl-C waiting."""


def _best_alone(network: Network) -> FloatArray:
    """Return the link of the highest weighted rate by itself, with its budget spread evenly."""
    samples, _, links = network.terms.shape
    even = np.sign(network.ceiling) / np.maximum(network.load, network.direct.shape[1] // links)
    rates = np.log1p(network.direct * even).reshape(samples, -1, links).sum(axis=1)
    chosen = (network.terms[:, WEIGHT] * rates).argmax(axis=1)[:, np.newaxis]
    return even * (np.arange(even.shape[1]) % links == chosen)


def search(
    form: Form, network: Network, seeds: Sequence[FloatArray], rounds: float, fine: Plan
) -> Found:
    """Return what the rounds find: no worse than a seed or one link alone, if those are feasible.

    Args:
        seeds: Fractions (S, M·K) to start from.
    """
    links, count = network.terms.shape[2], max(1, round(rounds))
    given = np.stack([*seeds, _best_alone(network)], axis=-1)

    def work(ascent: Ascent, rows: slice) -> None:
        for number in range(count):
            fresh = number <= _FRESH_SHARE * (count - 1)
            tries = starts(ascent.leader, network.ceiling[rows], links, number, fresh)
            if number == 0:
                tries[..., : len(seeds) + 1] = given[rows]
            ascent.run(
                _ROUGH if count > 1 else _ONLY_ROUND, tries, heirs=slice(1 if fresh else None)
            )
        ascent.finish(fine)

    return ascend_all(form, network, work)


def allocate(
    problem: Problem, fractions: Callable[..., FloatArray], grain: int = 400
) -> FloatArray:
    """Return the watts of `fractions(form)`, in pieces of at least `grain` gains."""
    gains = math.prod(problem.shape[1:])
    require_memory(56 * gains, problem)
    return allocate_in_pieces(problem, fractions, grain // gains, gains > _LENGTHY_GAINS)
