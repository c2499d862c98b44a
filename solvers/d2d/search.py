"""D2D at any size and for any objective, by the general solver."""

from dataclasses import replace

import numpy as np

from solvers.arrays import FloatArray
from solvers.general.ascent import Found, as_network
from solvers.general.baselines import even_fractions
from solvers.general.kernels.state import Network, Plan
from solvers.general.search import allocate, search
from solvers.problems import D2D
from solvers.problems.d2d import D2DForm
from solvers.problems.objectives import BUILT_IN
from solvers.registry import serves
from solvers.scope import Scope

FINE = Plan(phases=20, steps=25, sharpness=16.0, floor=1e-2, tolerance=1e-8)
"""Tight enough that the multipliers alone meet the limits."""
_MOST_ROUNDS, _MOST_OWN_ROUNDS = 150, 12
"""A user's objective costs more, as its marginals are numerical."""
_MOST_GAIN_ROUNDS = 5e7
"""A bound on rounds times gains, which keeps a sample of thousands of pairs to seconds."""


def pair_network(form: D2DForm) -> Network:
    """Return the pairs as the kernels take them: each channel's limit is a shared budget."""
    channel = np.arange(form.leak.shape[2])[:, np.newaxis]
    direct, cross = form.direct.swapaxes(1, 2), form.cross.transpose(0, 3, 1, 2)
    return as_network(form, direct, cross, (channel, form.leak.swapaxes(1, 2)), form.min_rate)


def or_best_effort(form: D2DForm, found: Found, rounds: float) -> FloatArray:
    """Return the fractions (S, K, M) that were found; failing those, the largest min R/min_rate."""
    best, short = found.best, ~found.met
    if short.any():
        wanted = form.min_rate
        fair = replace(form, objective=BUILT_IN["max-min"], weights=wanted, min_rate=0.0 * wanted)
        network = pair_network(fair).take(short)
        plan = FINE._replace(phases=min(FINE.phases, best.shape[1]), tolerance=1e-3)
        best[short] = search(fair, network, [best[short]], rounds, plan).leader
    return form.project(best.reshape(len(best), form.leak.shape[2], -1).swapaxes(1, 2))


@serves(Scope(D2D, None, None), name="solve")
def search_d2d(problem: D2D, effort: float = 1.0) -> FloatArray:
    """Return the best local optimum found for the problem's objective.

    A sample for which no start meets every minimum rate gets the largest share of them all that
    was found, within the budgets and the interference limit.
    """
    _, pairs, channels = problem.power_shape
    powers = pairs * channels
    most = _MOST_ROUNDS if problem.objective.built_in else _MOST_OWN_ROUNDS
    rounds = effort * min(powers**2 / (powers + 8), most, _MOST_GAIN_ROUNDS / (powers * pairs))

    def fractions(form: D2DForm) -> FloatArray:
        even = even_fractions(form).swapaxes(1, 2).reshape(-1, powers)
        return or_best_effort(form, search(form, pair_network(form), [even], rounds, FINE), rounds)

    return allocate(problem, fractions)
