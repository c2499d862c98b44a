import functools
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize

import rrmzoo
import solvers
from solvers.registry import SOLVERS
from solvers.support import parallel


def draw(users, antennas, samples=3, **options):
    return rrmzoo.generate("miso", samples=samples, users=users, antennas=antennas, **options)


def least_power(problem, rates):
    """The second-order cone program of Wiesel, Eldar and Shamai, for one sample."""
    beams = cp.Variable(problem.channel.T.shape, complex=True)
    heard = problem.channel / np.sqrt(problem.noise) @ beams
    cones = [
        cp.norm(cp.hstack([heard[user], 1])) <= cp.real(heard[user, user]) / np.sqrt(1 - 2.0**-rate)
        for user, rate in enumerate(rates)
    ]
    return cp.Problem(cp.Minimize(cp.norm(beams, "fro")), cones).solve(cp.CLARABEL) ** 2


def polished(problem, beams):
    """The value that SLSQP reaches on the beams themselves, for one sample with a budget of 1."""
    form, shape = problem.form(), (*problem.shape, 2)

    def margins(x):
        return np.concatenate([limit.margin(x.reshape(shape))[0] for limit in form.limits])

    start, limits = problem.to_fractions(beams).ravel(), {"type": "ineq", "fun": margins}
    return -optimize.minimize(
        lambda x: -form.value(x.reshape(shape))[0], start, constraints=limits
    ).fun


@pytest.mark.parametrize(
    ("snr_db", "expected"), [(10, [8.28, 9.85, 9.89]), (20, [16.4, 19.1, 19.5])]
)
def test_the_reference_sum_rates(snr_db, expected):
    problem = draw(4, 4, 6000, snr_db=snr_db)
    methods = (solvers.regularised_zero_forcing, solvers.wmmse, solvers.solve)
    assert [problem.value(run(problem)).mean() for run in methods] == pytest.approx(
        expected, abs=0.1
    )


def test_the_sum_rate_is_that_of_the_best_set_of_users():
    problem = draw(6, 3, 20, snr_db=30, paths=2).replace(weights=np.linspace(1, 1.5, 6))
    best = np.zeros(len(problem))
    for subset in range(1, 2**6):
        served = problem.replace(channel=problem.channel * (subset >> np.arange(6) & 1)[:, None])
        best = np.maximum(best, served.value(solvers.wmmse(served, 200)))
    np.testing.assert_array_less(0.9999 * best, problem.value(solvers.solve(problem)))


def test_orthogonal_users_get_water_filling():
    gain = np.array([3.61, 3.1, 1.82, 0.54, 0.01])
    problem = solvers.Beamforming(np.diag(np.sqrt(gain)), noise=0.181, max_power=1)
    expected = solvers.water_filling(solvers.OFDMA(gain[None], noise=0.181, max_power=1))[0]
    np.testing.assert_allclose(abs(np.diag(solvers.solve(problem))) ** 2, expected, atol=1e-4)


def test_more_effort_is_never_worse_and_a_sample_ignores_its_batch():
    problem = draw(16, 6, 20, snr_db=30)
    none, usual, more = (problem.value(solvers.solve(problem, effort)) for effort in (0, 1, 4))
    assert none.mean() < 0.99 * usual.mean()
    assert (more > usual - 1e-9).all()
    assert problem[7].value(solvers.solve(problem[7])) == pytest.approx(usual[7])


@pytest.mark.parametrize(("users", "antennas"), [(4, 4), (5, 3), (2, 6)])
class TestAgainstTheConeProgram:
    def test_least_power(self, users, antennas):
        rates = np.linspace(0.2, 0.9, users)
        problem = draw(users, antennas, 1, snr_db=20, path_loss_db=10)[0]
        problem = problem.replace(objective="power", min_rate=rates)
        beams = solvers.solve(problem)
        assert problem.feasible(beams)
        assert problem.value(beams) == pytest.approx(least_power(problem, rates), rel=1e-5)

    @pytest.mark.parametrize("floor", [0, 0.8])
    def test_max_min_takes_the_whole_budget(self, users, antennas, floor):
        weights, floors = np.geomspace(0.1, 2, users), floor * np.eye(users)[0]
        problem = draw(users, antennas, 1, paths=3)[0]
        problem = problem.replace(objective="max-min", weights=weights, min_rate=floors)
        beams = solvers.solve(problem)
        assert problem.feasible(beams)
        rates = np.maximum(problem.value(beams) * weights, floors)
        assert least_power(problem, rates) == pytest.approx(1, rel=1e-4)


@settings(max_examples=10)
@given(st.integers(1, 5), st.integers(1, 4), st.floats(-20, 70), st.integers(0, 99))
def test_minimum_rates_that_are_barely_within_reach_are_met(users, antennas, snr_db, seed):
    rng = np.random.default_rng(seed)
    problem = draw(users, antennas, 8, snr_db=snr_db, path_loss_db=30, seed=seed)
    problem = problem.replace(objective="max-min", weights=rng.lognormal(0, 1, users))
    rates = problem.rates(solvers.solve(problem)) * (1 - 10 ** rng.uniform(-6, -1, (8, 1)))
    problem = problem.replace(min_rate=rates, weights=rng.lognormal(0, 2, users))
    for objective in ("max-min", "power", "rate"):
        tight = problem.replace(objective=objective)
        assert tight.feasible(solvers.solve(tight, effort=0.05)).all()


@pytest.mark.parametrize("objective", ["power", "max-min", "rate"])
def test_rates_out_of_reach_get_their_largest_equal_share(objective):
    rates = np.array([20, 10, 30, 2000])
    problem = draw(4, 4).replace(objective=objective, min_rate=rates)
    fairest = problem.replace(objective="max-min", weights=rates, min_rate=None)
    beams = solvers.solve(problem, effort=0.1)
    assert not problem.feasible(beams).any()
    assert fairest.feasible(beams).all()
    np.testing.assert_allclose(fairest.value(beams), fairest.value(solvers.solve(fairest)))


@pytest.mark.parametrize(
    "keywords",
    [
        {"min_rate": 0.6},
        {"objective": "proportional-fair", "weights": [1, 2, 3]},
        {"objective": "global-efficiency", "circuit_power": 0.1, "min_rate": 0.3},
        {"objective": solvers.Objective(lambda xp, r, p: xp.sum(xp.tanh(r / 2) - p, axis=-1))},
    ],
)
def test_other_objectives_reach_a_local_optimum_of_the_beams(keywords):
    problem = draw(3, 2, 1, snr_db=20)[0].replace(**keywords)
    beams = solvers.solve(problem)
    assert problem.feasible(beams)
    assert problem.value(beams) > 0.999 * polished(problem, beams)


def awkward():
    channel = draw(4, 4).channel
    yield from (channel.real, channel[:, :1], channel[:, :, :1], channel[:, [0, 0, 1, 2]])
    yield from (channel * [[1], [0], [1], [1]], 0 * channel, np.ones((1, 5, 5)))
    yield from (1e-9 * channel, 1e10 * channel[:, :, :2], channel * [[1e-4], [1], [1e4], [1e8]])


@pytest.mark.parametrize("channel", list(awkward()))
@pytest.mark.parametrize("objective", ["rate", "max-min", "proportional-fair"])
def test_awkward_channels_are_ordinary_and_solve_leads(channel, objective):
    problem = solvers.Beamforming(channel, noise=0.01, max_power=2, objective=objective)
    solve = functools.partial(solvers.solve, effort=1 if objective == "rate" else 0.25)
    best = problem.value(solve(problem))
    for solver in SOLVERS.values():
        if solver.serves(problem) and (solver.baseline or solver.name == "wmmse"):
            beams = solver(problem)
            assert problem.feasible(beams).all()
            assert (problem.value(beams) <= 1.001 * best).all(), solver.name
    idle = problem.replace(max_power=0)
    assert not solve(idle).any()


@pytest.mark.parametrize(
    ("name", "work"), [("solve", {"effort": 1e12}), ("wmmse", {"iterations": 10**15})]
)
def test_ctrl_c_ends_an_endless_job(name, work, monkeypatch):
    problem, main = draw(8, 4, 1), threading.main_thread().ident
    SOLVERS[name](problem)  # compiles
    with ThreadPoolExecutor(1) as pool:  # leaving waits for its thread
        monkeypatch.setattr(parallel, "_pool", lambda: pool)
        threading.Timer(0.1, signal.pthread_kill, [main, signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            SOLVERS[name](problem, **work)
