import numpy as np
import pytest

from solvers import D2D, MultiCell
from solvers.general.gradients import efficiency_gradient, multicell_gradient, rate_jacobian

RNG = np.random.default_rng(0)
CELLS = MultiCell(RNG.exponential(size=(2, 5, 3, 4)), noise=0.1, max_power=[1, 2, 3])
PAIRS = D2D(
    RNG.exponential(size=(2, 4, 4, 2)),
    noise=0.1,
    max_power=[1, 2, 3],
    cellular_power=0.2,
    interference_limit=1,
    circuit_power=[0.5, 1, 2],
)


@pytest.mark.parametrize(
    "problem, formula, derivative",
    [
        (CELLS, "sum_rate", multicell_gradient),
        (PAIRS, "rates", rate_jacobian),
        (PAIRS, "efficiency", efficiency_gradient),
    ],
)
def test_derivatives_match_finite_differences(problem, formula, derivative):
    form, point = problem.form(), np.random.default_rng(1).uniform(0.1, 1, problem.power_shape)
    function, analytic = getattr(form, formula), derivative(form, point)
    for row, column in np.ndindex(point.shape[1:]):
        nudge = np.zeros_like(point)
        nudge[:, row, column] = 1e-6
        slope = (function(point + nudge) - function(point - nudge)) / 2e-6
        np.testing.assert_allclose(analytic[..., row, column], slope, atol=1e-7)
