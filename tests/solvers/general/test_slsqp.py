import numpy as np
import pytest

import rrmzoo
from solvers import InputError, Interference, MultiCell, SingleLink, SolverError, equal_power, solve
from solvers.general.slsqp import slsqp
from solvers.problems.interference import InterferenceForm
from solvers.problems.limits import Limit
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


@pytest.mark.parametrize("snr_db", [60, 120])
def test_cells_at_a_high_snr_end_near_solve(snr_db):
    gain = np.random.default_rng(0).exponential(size=(4, 4, 2, 4))
    problem = MultiCell(gain, noise=1, max_power=10 ** (snr_db / 10))
    assert problem.value(slsqp(problem)).mean() > 0.97 * problem.value(solve(problem)).mean()


def test_more_starts_find_what_one_misses():
    problem = Interference(np.ones((3, 3)) + np.eye(3), noise=0.01, max_power=1)
    assert problem.value(slsqp(problem)) < 4
    assert problem.value(slsqp(problem, starts=4)) == pytest.approx(np.log2(201))


class CancellingForm(InterferenceForm):
    """Receivers that remove all interference, under a limit of the user's own."""

    def rates(self, fraction):
        return self.capacity(self.direct * fraction)

    @property
    def limits(self):
        return (*super().limits, Sphere(self.xp))


class Sphere(Limit):
    ENFORCED = False

    def margin(self, fraction):
        return 1 - self.xp.sum(fraction**2, axis=-1, keepdims=True)


class Cancelling(Interference):
    FORM = CancellingForm


@pytest.mark.parametrize("solver", [slsqp, solve])
@pytest.mark.parametrize("objective, expected", [("rate", [1, 1]), ("max-min", [3**0.5, 3**-0.5])])
def test_a_users_own_physics_and_limits_are_served(solver, objective, expected):
    gain = [[30, 50], [50, 30 if objective == "rate" else 90]]
    power = solver(Cancelling(gain, noise=1, max_power=2, objective=objective))
    np.testing.assert_allclose(power, 2 * np.divide(expected, np.hypot(*expected)), rtol=1e-4)


def test_problems_with_an_exact_solver_are_refused():
    with pytest.raises(InputError, match="leaves SingleLink to solvers of its own; use solve"):
        slsqp(SingleLink([1, 2], noise=1, max_power=1))
