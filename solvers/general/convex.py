"""The convex problems by CVXPY: the independent check of the exact solvers."""

import contextlib
import warnings
from typing import Any

import numpy as np

from solvers.arrays import FloatArray, first_maximum
from solvers.errors import SolverError
from solvers.general.baselines import even_fractions
from solvers.general.geometric import OBJECTIVES, geometric_program
from solvers.problems import OFDMA, Interference, SingleLink
from solvers.registry import serves
from solvers.scope import Scope

_FAINT = 1e-2
"""Below this SNR a solver resolves the logarithm's parabola better than the logarithm itself."""
_TOLERANCES = ("tol_gap_abs", "tol_gap_rel", "tol_feas")
_ACCURACY = dict.fromkeys(_TOLERANCES, 1e-10) | {f"reduced_{name}": 1e-7 for name in _TOLERANCES}
"""What Clarabel aims for, and the least that it may settle for."""


def _run(programme: Any, index: int) -> bool:
    """Solve a CVXPY problem, and return whether it has a solution."""
    import cvxpy as cp

    for step in (0.99, 0.8, 0.5):  # exponential cones stall less with shorter steps
        with contextlib.suppress(cp.SolverError), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # "inaccurate" still means the reduced tolerances
            programme.solve(cp.CLARABEL, warm_start=False, max_step_fraction=step, **_ACCURACY)
        if programme.status in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE, cp.INFEASIBLE):
            return programme.status != cp.INFEASIBLE
    raise SolverError(f"convex did not converge on sample {index}; use solve.")


@serves(SingleLink, OFDMA, seconds=lambda problem: 1.25e-2 + 6e-5 * problem.shape[-1])
def convex(problem: SingleLink | OFDMA) -> FloatArray:
    """Return the optimum that Clarabel finds through CVXPY, one sample at a time.

    On OFDMA each subcarrier first goes to its best user, which loses nothing. On Interference it
    serves max-min, proportional fairness and least power, and gives equal power to a sample that
    has no solution.

    Raises:
        SolverError: If a sample does not converge.
    """
    fraction = np.zeros(problem.power_shape)
    for index in range(len(problem)):
        form = problem[index : index + 1].form()
        snr = form.snr.reshape(-1, problem.shape[-1])
        best = snr.max(axis=0)
        if best.any():
            chosen = _spread(best, index) * first_maximum(np, snr, axis=0)
            fraction[index] = form.project(chosen.reshape(form.snr.shape))[0]
    return problem.as_given(problem.to_watts(fraction))


def _spread(snr: FloatArray, index: int) -> FloatArray:
    """Maximise Σ ln(1 + snr·fraction), scaled so that the solver sees numbers near 1."""
    import cvxpy as cp

    units = cp.Variable(len(snr), nonneg=True)
    slope = snr / len(snr)
    constraints = [cp.sum(units) == len(snr)]
    if snr.max() < _FAINT:
        goal = (slope @ units - 0.5 * slope**2 @ cp.square(units)) / slope.max()
    else:
        # The geometric mean as a tree of second-order cones: exponential cones often stall.
        width = 1 << (len(snr) - 1).bit_length()
        means = cp.multiply(slope / (1.0 + slope), units) + 1.0 / (1.0 + slope)
        means = cp.hstack([means, np.ones(width - len(snr))]) if width > len(snr) else means
        while means.size > 1:
            left, right, means = means[::2], means[1::2], cp.Variable(means.size // 2)
            constraints.append(cp.SOC(left + right, cp.vstack([2.0 * means, left - right])))
        goal = width * (means[0] - 1.0)
    _run(cp.Problem(cp.Maximize(goal), constraints), index)
    return units.value / len(snr) * (snr > 0.0)


@serves(
    Scope(Interference, OBJECTIVES, None),
    name="convex",
    seconds=lambda problem: 1e-2 * problem.shape[1] + 3e-4 * problem.shape[1] ** 2,
)
def _links(problem: Interference) -> FloatArray:
    fraction = np.zeros(problem.power_shape)
    for index in range(len(problem)):
        form, found = problem[index : index + 1].form(), fraction[index : index + 1]
        programme, log_fraction, links = geometric_program(form)
        if len(links) and _run(programme, index):
            found[0, links] = np.exp(log_fraction.value)
        elif len(links):
            found[:] = even_fractions(form)
        found[:] = form.project(found)
    return problem.as_given(problem.to_watts(fraction))
