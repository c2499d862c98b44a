"""`graph_net` on every objective and limit, and on a user's own objective."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rrmzoo
import solvers
from rrmzoo.channels import hard
from rrmzoo.presets.families.graph_net import TASKS, posed
from rrmzoo.presets.preset import scenario
from solvers.problems.objectives import BUILT_IN

pytestmark = pytest.mark.filterwarnings("ignore::rrmzoo.channels.snr_range.OutOfRangeWarning")


@pytest.fixture(scope="module")
def model():
    return rrmzoo.load("graph_net")


@pytest.mark.parametrize("task", TASKS)
def test_it_comes_close_to_solve(model, task):
    problem = posed(scenario("ad-hoc", links=8), **TASKS[task])(200, 3)
    (row,) = rrmzoo.compare(problem, [model])
    assert abs(row["relative"] - 1) < (0.025 if "capped" in task else 0.012)
    assert row["feasible"] == 1


@pytest.mark.parametrize("objective", ["rate", "max-min", "proportional-fair"])
def test_the_smaller_graph_agrees_with_one_whose_limits_never_bind(model, objective):
    problem = rrmzoo.generate("umi", samples=100, links=7).replace(objective=objective)
    small, whole = (model.allocate(p) for p in (problem, problem.replace(max_rate=100)))
    np.testing.assert_allclose(problem.value(small), problem.value(whole), rtol=2e-3)


def test_least_power_is_the_solution_of_the_linear_system(model):
    problem = rrmzoo.generate("ad-hoc", samples=300).replace(objective="power", min_rate=0.25)
    target, own = 2**0.25 - 1, np.diagonal(problem.gain, axis1=1, axis2=2)
    system = np.eye(10) * (1 + target) - target * problem.gain / own[..., np.newaxis]
    least = np.linalg.solve(system, (target * problem.noise / own)[..., np.newaxis])[..., 0]
    solvable = ((least > 0) & (least < 0.99)).all(axis=1)
    power = model.allocate(problem)
    assert 50 < solvable.sum() < 250 and problem.feasible(power)[solvable].all()
    assert np.median(power[solvable] / least[solvable]) == pytest.approx(1, abs=2e-3)
    assert problem.replace(min_rate=0).feasible(power).all()


@given(seed=st.integers(0, 999), links=st.integers(1, 12), objective=st.sampled_from([*BUILT_IN]))
def test_budgets_hold_with_any_limits_and_dead_links(model, seed, links, objective):
    rng, shape = np.random.default_rng(seed), (6, links)

    def some(scale):
        return scale * rng.random(shape) * (rng.random(shape) < 0.8)

    gain = 10 ** rng.uniform(-3, 5, (*shape, links)) * (rng.random((*shape, links)) < 0.8)
    limits = {"max_power": some(2), "total_power": 1.5, "groups": rng.integers(2, size=shape)}
    others = {"weights": some(1), "self_gain": some(1), "max_rate": 3, "circuit_power": 0.1}
    problem = solvers.Interference(gain, noise=1, objective=objective, **limits, **others)
    assert problem.feasible(model.allocate(problem.replace(min_rate=some(0.05)))).all()


@pytest.mark.parametrize("family", hard.FAMILIES.values())
def test_no_sample_ends_below_equal_power(model, family):
    for objective in ("rate", "max-min", "proportional-fair"):
        problem = family(4, 40, 12).replace(objective=objective)
        floor = problem.value(solvers.equal_power(problem))
        assert (problem.value(model.allocate(problem)) >= 0.999 * floor).all()


def satisfaction(xp, rates, power):
    return xp.sum(xp.tanh(rates / 2) - power, axis=-1)


def test_it_learns_an_own_objective_that_it_refused_before(model, tmp_path):
    site = rrmzoo.generate("ad-hoc", samples=700, links=5)
    train, test = rrmzoo.channels.split(
        site.replace(objective=solvers.Objective(satisfaction)), (0.8, 0.2), trajectory=1
    )
    with pytest.raises(solvers.InputError, match=r"maximise satisfaction.*finetune"):
        model.allocate(test)
    rrmzoo.finetune(model, train, steps=100, verbose=False).save(tmp_path / "tuned.keras")
    tuned = rrmzoo.load(tmp_path / "tuned.keras")
    assert rrmzoo.compare(test, [tuned])[0]["relative"] > 0.95
    with pytest.raises(solvers.InputError, match="not 'rate'"):
        tuned.allocate(site)
    with pytest.raises(solvers.InputError, match="on_off"):
        model.allocate(site.replace(on_off=True))
