"""SingleLink and OFDMA by CVXPY: the independent check of water-filling."""

import contextlib

import numpy as np

from solvers.arrays import FloatArray, first_maximum
from solvers.errors import SolverError
from solvers.problems import OFDMA, SingleLink
from solvers.registry import serves

_FAINT = 1e-2
"""Below this SNR a solver resolves the logarithm's parabola better than the logarithm itself."""
_TOLERANCES = ("tol_gap_abs", "tol_gap_rel", "tol_feas")
_ACCURACY = dict.fromkeys(_TOLERANCES, 1e-10) | {f"reduced_{name}": 1e-7 for name in _TOLERANCES}
"""What Clarabel aims for, and the least that it may settle for."""


@serves(SingleLink, OFDMA, seconds=lambda problem: 1.25e-2 + 6e-5 * problem.shape[-1])
def convex(problem: SingleLink | OFDMA) -> FloatArray:
    """Return the optimum that Clarabel finds through CVXPY, one sample at a time.

    On OFDMA each subcarrier first goes to its best user, which loses nothing.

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
    programme = cp.Problem(cp.Maximize(goal), constraints)
    with contextlib.suppress(cp.SolverError):
        programme.solve(solver=cp.CLARABEL, **_ACCURACY)
    if programme.status not in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE):
        raise SolverError(f"convex did not converge on sample {index}; use water_filling.")
    return units.value / len(snr) * (snr > 0.0)
