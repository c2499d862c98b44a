"""The search, the exhaustive grid and SLSQP against each other, brute force and closed forms."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rrmzoo
from rrmzoo.channels import hard
from solvers import D2D, InputError, Interference, Objective, equal_power, solve
from solvers.d2d.exhaustive import exhaustive
from solvers.d2d.search import search_d2d
from solvers.general.slsqp import slsqp
from solvers.registry import SOLVERS

AT_TWO = Objective(lambda xp, rates, power: xp.sum((rates - 2) ** 2, axis=-1), minimised=True)

every_objective = pytest.mark.parametrize("objective", ["rate", "efficiency", "power"])
every_solver = pytest.mark.parametrize("solver", [search_d2d, exhaustive, slsqp])


def merit(problem, power):
    """Return the objective, signed so that more is better, and −inf where infeasible."""
    value = problem.value(power)
    return np.where(problem.feasible(power), -value if problem.minimised else value, -np.inf)


def at_least(found, reference, tolerance):
    return (found >= reference - tolerance * np.abs(reference)).all()


def brute_force(problem, levels):
    """Return each sample's best merit over every combination of `levels`."""
    shape = problem.power_shape[1:]
    grid = np.reshape(list(itertools.product(levels, repeat=np.prod(shape))), (-1, *shape))
    return np.array([merit(problem[[s] * len(grid)], grid).max() for s in range(len(problem))])


def lone_pair(**keywords):
    gain = np.zeros((2, 2, 2))
    gain[1, 1], gain[0, 1] = [8, 2], [1, 0]
    limits = {"max_power": 4, "cellular_power": 1, "interference_limit": np.inf}
    return D2D(gain, noise=1, **(limits | keywords))


@every_solver
@pytest.mark.parametrize(
    "keywords, expected",
    [
        ({}, [2.1875, 1.8125]),
        ({"interference_limit": 0.5}, [0.5, 3.5]),
        ({"objective": "power", "min_rate": 4}, [0.875, 0.5]),
        ({"objective": "power"}, [0, 0]),
        ({"objective": "efficiency", "circuit_power": 0.125}, [(np.e - 1) / 8, 0]),
    ],
)
def test_one_pair_has_a_closed_form(solver, keywords, expected):
    np.testing.assert_allclose(solver(lone_pair(**keywords))[0], expected, atol=1e-3)


@every_solver
def test_an_infeasible_draw_gets_its_best_effort_within_the_limits(solver):
    problem = lone_pair(min_rate=30, interference_limit=0.5)
    power = solver(problem)
    assert not problem.feasible(power) and problem.replace(min_rate=0).feasible(power)
    np.testing.assert_allclose(power[0], [0.5, 3.5], rtol=0.02)


@every_objective
def test_nothing_on_a_coarse_grid_is_better(objective):
    problem = rrmzoo.generate("underlay", samples=12, seed=2, side=30, objective=objective)
    levels = problem.max_power * np.append(0, 10 ** (np.arange(-63, 1, 7) / 10))
    reference = brute_force(problem, levels)
    assert np.isfinite(reference).sum() >= 6
    for solver in (search_d2d, exhaustive):
        assert at_least(merit(problem, solver(problem)), reference, 1e-7)


@every_objective
@pytest.mark.parametrize("pairs, channels, side", [(2, 2, 30), (3, 2, 50), (3, 1, 70)])
def test_the_search_agrees_with_the_exhaustive_grid(objective, pairs, channels, side):
    sizes = {"pairs": pairs, "channels": channels, "side": side}
    problem = rrmzoo.generate("underlay", samples=10, seed=4, objective=objective, **sizes)
    found, reference = search_d2d(problem), exhaustive(problem)
    np.testing.assert_allclose(merit(problem, found), merit(problem, reference), rtol=1e-3)
    np.testing.assert_array_equal(search_d2d(problem[3]), found[3])
    np.testing.assert_array_equal(exhaustive(problem[3]), reference[3])


@every_objective
def test_six_pairs_do_at_least_as_well_as_slsqp(objective):
    sizes = {"pairs": 6, "channels": 4, "side": 120}
    problem = rrmzoo.generate("underlay", samples=16, seed=0, objective=objective, **sizes)
    found, reference = merit(problem, search_d2d(problem)), merit(problem, slsqp(problem))
    assert at_least(found, reference, 1e-6)
    assert np.median(reference / found) == pytest.approx(1, abs=1e-5)


@every_objective
@given(seed=st.integers(0, 999), snr_db=st.floats(-100, 120))
def test_dead_links_and_zero_budgets_stay_within_the_limits(objective, seed, snr_db):
    rng = np.random.default_rng(seed)
    problem = D2D(
        10 ** rng.uniform(-5, 0, (3, 4, 4, 2)) * (rng.random((3, 4, 4, 2)) < 0.6),
        noise=10 ** (-snr_db / 10),
        max_power=rng.integers(3, size=(3, 3)),
        cellular_power=1,
        interference_limit=rng.choice([1e-6, 0.1, np.inf], (3, 2)),
        min_rate=rng.choice([0, 0, 1], (3, 3)),
        circuit_power=1,
        objective=objective,
    )
    assert problem.replace(min_rate=0).feasible(search_d2d(problem)).all()


@pytest.mark.parametrize("objective", ["max-min", "proportional-fair", "global-efficiency", AT_TWO])
def test_the_other_objectives_do_at_least_as_well_as_slsqp(objective):
    sizes = {"pairs": 3, "channels": 2, "side": 50, "min_rate": 1}
    problem = rrmzoo.generate("underlay", samples=6, seed=1, **sizes).replace(objective=objective)
    found, reference = merit(problem, solve(problem)), merit(problem, slsqp(problem, starts=2))
    assert np.isfinite(reference).all() and at_least(found + 1e-6, reference, 1e-5)


def test_crowded_pairs_never_do_worse_than_equal_power_or_one_pair_alone():
    problem = hard.dense_d2d(0, 8, pairs=8, channels=2).replace(min_rate=0)
    alone = [problem.form().project(np.tile(row, (8, 2, 1)).swapaxes(1, 2)) for row in np.eye(8)]
    rules = [equal_power(problem), *map(problem.to_watts, alone)]
    reference = np.max([problem.value(power) for power in rules], axis=0)
    assert at_least(merit(problem, solve(problem, effort=0)), reference, 1e-9)


def test_more_effort_finds_more_among_crowded_pairs():
    problem = hard.dense_d2d(0, 4, pairs=16)
    assert merit(problem, solve(problem)).mean() > 1.005 * merit(problem, solve(problem, 0)).mean()


def test_weighted_interference_beats_brute_force():
    gain = np.random.default_rng(0).exponential(size=(5, 3, 3))
    problem = Interference(gain, noise=0.03, max_power=1, weights=[1, 2, 0.5])
    reference = brute_force(problem, np.linspace(0, 1, 21))
    assert at_least(merit(problem, exhaustive(problem)), reference, 1e-8)


def test_a_search_too_large_is_refused_with_its_size_and_the_way_out():
    problem = rrmzoo.generate("underlay", samples=2, seed=0, pairs=6, channels=4)
    assert not SOLVERS["exhaustive"].quick(problem)
    with pytest.raises(InputError, match=r"2 × 5\^24 grid points .* use solve"):
        exhaustive(problem)
    with pytest.raises(InputError, match="certify"):
        exhaustive(Interference(np.ones((500, 500)), noise=1, max_power=1))


def test_the_exhaustive_search_refuses_other_objectives_by_name():
    with pytest.raises(InputError, match=r"not 'max-min'; use solve"):
        exhaustive(lone_pair(objective="max-min"))


def test_an_optimum_on_a_minimum_rate_is_found_beside_a_wider_basin():
    problem = rrmzoo.generate("underlay", samples=500, seed=0, side=30)[366]
    for solver in (solve, exhaustive):
        np.testing.assert_allclose(problem.rates(solver(problem)), [3, 19.01578], atol=1e-4)
