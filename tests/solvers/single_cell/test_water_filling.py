import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from solvers import OFDMA, Interference, MultiCell, SingleLink, equal_power
from solvers.errors import WrongProblemError
from solvers.general.convex import convex
from solvers.single_cell.water_filling import water_filling


def fading(*shape, seed=0):
    return np.random.default_rng(seed).exponential(size=shape)


def test_the_published_water_level():
    gain = np.array([1.9, 1.76, 1.76, 1.35, 1.35, 0.733, 0.733, 0.1]) ** 2
    power = water_filling(SingleLink(gain, noise=0.181, max_power=8))
    np.testing.assert_allclose(power, np.maximum(1.29134061296 - 0.181 / gain, 0), atol=1e-10)


@pytest.mark.parametrize("snr_db", [-120, -35, -20, 0, 30, 120])
@pytest.mark.parametrize("kind, shape", [(SingleLink, (3, 32)), (OFDMA, (2, 3, 11))])
def test_the_rate_equals_cvxpy(kind, shape, snr_db):
    problem = kind(fading(*shape), noise=1e-9, max_power=1e-9 * 10 ** (snr_db / 10))
    exact, reference = water_filling(problem), convex(problem)
    assert problem.feasible(exact).all() and problem.feasible(reference).all()
    np.testing.assert_allclose(problem.sum_rate(exact), problem.sum_rate(reference), rtol=1e-6)


@given(st.integers(0, 999), st.integers(1, 70), st.floats(-200, 200))
def test_wet_subcarriers_share_one_marginal_rate(seed, subcarriers, snr_db):
    snr = fading(subcarriers, seed=seed) ** 3 * 10 ** (snr_db / 10)
    power = water_filling(SingleLink(snr, noise=1, max_power=1))
    marginal = snr / (1 + snr * power)
    assert power.sum() == pytest.approx(1, rel=1e-12)
    np.testing.assert_allclose(marginal[power > 0], marginal.max(), rtol=1e-11)


def test_ties_at_very_low_snr_split_the_budget():
    problem = SingleLink([1e-40, 3e-40, 3e-40, 0], noise=1, max_power=2)
    np.testing.assert_array_equal(water_filling(problem), [0, 1, 1, 0])


@pytest.mark.parametrize("solver", [water_filling, convex])
def test_dead_rows_and_zero_budgets_get_nothing(solver):
    problem = SingleLink([[0, -0.0], [1, 2], [0, 5]], noise=1, max_power=[1, 0, 3])
    np.testing.assert_allclose(solver(problem), [[0, 0], [0, 0], [0, 3]], atol=1e-6)


def test_no_other_assignment_of_subcarriers_is_better():
    gain, noise = fading(3, 4), np.array([1.0, 0.3, 2.0])
    problem = OFDMA(gain, noise=noise, max_power=2)
    owners = np.array(list(itertools.product(range(3), repeat=4)))
    links = SingleLink(gain[owners, np.arange(4)], noise=noise[owners], max_power=2)
    best = links.sum_rate(water_filling(links)).max()
    assert problem.sum_rate(water_filling(problem)) == pytest.approx(best)


def test_each_cell_fills_to_one_level_under_its_time_shares():
    gain, serving = fading(4, 3, 6), np.array([0, 0, 2, 0])
    shares = np.array([0.7, 0.2, 0.5, 0.0])
    problem = MultiCell(gain, noise=1, max_power=[3, 1, 5], serving=serving, shares=shares)
    power = water_filling(problem)
    floors = 1 / gain[np.arange(4), serving]
    assert not power[3].any()
    for users, budget in (([0, 1], 3), ([2], 5)):
        level = (power + floors)[users].min()
        np.testing.assert_allclose(power[users], np.maximum(level - floors[users], 0), atol=1e-12)
        assert shares[users] @ power[users].sum(axis=1) == pytest.approx(budget)


def test_an_answer_does_not_depend_on_the_batch():
    problem = SingleLink(fading(4000, 37), noise=1, max_power=10)
    power = water_filling(problem)
    assert (problem.sum_rate(power) > problem.sum_rate(equal_power(problem))).all()
    for index in (0, 1777, 3999):
        np.testing.assert_array_equal(water_filling(problem[index]), power[index])


def test_other_problems_are_refused():
    with pytest.raises(WrongProblemError, match="not Interference"):
        water_filling(Interference(np.eye(2), noise=1, max_power=1))
