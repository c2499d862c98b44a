"""The baseline `strongest_links` over neighbour lists."""

import numpy as np

from solvers.arrays import FloatArray
from solvers.problems.sparse_interference import SparseInterference
from solvers.registry import serves

_TRIES = 32


@serves(SparseInterference, name="strongest_links")
def strongest_sparse(problem: SparseInterference) -> FloatArray:
    """Give full power to the n strongest links, with the n that suits the whole batch best.

    Of more than 32 links, it tries 32 evenly spaced n and the powers of two.
    """
    links = problem.shape[1]
    counts = np.union1d(np.linspace(1, links, _TRIES).round(), 2 ** np.arange(links.bit_length()))
    rank, merit = np.empty(problem.power_shape, np.intp), np.zeros(len(counts))
    for rows in problem.pieces():
        form = problem[rows].form()
        order = np.argsort(-form.weights * form.capacity(form.direct), kind="stable")
        rank[rows] = np.argsort(order)
        merit += [form.value(1.0 * (rank[rows] < count)).sum() for count in counts]
    return problem.as_given(problem.to_watts(rank < counts[np.argmax(merit)]))
