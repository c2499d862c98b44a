"""Allocations that need no optimisation: what a network or a solver has to beat."""

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import FloatArray
from solvers.problems import Interference, Problem
from solvers.problems.form import Form
from solvers.registry import serves
from solvers.scope import EVERYTHING, Scope
from solvers.support.parallel import allocate_in_pieces

_GRAIN = 4096
_PAST_ANY_BUDGET = 1e12


def even_fractions(form: Form) -> FloatArray:
    """Return `equal_power` as fractions of the budget."""
    return form.project(_PAST_ANY_BUDGET * form.even())


@serves(EVERYTHING, baseline=True)
def equal_power(problem: Problem) -> NDArray:
    """Spread each budget evenly, whatever the channel.

    That is full power on Interference and round robin on OFDMA. Powers are then scaled down to
    any shared budget or interference limit.
    """
    return allocate_in_pieces(problem, even_fractions, _GRAIN)


@serves(EVERYTHING, baseline=True, batch_dependent=True)
def random_power(problem: Problem, seed: int = 0) -> NDArray:
    """Draw each power uniformly between zero and the budget, and project onto the limits."""
    # A stream of its own, so that channels drawn with the same seed are independent of it.
    rng, shape = np.random.default_rng([seed, 2]), problem.power_shape
    fraction = rng.normal(size=(*shape, 2)) if problem.FORM.COMPLEX else rng.random(shape)
    for rows in problem.pieces():
        fraction[rows] = problem[rows].form().project(fraction[rows])
    return problem.as_given(problem.to_watts(fraction))


@serves(Scope(Interference, None, None), baseline=True, batch_dependent=True)
def strongest_links(problem: Interference) -> FloatArray:
    """Give full power to the n strongest links, with the n that suits the whole batch best.

    Links are ranked by the weighted rate that each would have alone.
    """
    rank = np.empty(problem.power_shape, dtype=np.intp)
    merit = np.zeros(problem.shape[1])
    for rows in problem.pieces():
        form = problem[rows].form()
        order = np.argsort(-form.weights * form.capacity(form.direct), axis=-1, kind="stable")
        rank[rows] = np.argsort(order, axis=-1)
        tries = [form.project(1.0 * (rank[rows] <= last)) for last in range(len(merit))]
        rates = form.candidate_rates(np.stack(tries, axis=1))
        for last, fraction in enumerate(tries):
            merit[last] += form.objective.value(form, rates[:, last], form.power(fraction)).sum()
    fraction = 1.0 * (rank <= np.argmax(problem.objective.sense * merit))
    for rows in problem.pieces():
        fraction[rows] = problem[rows].form().project(fraction[rows])
    return problem.as_given(problem.to_watts(fraction))
