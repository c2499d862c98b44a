import numpy as np
import pytest

from solvers.support.price_kernel import interference_price


@pytest.mark.parametrize(("signal", "disturbance"), [(0.0, 1.0), (3.0, 2.0), (1e9, 40.0)])
def test_the_price_is_the_slope_of_the_weighted_rate(signal, disturbance):
    below, above = (0.7 * np.log1p(signal / (disturbance + step)) for step in (-1e-4, 1e-4))
    assert interference_price(0.7, signal, disturbance) == pytest.approx((below - above) / 2e-4)
