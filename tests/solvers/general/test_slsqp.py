import numpy as np
import pytest

import rrmzoo
from solvers import InputError, Interference, MultiCell, SolverError, equal_power, solve
from solvers.general.slsqp import slsqp
from solvers.single_cell.water_filling import water_filling


@pytest.mark.parametrize("snr_db", [-60, 0, 40])
def test_one_cell_is_water_filling(snr_db):
    gain = np.random.default_rng(0).exponential(size=(2, 3, 1, 6))
    problem = MultiCell(gain, noise=1, max_power=10 ** (snr_db / 10), shares=[0.5, 0.3, 0.1])
    np.testing.assert_allclose(
        problem.sum_rate(slsqp(problem)), problem.sum_rate(water_filling(problem)), rtol=1e-6
    )


def test_the_lighter_of_two_clashing_links_is_switched_off():
    problem = Interference([[9, 8], [8, 9]], noise=1, max_power=2, weights=[1, 3])
    np.testing.assert_allclose(slsqp(problem), [0, 2], atol=1e-6)


@pytest.mark.parametrize("scenario", ["cellular", "ad-hoc"])
def test_it_leaves_its_start(scenario):
    problem = rrmzoo.generate(scenario, samples=8, seed=0)
    power = slsqp(problem)
    gained = problem.sum_rate(power) / problem.sum_rate(equal_power(problem))
    assert problem.feasible(power).all()
    assert gained.min() >= 1 - 1e-9 and gained.mean() > 1.02
    np.testing.assert_array_equal(slsqp(problem[5]), power[5])


def test_running_out_of_iterations_is_an_error(monkeypatch):
    monkeypatch.setitem(slsqp.__wrapped__.__globals__, "MAX_ITERATIONS", 1)
    with pytest.raises(SolverError, match="sample 0: iteration limit"):
        slsqp(rrmzoo.generate("cellular", samples=1, seed=0, stations=3, users=9, subcarriers=4))


def test_a_sample_too_large_is_refused():
    with pytest.raises(InputError, match="not 5,000; use solve"):
        slsqp(MultiCell(np.ones((50, 2, 100)), noise=1, max_power=1))


def test_a_run_that_strays_is_repeated_within_bounds():
    problem = rrmzoo.generate("cellular", samples=1000, subcarriers=8)[173]
    assert problem.sum_rate(slsqp(problem)) > 0.97 * problem.sum_rate(solve(problem))
