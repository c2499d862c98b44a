"""Allocations that need no optimisation: what a network or a solver has to beat."""

import numpy as np

from solvers.arrays import FloatArray
from solvers.problems import OFDMA, PROBLEMS, Interference, Problem
from solvers.problems.form import Form
from solvers.registry import serves
from solvers.support.parallel import allocate_in_pieces

_GRAIN = 4096


@serves(*PROBLEMS.values())
def equal_power(problem: Problem) -> FloatArray:
    """Spread each budget evenly, whatever the channel.

    That is full power on Interference and round robin on OFDMA. On D2D each channel is then
    scaled down to the interference limit.
    """
    shape = problem.power_shape[1:]
    pattern = np.ones(shape)
    if isinstance(problem, OFDMA):
        users, subcarriers = np.indices(shape)
        pattern = pattern * (subcarriers % shape[0] == users)

    def fractions(form: Form) -> FloatArray:
        # Far over every budget, so that the projection spends each one in full.
        return form.project(np.broadcast_to(1e12 * pattern, (len(form.snr), *shape)))

    return allocate_in_pieces(problem, fractions, _GRAIN)


@serves(*PROBLEMS.values())
def random_power(problem: Problem, seed: int = 0) -> FloatArray:
    """Draw each power uniformly between zero and the budget, and project onto the constraints."""
    # A stream of its own, so that channels drawn with the same seed are independent of it.
    fraction = np.random.default_rng([seed, 2]).random(problem.power_shape)
    for rows in problem.pieces():
        fraction[rows] = problem[rows].form().project(fraction[rows])
    return problem.as_given(problem.to_watts(fraction))


@serves(Interference)
def strongest_links(problem: Interference) -> FloatArray:
    """Give full power to the n strongest links, with the n that suits the whole batch best.

    Links are ranked by the weighted rate that each would have alone.
    """
    rank = np.empty(problem.power_shape, dtype=np.intp)
    totals = np.zeros(problem.shape[1])
    for rows in problem.pieces():
        form = problem[rows].form()
        order = np.argsort(-form.weights * form.capacity(form.direct), axis=-1, kind="stable")
        rank[rows] = np.argsort(order, axis=-1)
        switched_on = rank[rows, np.newaxis, :] <= np.arange(len(totals))[:, np.newaxis]
        totals += form.candidate_sum_rates(switched_on.astype(np.float64)).sum(axis=0)
    return problem.as_given(problem.to_watts(rank <= totals.argmax()))
