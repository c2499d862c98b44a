import itertools

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rrmzoo
import solvers
from rrmzoo.channels import hard
from solvers import OFDMA, InputError, MultiCellOFDMA, max_rate_scheduler, solve

UNIT = {"noise": 1, "max_power": 1}


def near_and_far(samples, shape, seed=0, **keywords):
    rng = np.random.default_rng(seed)
    gain = rng.exponential(size=(samples, *shape))
    gain *= 10 ** rng.uniform(0, 4, (samples, *shape[:-1], 1))
    kind = MultiCellOFDMA if len(shape) == 3 else OFDMA
    return kind(gain, weights=10 ** rng.uniform(-1, 0, (samples, shape[0])), **UNIT | keywords)


def test_max_rate_scheduler_against_loops():
    serving, budgets = [0, 2, 0, 2, 0], np.array([2.0, 5.0, 3.0])
    problem = near_and_far(1, (5, 3, 6), serving=serving, max_power=budgets, max_rate=3)[0]
    gain, expected = problem.gain, np.zeros((5, 6))
    for b, n in itertools.product((0, 2), range(6)):
        sinr = gain[:, b, n] * budgets[b] / (6 + gain[:, 2 - b, n] * budgets[2 - b])
        offers = problem.weights * np.minimum(np.log2(1 + sinr), 3) * np.equal(serving, b)
        expected[offers.argmax(), n] = budgets[b] / 6
    np.testing.assert_allclose(max_rate_scheduler(problem), expected)


@pytest.mark.parametrize("max_rate, worst", [(np.inf, 0.999), (4, 0.97)])
@pytest.mark.parametrize("shape", [(4, 2, 2), (5, 3, 1), (3, 3)])
def test_solve_against_exhaustive_search(shape, max_rate, worst):
    problem = near_and_far(8, shape, max_rate=max_rate)
    grid, power = solvers.exhaustive(problem), solve(problem)
    assert problem.feasible(grid).all() and problem.feasible(power).all()
    ratio = problem.value(power) / problem.value(grid)
    assert ratio.min() > worst and np.median(ratio) == pytest.approx(1, abs=0.005)


def test_exhaustive_search_refuses_what_it_cannot_finish():
    with pytest.raises(InputError, match="use solve"):
        solvers.exhaustive(near_and_far(1, (6, 3, 8)))


def test_one_cell_against_cvxpy_on_every_assignment():
    problem = near_and_far(4, (2, 3), seed=1, max_rate=[6, 9])
    power = cp.Variable(3, nonneg=True)
    for one, found in zip((problem[s] for s in range(4)), solve(problem), strict=True):
        optima = []
        for users in map(list, itertools.product(range(2), repeat=3)):
            gain = one.gain[users, range(3)]
            rates = cp.minimum(cp.log1p(cp.multiply(gain, power)) / np.log(2), one.max_rate[users])
            best = cp.Problem(cp.Maximize(one.weights[users] @ rates), [cp.sum(power) <= 1])
            optima.append(best.solve())
        assert one.value(found) == pytest.approx(max(optima), rel=1e-5)


def test_a_flat_cell_splits_its_band_where_two_users_tie():
    gain, weights = np.array([1e3, 30.0]), np.array([1, 2])
    problem = OFDMA(np.outer(gain, np.ones(32)), noise=1, max_power=32, weights=weights)
    counts = np.stack([np.arange(33), 32 - np.arange(33)], axis=1)
    level = (32 + counts @ (1 / gain)) / (counts @ weights)
    values = (counts * weights * np.log2(np.outer(level, weights * gain))).sum(axis=1)
    assert 0 < values.argmax() < 32
    assert problem.value(solve(problem)) == pytest.approx(values.max(), rel=1e-5)


def test_no_power_is_spent_above_the_cap():
    problem = OFDMA([[1e3, 1e2, 1e4], [10, 1e3, 10]], max_rate=4, **UNIT)
    power = solve(problem)
    assert problem.value(power) == pytest.approx(12)
    assert power.sum() == pytest.approx(15 * (1e-3 + 1e-3 + 1e-4), rel=0.01)


@pytest.mark.parametrize("users_a_cell", [1, 10])
def test_symmetric_flat_cells_find_the_reuse_pattern(users_a_cell):
    gain = np.repeat((np.eye(8) + 0.5 * (1 - np.eye(8))) * 1e4, users_a_cell, axis=0)
    problem = MultiCellOFDMA(gain[..., None] * np.ones(16), **UNIT)
    assert problem.value(solve(problem)) == pytest.approx(16 * np.log2(1 + 1e4 / 2), rel=1e-4)


def test_one_user_a_cell_on_one_subcarrier_matches_interference():
    links = hard.uneven(0, hard.line_of_sight(0, 20, 12))
    cells = MultiCellOFDMA(links.gain[..., None], serving=np.arange(12), **links.keywords())
    assert (cells.value(solve(cells)) >= 0.9999 * links.value(solve(links))).all()


def test_sectors_gain_over_equal_power_and_more_with_effort():
    problem = rrmzoo.generate("sectors", samples=3, sites=2)
    problem = problem.replace(weights=1 / (0.1 + problem.rates(solvers.equal_power(problem))))
    power, thorough = solve(problem), solve(problem, effort=10)
    assert (problem.value(power) > 1.05 * problem.value(max_rate_scheduler(problem))).all()
    assert problem.value(thorough).mean() > problem.value(power).mean()
    np.testing.assert_array_equal(solve(problem[1]), power[1])


@given(st.integers(0, 999), st.floats(-200, 200), st.sampled_from([1, 5, 17]))
def test_odd_cells_get_a_feasible_answer_no_worse_than_equal_power(seed, snr_db, subcarriers):
    rng = np.random.default_rng(seed)
    shape = (4, 5, 3, subcarriers)
    gain = 10 ** rng.uniform(-4, 0, shape) * (rng.random(shape) < 0.8)
    gain[0], gain[:, 0] = 0, 0
    problem = MultiCellOFDMA(
        gain,
        noise=10 ** (-snr_db / 10),
        max_power=rng.integers(3, size=(4, 3)),
        serving=rng.integers(3, size=(4, 5)),
        weights=rng.choice([0, 1e-6, 0.5, 1], (4, 5)) * 10.0 ** rng.integers(-50, 50),
        max_rate=rng.choice([0, 2, 7.4, np.inf], (4, 5)),
    )
    power, usual = solve(problem, effort=0.3), max_rate_scheduler(problem)
    assert problem.feasible(power).all() and problem.feasible(usual).all()
    assert (problem.value(power) >= problem.value(usual) * (1 - 1e-6)).all()


@pytest.mark.parametrize("keyword", [{"weights": [1, 2]}, {"max_rate": 3}])
@pytest.mark.parametrize("name", ["water_filling", "convex"])
def test_what_would_ignore_weights_or_a_cap_refuses(name, keyword):
    with pytest.raises(InputError, match=f"does not serve {next(iter(keyword))}; use solve"):
        getattr(solvers, name)(OFDMA(np.ones((2, 3)), **UNIT | keyword))
