import subprocess
import sys

import keras
import numpy as np
import pytest

import rrmzoo
import solvers
from rrmzoo.models import PowerDQN
from rrmzoo.models.parts.dense import DenseStack
from rrmzoo.processes import IncrementProcess
from rrmzoo.training.dqn import Agent, Schedule
from rrmzoo.training.replay import Replay

LINKS = rrmzoo.generate("rayleigh", samples=1600, links=3, snr_db=10)
UNSEEN = rrmzoo.generate("rayleigh", samples=400, links=3, snr_db=10, seed=1)


def small_model():
    keras.utils.set_random_seed(0)
    return PowerDQN(3, sweeps=1, depth=2, width=32)


def relative(model):
    best = UNSEEN.sum_rate(solvers.solve(UNSEEN)).mean()
    return UNSEEN.sum_rate(model.allocate(UNSEEN)).mean() / best


def test_epsilon_follows_the_paper():
    epsilon = [Schedule().epsilon(episode) for episode in (0, 99, 100, 600, 1100, 10**6)]
    assert epsilon == pytest.approx([1, 1, 0.8, 0.405, 0.01, 0.01])


def test_replay_keeps_only_the_latest_rows():
    replay = Replay(5)
    for rows in np.split(np.arange(12.0), [3, 10]):
        replay.add(rows, -rows)
    first, second = replay.sample(np.random.default_rng(0), 200)
    assert set(first) == {7, 8, 9, 10, 11}
    np.testing.assert_array_equal(second, -first)


def test_an_agent_learns_levels_and_predicts_as_the_graph_does():
    model = small_model()
    agent = Agent.of(model, Schedule(together=20, updates=4, learning_rate=5e-3))
    untrained = model.get_weights()
    episodes = list(agent.play(LINKS[:100]))
    assert all(map(np.array_equal, untrained, model.get_weights()))
    episodes += agent.play(LINKS[100:])
    rewards = np.array([episode.reward for episode in episodes])
    assert rewards[-200:].mean() > 1.3 * rewards[:100].mean()
    assert relative(model) > 0.95

    expected = model.allocate(UNSEEN[:20])
    predicted = list(agent.play(UNSEEN[:20]))
    np.testing.assert_allclose([episode.power for episode in predicted], expected)
    np.testing.assert_allclose([e.rate for e in predicted], UNSEEN[:20].sum_rate(expected))


@pytest.mark.parametrize("carried", [False, True])
def test_an_agent_learns_increments(carried):
    keras.utils.set_random_seed(0)
    problem = rrmzoo.generate("single-link", samples=900, subcarriers=4).replace(max_power=2e-8)
    schedule = Schedule(decay=400, carried=carried, together=5, updates=2, learning_rate=5e-3)
    agent = Agent(DenseStack([32, 32], 4), IncrementProcess, 0.0, schedule)
    power, tail = np.array([episode.power for episode in agent.play(problem)]), problem[-200:]
    np.testing.assert_allclose(power.sum(axis=-1), 2e-8)
    assert tail.sum_rate(power[-200:]).mean() > tail.sum_rate(solvers.equal_power(tail)).mean()
    with pytest.raises(solvers.InputError, match="does not fit"):
        next(agent.play(rrmzoo.generate("single-link", samples=2, subcarriers=5)))


def test_one_seed_gives_one_run():
    schedule = Schedule(warm_up=4, together=4, batch_size=8)
    first, second = (
        [(e.reward, e.loss) for e in Agent.of(small_model(), schedule, 3).play(LINKS[:16])]
        for _ in range(2)
    )
    assert first == second


@pytest.mark.parametrize("labelled", [False, True])
def test_plain_fit_learns(labelled):
    keras.utils.set_random_seed(0)  # `fit` shuffles
    model = small_model()
    labels = LINKS.to_fractions(solvers.solve(LINKS)) if labelled else None
    model.compile(keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(5e-3, 400)))
    model.fit(model.inputs_for(LINKS), labels, epochs=8, verbose=0)
    assert relative(model) > 0.93


def test_the_preset_reaches_its_target_without_gymnasium():
    program = """
import sys; sys.modules["gymnasium"] = None
import numpy as np, rrmzoo, rrmzoo.training.dqn, rrmzoo.training.finetuning, solvers
z = np.random.RandomState(7).randn(1000, 2, 10, 10)
problem = solvers.Interference((z**2).sum(1) / 2, noise=1, max_power=1)
print(problem.sum_rate(rrmzoo.load("dqn_k10").allocate(problem)).mean())
"""
    output = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert float(output.stdout) > 0.95 * 2.7975
