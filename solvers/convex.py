"""SingleLink and OFDMA by CVXPY: the independent check of water-filling."""

import numpy as np

from solvers.arrays import FloatArray, first_maximum
from solvers.errors import SolverError
from solvers.problems import OFDMA, SingleLink
from solvers.registry import serves

_FAINT = 1e-3
"""Below this SNR the logarithm is within 1e-6 of its parabola, which a solver can still resolve."""
_ACCURACY = {"tol_gap_abs": 1e-9, "tol_gap_rel": 1e-9, "tol_feas": 1e-9}


def _quick(problem: SingleLink | OFDMA) -> bool:
    return len(problem) * (5e-3 + 5e-5 * problem.shape[-1]) < 8


@serves(SingleLink, OFDMA, quick=_quick)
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
    if snr.max() < _FAINT:
        rate = (slope @ units - 0.5 * slope**2 @ cp.square(units)) / slope.max()
    else:
        rate = cp.sum(cp.log(1.0 / (1.0 + slope) + cp.multiply(slope / (1.0 + slope), units)))
    programme = cp.Problem(cp.Maximize(rate), [cp.sum(units) == len(snr)])
    for step in (0.9, 0.7, 0.5):  # shorter steps get past a stall on exponential cones
        try:
            programme.solve(solver=cp.CLARABEL, max_step_fraction=step, **_ACCURACY)
        except cp.SolverError:
            continue
        if programme.status == cp.OPTIMAL:
            return units.value / len(snr) * (snr > 0.0)
    raise SolverError(f"convex did not converge on sample {index}; use water_filling.")
