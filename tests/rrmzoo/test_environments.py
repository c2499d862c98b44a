import warnings

import numpy as np
import pytest

import rrmzoo
import solvers
from rrmzoo.processes import LevelProcess, strongest_first

gymnasium = pytest.importorskip("gymnasium")
from gymnasium.utils.env_checker import check_env  # noqa: E402

from rrmzoo.environments import PowerIncrementEnv, PowerLevelEnv  # noqa: E402

LINKS = rrmzoo.generate("ad-hoc", samples=20, links=4)
OFDM = rrmzoo.generate("single-link", samples=20, subcarriers=4)
BOTH = pytest.mark.parametrize(
    ("kind", "problem"), [(PowerLevelEnv, LINKS), (PowerIncrementEnv, OFDM)]
)


def play(env, policy, **start):
    """Return an episode's rewards, and its first and last info."""
    (state, first), rewards, done = env.reset(**start), [], False
    while not done:
        state, reward, done, _, last = env.step(policy(state))
        assert state in env.observation_space
        rewards.append(reward)
    return rewards, first, last


@BOTH
@pytest.mark.parametrize("carried", [False, True])
def test_passes_the_checker_without_a_warning(kind, problem, carried):
    with warnings.catch_warnings(action="error"):
        check_env(kind(problem, carried), skip_render_check=True)


@BOTH
@pytest.mark.parametrize("carried", [False, True])
def test_rewards_add_up_to_the_rise_in_rate_of_a_feasible_allocation(kind, problem, carried):
    env = kind(problem, carried)
    env.action_space.seed(0)
    for sample in range(3):
        rewards, first, last = play(env, lambda _: env.action_space.sample())
        assert last["sample"] == sample
        assert problem[sample].feasible(last["power"])
        rise = problem[sample].sum_rate(last["power"]) - first["sum_rate"]
        assert sum(rewards) == pytest.approx(rise, rel=1e-6)
        assert first["power"].any() == (carried and sample > 0)


@pytest.mark.parametrize(
    ("kind", "problem", "kept"), [(PowerLevelEnv, LINKS, 1.0), (PowerIncrementEnv, OFDM, 0.5)]
)
def test_a_carried_start_follows_the_episode_before(kind, problem, kept):
    env = kind(problem, carried=True)
    env.action_space.seed(1)
    last = play(env, lambda _: env.action_space.sample())[2]
    np.testing.assert_allclose(env.reset()[1]["power"], kept * last["power"])


def test_greedy_increments_are_water_filling():
    problem = OFDM.replace(max_power=1e-7)
    env = PowerIncrementEnv(problem, increments=200)

    def lowest_level(state):
        snr, power = np.split(2.0**state - 1, 2)
        return int(np.argmin(1 / snr + power))

    power = play(env, lowest_level, options={"sample": 3})[2]["power"]
    np.testing.assert_allclose(power, solvers.water_filling(problem[3]), atol=1e-7 / 200)


def test_the_state_of_two_links_in_closed_form():
    problem = solvers.Interference([[3.0, 2.0], [7.0, 15.0]], noise=1, max_power=1)
    env = PowerLevelEnv(problem, levels=2, sweeps=1)
    np.testing.assert_allclose(env.reset()[0], [4, 0, 0, 0, 4, 2])
    state, reward, *_, info = env.step(1)
    np.testing.assert_allclose(state, [1, 3, 0, 1, 1, 4])
    assert (reward, info["power"].tolist()) == (pytest.approx(4), [0, 1])


def test_links_are_sorted_stably_by_weighted_rate():
    rng = np.random.default_rng(0)
    direct, weights = rng.choice([0.0, 1.0, 3.0], (50, 5)), rng.choice([1.0, 3.0], (50, 5))
    problem = solvers.Interference(
        direct[:, None] * np.eye(5), noise=1, max_power=1, weights=weights
    )
    expected = np.argsort(-weights * np.log2(1 + direct), kind="stable")
    np.testing.assert_array_equal(strongest_first(problem.form()), np.eye(5)[expected])


def test_outcomes_are_the_rates_after_each_level():
    process = LevelProcess(LINKS.form(), np.random.default_rng(0).random((20, 4)))
    for level, choice in enumerate(np.eye(4)):
        power = process.allocation(process.act(process.start, 2, choice[None]))
        np.testing.assert_allclose(
            process.outcomes(process.start, 2)[:, level], LINKS.sum_rate(power)
        )


def test_misuse_is_refused():
    env = PowerLevelEnv(LINKS)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)
    env.reset()
    for misuse, message in (
        (lambda: env.step(4), "action must be 0 to 3"),
        (lambda: env.reset(options={"sample": 20}), "sample must be 0 to 19"),
        (lambda: PowerLevelEnv(OFDM), "takes Interference"),
        (lambda: PowerLevelEnv(LINKS, levels=1), "at least 2"),
        (lambda: PowerIncrementEnv(OFDM, increments=0), "at least 1"),
    ):
        with pytest.raises(solvers.InputError, match=message):
            misuse()
