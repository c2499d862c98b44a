import numpy as np
import pytest

from solvers import D2D, Interference, MultiCell
from solvers.general.gradients import Smooth, smooth

RNG = np.random.default_rng(0)
LIMITS = {"noise": 0.1, "max_power": [1, 2, 3]}
CELLS = MultiCell(RNG.exponential(size=(1, 5, 3, 4)), **LIMITS)
PAIRS = D2D(
    RNG.exponential(size=(1, 4, 4, 2)), cellular_power=1, interference_limit=1, min_rate=2, **LIMITS
)
LINKS = Interference(
    RNG.exponential(size=(1, 3, 3)), min_rate=1, total_power=2, self_gain=0.2, **LIMITS
)


@pytest.mark.parametrize("sample", [CELLS, PAIRS, LINKS])
def test_analytic_derivatives_match_the_forms_own_formulas(sample):
    analytic, numerical = smooth(sample), Smooth(sample, sample.form())
    point = np.random.default_rng(1).uniform(0.1, 1, analytic.size)
    assert type(analytic) is not Smooth
    np.testing.assert_allclose(analytic.terms(point), numerical.terms(point), atol=1e-12)
    np.testing.assert_allclose(analytic.jacobian(point), numerical.jacobian(point), atol=1e-5)
    np.testing.assert_array_equal(analytic.may_miss, numerical.may_miss)
