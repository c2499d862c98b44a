"""Objectives and limits, against their definitions written out."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import solvers
from solvers import InputError, Interference, Objective
from solvers.problems.objectives import BUILT_IN

GAIN = np.array([[8.0, 1.0, 0.5], [2.0, 6.0, 1.0], [0.1, 0.3, 4.0]])
WEIGHTS, POWER = np.array([1.0, 2.0, 0.5]), np.array([0.5, 2.0, 1.0])
LINKS = Interference(GAIN, noise=0.5, max_power=[1, 2, 4], weights=WEIGHTS, circuit_power=0.3)
RATES = np.log2(1 + np.diag(GAIN) * POWER / (0.5 + GAIN @ POWER - np.diag(GAIN) * POWER))
VALUES = {
    "rate": WEIGHTS @ RATES,
    "max-min": min(RATES / WEIGHTS),
    "proportional-fair": np.prod(RATES**WEIGHTS) ** (1 / 3.5),
    "efficiency": sum(WEIGHTS * RATES / (POWER + 0.3)),
    "global-efficiency": WEIGHTS @ RATES / (3.5 + 0.9),
    "power": 3.5,
}


def satisfaction(xp, rates, power):
    return xp.sum(xp.tanh(rates / 2) - power, axis=-1)


@pytest.mark.parametrize("name", VALUES)
def test_a_built_in_value_and_its_marginals(name):
    problem = LINKS.replace(objective=name)
    assert problem.value(POWER) == pytest.approx(VALUES[name])
    assert problem.objective == name and problem.minimised == (name == "power")
    form, fraction = problem.form(), problem.to_fractions(POWER)
    as_own = Objective(lambda xp, rates, power: BUILT_IN[name].value(form, rates, power))
    numerical = as_own.marginals(form, form.rates(fraction), form.power(fraction))
    np.testing.assert_allclose(form.marginals(fraction), numerical, rtol=1e-4, atol=1e-8)


@pytest.mark.parametrize("name", VALUES)
def test_a_packed_form_keeps_its_objective_in_units_of_the_largest_budget(name):
    problem = LINKS.replace(objective=name, min_rate=0.1, self_gain=0.2, total_power=5, max_rate=2)
    form, fraction = problem.form(), problem.to_fractions(POWER)
    again = form.unpack(np, form.pack())
    unit = {"power": 1 / 4, "efficiency": 4, "global-efficiency": 4}.get(name, 1)
    assert again.value(fraction) == pytest.approx(unit * form.value(fraction))
    assert again.objective.sense == form.objective.sense
    np.testing.assert_allclose(again.project(fraction + 0.5), form.project(fraction + 0.5))


def test_an_own_objective_gets_watts_and_is_not_saved(tmp_path):
    problem = LINKS.replace(objective=Objective(satisfaction))
    assert problem.value(POWER) == pytest.approx(sum(np.tanh(RATES / 2)) - 3.5)
    assert problem.objective.name == "satisfaction"
    with pytest.raises(InputError, match="never holds code"):
        problem.save(tmp_path / "p.npz")


@pytest.mark.parametrize("name", ["max-min", "proportional-fair"])
def test_fairness_leaves_out_dead_and_weightless_links_but_not_silenced_ones(name):
    gain = np.diag([3.0, 0.0, 7.0, 1.0])
    problem = Interference(gain, noise=1, max_power=[1, 1, 1, 0], objective=name)
    assert problem.replace(weights=[1, 1, 0, 1]).value([1, 1, 1, 0]) == pytest.approx(2)
    assert problem.value([1, 1, 0, 0]) == 0
    assert problem.replace(max_power=0).value([0, 0, 0, 0]) == 0


def test_self_interference_and_the_cap():
    problem = Interference([[6.0]], noise=1, max_power=1, self_gain=1)
    assert problem.rates([1.0]) == pytest.approx([2.0])
    assert problem.replace(max_rate=1.5).rates([1.0]) == pytest.approx([1.5])


@pytest.mark.parametrize(
    "limits, allowed, broken",
    [
        ({"total_power": 3.5}, POWER, 1.01 * POWER),
        ({"total_power": 2, "groups": [7, 0, 7]}, [1, 2, 1], [1, 2, 1.1]),
        ({"min_rate": RATES}, POWER, POWER * [1, 0.99, 1]),
        ({"on_off": True}, [1, 0, 4], [1, 0.1, 4]),
        ({"max_power": [1, 0, 4]}, [1, 0, 1], [1, 1e-9, 1]),
    ],
)
def test_each_limit_decides_feasibility_and_survives_saving(limits, allowed, broken, tmp_path):
    LINKS.replace(**limits).save(tmp_path / "p.npz")
    problem = solvers.load(tmp_path / "p.npz")
    assert problem.feasible(allowed) and not problem.feasible(broken)


@given(seed=st.integers(0, 999), on_off=st.booleans())
def test_baselines_respect_every_budget(seed, on_off):
    rng = np.random.default_rng(seed)
    budgets, groups = rng.uniform(0, 2, (4, 6)), rng.integers(3, size=(4, 6))
    limits = {"max_power": budgets, "groups": groups, "total_power": 1.5, "on_off": on_off}
    problem = Interference(rng.exponential(size=(4, 6, 6)), noise=1, **limits)
    for baseline in (solvers.equal_power, solvers.random_power, solvers.strongest_links):
        power = baseline(problem)
        assert all(((groups == g) * power).sum(axis=1).max() <= 1.5 + 1e-6 for g in range(3))
        assert ((power == 0) | (power == budgets) if on_off else power <= budgets).all()


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"min_rate": 2, "max_rate": 1}, "min_rate is above max_rate"),
        ({"objective": "global-efficiency", "circuit_power": None}, "positive circuit_power"),
        ({"objective": "max-min", "on_off": True}, "on_off goes with"),
        ({"groups": [0, 0, 1]}, "total_power"),
        ({"groups": [0, 0.5, 1], "total_power": 1}, "whole numbers"),
        ({"objective": satisfaction}, "solvers.Objective"),
        ({"objective": Objective(lambda xp, rates, power: rates)}, "one value a sample"),
        ({"objective": Objective(lambda xp, rates, power: xp.log(-power[:, 0]))}, "returns NaN"),
    ],
)
def test_bad_objectives_and_limits_are_named(changes, message):
    with pytest.raises(InputError, match=message):
        LINKS.replace(**changes).value(POWER)


@pytest.mark.parametrize("changes", [{"objective": "max-min"}, {"min_rate": 1}, {"self_gain": 1}])
def test_nothing_falls_through_to_the_sum_rate(changes):
    (word,) = [value if key == "objective" else key for key, value in changes.items()]
    for solver in (solvers.wmmse, solvers.certify):
        with pytest.raises(InputError, match=word):
            solver(LINKS.replace(**changes))


def test_a_keyword_at_its_neutral_value_asks_nothing():
    idle = LINKS.replace(min_rate=0, max_rate=np.inf, self_gain=0, on_off=False)
    np.testing.assert_array_equal(solvers.wmmse(idle), solvers.wmmse(LINKS))


def test_defaults_follow_new_gains_and_parts_are_read_only():
    gain = np.array([[9.0, 1.0], [1.0, 9.0]])[..., np.newaxis]
    cells = solvers.MultiCell([gain] * 3, noise=1, max_power=1)
    assert cells.replace(gain=gain[:, ::-1]).serving.tolist() == [1, 0]
    assert cells.replace(serving=[0, 1]).replace(gain=gain[:, ::-1]).serving.tolist() == [0, 1]
    assert not cells[[0, 1]].gain.flags.writeable and not cells[[0, 1]].serving.flags.writeable
