import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rrmzoo
import solvers
from rrmzoo.channels import hard
from solvers import MultiCellOFDMA

pytestmark = pytest.mark.filterwarnings("ignore::rrmzoo.channels.snr_range.OutOfRangeWarning")
UNIT = {"noise": 1, "max_power": 1}


@pytest.fixture(scope="module")
def network():
    return rrmzoo.load("scheduler_net")


def test_it_comes_near_solve_with_weights(network):
    problem = rrmzoo.generate("sectors", samples=4, seed=5, sites=3)
    problem = problem.replace(weights=np.random.default_rng(0).uniform(0.3, 1, (4, 90)))
    value = problem.value(network.allocate(problem))
    assert value.mean() > 0.97 * problem.value(solvers.solve(problem)).mean()
    assert (value > 1.05 * problem.value(solvers.max_rate_scheduler(problem))).all()


@given(st.integers(0, 999), st.floats(-100, 150), st.sampled_from([1, 5]))
def test_odd_cells_get_no_less_than_from_the_usual_scheduler(network, seed, snr_db, subcarriers):
    rng = np.random.default_rng(seed)
    shape = (4, 6, 3, subcarriers)
    gain = 10 ** rng.uniform(-4, 0, shape) * (rng.random(shape) < 0.8)
    gain[0], gain[:, 0] = 0, 0
    problem = MultiCellOFDMA(
        gain,
        noise=10 ** (-snr_db / 10),
        max_power=rng.integers(3, size=(4, 3)),
        serving=rng.integers(3, size=(4, 6)),
        weights=rng.choice([0, 1e-4, 0.5, 1], (4, 6)) * 10.0 ** rng.integers(-9, 9),
        max_rate=rng.choice([0, 2, 7.4, np.inf], (4, 6)),
    )
    power, usual = network.allocate(problem), solvers.max_rate_scheduler(problem)
    assert problem.feasible(power).all()
    assert (problem.value(power) >= problem.value(usual) * (1 - 1e-5)).all()


@pytest.mark.parametrize("family", [hard.alike, hard.ring])
def test_symmetric_flat_cells(network, family):
    cells = hard.as_cells(family(3, 10, 7), 8)
    problem = MultiCellOFDMA(cells.gain, serving=cells.serving, **UNIT)
    best = problem.value(solvers.solve(problem))
    assert problem.value(network.allocate(problem)).mean() > 0.9 * best.mean()


def test_relabelling_users_and_scaling_weights_change_no_rate(network):
    problem = rrmzoo.generate("sectors", samples=3, sites=1)
    rng = np.random.default_rng(0)
    weights, order = rng.uniform(0.3, 1, 30), rng.permutation(30)
    rates = problem.rates(network.allocate(problem.replace(weights=weights)))
    shuffled = problem.replace(
        gain=problem.gain[:, order], serving=problem.serving[order], weights=1e6 * weights[order]
    )
    np.testing.assert_allclose(
        shuffled.rates(network.allocate(shuffled)), rates[:, order], atol=0.02
    )
