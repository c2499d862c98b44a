import numpy as np
import pytest

from solvers.support.compiling import kernel
from solvers.support.lanes import WIDTH, load, log1p, maximum, store, total, where


@kernel
def capped_log(rows):
    x = load(rows, (0, 0))
    store(rows, (1, 0), where(x < 1e20, log1p(maximum(x, 0)) * 0.1, -1))
    return total(load(rows, (1, 0)))


@pytest.mark.parametrize("dtype, tolerance", [(np.float32, 1e-6), (np.float64, 1e-11)])
def test_lanes_compute_in_the_precision_of_their_array(dtype, tolerance):
    rows = np.zeros((2, WIDTH), dtype)
    rows[0] = [-3, 0, 1e-20, 1e-3, 0.39, 0.41, 0.42, 1, 1.82, 1.83, 7, 1e3, 1e9, 1e19, 1e21, 1e30]
    expected = np.where(rows[0] < 1e20, 0.1 * np.log1p(rows[0].clip(0), dtype=float), -1)
    assert capped_log(rows) == pytest.approx(expected.sum(), rel=tolerance)
    np.testing.assert_allclose(rows[1], expected, rtol=tolerance)
