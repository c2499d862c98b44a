"""`solve` for the objectives and limits, against closed forms, CVXPY, SLSQP and brute force."""

import itertools

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rrmzoo
from rrmzoo.channels import hard
from solvers import InputError, Interference, Objective, convex, equal_power, slsqp, solve

RAYLEIGH = rrmzoo.generate("rayleigh", samples=6, links=5, snr_db=10)
STREETS = rrmzoo.generate("umi", samples=200, links=12)
LIMITS = {
    "weights": [1, 0.5, 2, 0, 1],
    "min_rate": [0, 0.02, 0, 0.05, 0.1],
    "max_rate": [9, 1, 9, 9, 2],
    "total_power": 0.8,
    "groups": [7, 3, 7, 3, 3],
    "self_gain": 0.05,
}


def satisfaction(xp, rates, power):
    return xp.sum(xp.tanh(rates / 2) - power, axis=-1) - 10


def delay(xp, rates, power):
    return xp.sum(1 / rates, axis=-1)


OWN = [Objective(satisfaction), Objective(delay, minimised=True)]
BUILT_IN = ["rate", "max-min", "proportional-fair", "efficiency", "global-efficiency", "power"]


def merit(problem, power):
    return np.where(
        problem.feasible(power), problem.objective.sense * problem.value(power), -np.inf
    )


def normalised(problem):
    """Return the cross SNRs over each receiver's direct one, and one over that."""
    form = problem.form()
    return form.cross / form.direct[..., np.newaxis], 1 / form.direct


@pytest.mark.parametrize(
    "problem",
    [STREETS, STREETS.replace(total_power=0.1), rrmzoo.generate("cell-free", samples=50)]
    + [family(0, 30, 9) for family in hard.FAMILIES.values()],
)
def test_max_min_is_one_over_a_perron_root(problem):
    problem, (cross, noise) = problem.replace(objective="max-min"), normalised(problem)
    budgets = list(np.eye(cross.shape[1]))
    if problem.total_power is not None:
        budgets.append(np.full(cross.shape[1], problem.max_power / problem.total_power))
    roots = [abs(np.linalg.eigvals(cross + noise[..., np.newaxis] * w)).max(1) for w in budgets]
    expected = np.log2(1 + 1 / np.max(roots, axis=0))
    np.testing.assert_allclose(merit(problem, solve(problem)), expected, rtol=1e-6)


def test_least_power_solves_the_linear_system_wherever_that_is_within_the_budgets():
    wanted = np.random.default_rng(0).uniform(-0.2, 0.8, (200, 12)).clip(0)
    problem, (cross, noise) = (
        STREETS.replace(objective="power", min_rate=wanted),
        normalised(STREETS),
    )
    sinr = (2**wanted - 1)[..., np.newaxis]
    expected = np.linalg.solve(np.eye(12) - sinr * cross, sinr * noise[..., np.newaxis])[..., 0]
    exists, power = ((expected >= -1e-12) & (expected <= 1)).all(axis=1), solve(problem)
    assert 20 < exists.sum() < 180
    np.testing.assert_array_equal(problem.feasible(power), exists)
    np.testing.assert_allclose(power[exists], 0.2 * expected[exists], rtol=1e-6, atol=1e-13)


@pytest.mark.parametrize("objective", BUILT_IN)
def test_minimum_rates_are_met_just_where_they_can_be_and_else_in_the_largest_share(objective):
    fair = STREETS[:40].replace(objective="max-min", circuit_power=0.1)
    most, asked = fair.value(solve(fair)), np.resize([0.5, 0.9999, 1.0001, 2], 40)
    problem = fair.replace(objective=objective, min_rate=(asked * most)[:, np.newaxis])
    power = solve(problem)
    np.testing.assert_array_equal(problem.feasible(power), asked < 1)
    assert fair.feasible(power).all()
    np.testing.assert_allclose(fair.value(power)[asked > 1], most[asked > 1], rtol=1e-4)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "objective, tolerance", [("max-min", 1e-6), ("power", 1e-6), ("proportional-fair", 1e-4)]
)
def test_the_convex_objectives_match_their_geometric_programs(objective, tolerance):
    problem = RAYLEIGH[:3].replace(objective=objective, **LIMITS)
    expected = merit(problem, convex(problem))
    assert np.isfinite(expected).sum() >= 2
    np.testing.assert_allclose(merit(problem, solve(problem)), expected, rtol=tolerance)


@pytest.mark.parametrize("limits", [{}, LIMITS], ids=["plain", "limited"])
@pytest.mark.parametrize("objective", BUILT_IN + OWN)
def test_no_start_of_slsqp_does_better(objective, limits):
    problem = RAYLEIGH[:4].replace(objective=objective, circuit_power=0.1, **limits)
    found, reference = merit(problem, solve(problem)), merit(problem, slsqp(problem, starts=3))
    assert np.isfinite(reference).sum() >= 2
    assert (found >= reference - 1e-3 * abs(reference) - 1e-9).all()


def test_proportional_fairness_reaches_its_caps_on_a_symmetric_ring():
    problem = hard.ring(0, 30, 10).replace(objective="proportional-fair", max_rate=4)
    np.testing.assert_allclose(
        merit(problem, solve(problem)), problem.value(np.ones(10)), rtol=1e-4
    )


@pytest.mark.parametrize("links, optimum", [(4, 0.13487), (8, 0.15779), (10, 0.16485)])
def test_global_efficiency_has_the_published_optima(public_data, links, optimum):
    with h5py.File(public_data / "global_optima.h5") as file:
        gain = file["channels"][:, :links, :links]
    efficiency = {"objective": "global-efficiency", "circuit_power": 1 / (15 * links)}
    problem = Interference(gain, noise=1, max_power=1, **efficiency)
    assert problem.value(solve(problem)).mean() / 15 == pytest.approx(optimum, abs=1e-5)


@pytest.mark.parametrize("names", [["max_rate"], ["total_power", "groups"], list(LIMITS)])
def test_on_off_with_other_limits_matches_brute_force(names):
    limits = {
        name: (LIMITS | {"total_power": 2, "groups": [1, 1, 2, 2, 1]})[name] for name in names
    }
    problem = rrmzoo.generate("rayleigh", samples=40, links=5).replace(on_off=True, **limits)
    expected = np.max([merit(problem, on) for on in itertools.product([0, 1], repeat=5)], axis=0)
    power = solve(problem)
    assert np.isfinite(expected).sum() >= 10 and problem.replace(min_rate=0).feasible(power).all()
    np.testing.assert_allclose(merit(problem, power), expected)


@pytest.mark.parametrize("objective", BUILT_IN + OWN[:1])
@given(seed=st.integers(0, 999), snr_db=st.floats(-100, 200))
def test_dead_links_and_zeros_stay_within_the_budgets_and_above_equal_power(
    objective, seed, snr_db
):
    rng = np.random.default_rng(seed)
    shape = (3, int(rng.integers(1, 5)))
    limits = {
        "weights": rng.choice([0, 1, 3], shape),
        "min_rate": rng.choice([0, 0, 0, 0.5], shape),
        "max_rate": rng.choice([1, np.inf], shape),
        "total_power": rng.choice([0.5, np.inf], 3),
        "self_gain": rng.choice([0, 0.1], shape),
    }
    gain = 10 ** rng.uniform(-5, 0, shape + shape[1:]) * (rng.random(shape + shape[1:]) < 0.7)
    problem = Interference(
        gain,
        noise=10 ** (-snr_db / 10),
        max_power=rng.integers(3, size=shape),
        objective=objective,
        circuit_power=1,
        **{name: value for name, value in limits.items() if rng.random() < 0.6},
    )
    with np.errstate(all="raise", under="ignore"):
        power = solve(problem)
    rule = merit(problem, equal_power(problem))
    assert problem.replace(min_rate=0).feasible(power).all()
    assert (merit(problem, power) >= rule - 1e-4 * abs(rule)).all()


@pytest.mark.parametrize("objective", BUILT_IN + OWN[:1])
def test_an_answer_depends_on_neither_its_batch_nor_the_unit_of_gain(objective):
    problem = RAYLEIGH.replace(objective=objective, circuit_power=0.1, **LIMITS)
    power = solve(problem)
    np.testing.assert_allclose(solve(problem[2]), power[2], rtol=1e-9)
    units = {name: getattr(problem, name) * 2.0**-40 for name in ("gain", "noise", "self_gain")}
    np.testing.assert_allclose(solve(problem.replace(**units)), power, rtol=1e-9)


@pytest.mark.parametrize(
    "function, message",
    [(lambda xp, r, p: xp.log(-r).sum(axis=-1), "NaN"), (lambda xp, r, p: r, "returns shape")],
)
def test_a_faulty_objective_is_named(function, message):
    with pytest.raises(InputError, match=message):
        solve(RAYLEIGH.replace(objective=Objective(function)))


def test_convex_refuses_what_is_not_convex():
    with pytest.raises(InputError, match=r"not 'rate'; use solve"):
        convex(RAYLEIGH)


def test_max_min_balances_many_links_on_a_spent_budget():
    problem = rrmzoo.generate("ad-hoc", samples=1, links=260).replace(objective="max-min")
    power = solve(problem)
    assert power.max() == pytest.approx(1, abs=1e-5)
    np.testing.assert_allclose(problem.rates(power), problem.value(power)[0], rtol=1e-6)
