import numpy as np
import pytest

import rrmzoo
from rrmzoo.channels import SCENARIOS
from rrmzoo.training.online import retraining
from rrmzoo.training.online import window as window_module
from rrmzoo.training.online.window import Window
from solvers import Objective, SparseInterference


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_keeps_the_latest_samples_of_every_kind_of_problem(scenario):
    problem = rrmzoo.generate(scenario, samples=40)
    window = Window(12)
    for call in problem[:25], problem[25], problem[26:31], problem[31], problem[32:]:
        window.add(call)
    (stretch,) = window.stretches()
    np.testing.assert_array_equal(stretch.problem.form().pack(), problem[-12:].form().pack())
    assert stretch.serials.tolist() == list(range(window.added - 12, window.added))


def test_sorts_calls_by_size_with_the_latest_last():
    small, large = (rrmzoo.generate("ad-hoc", samples=4, links=links) for links in (2, 3))
    window = Window(100)
    for call in small[:2], large, small[2:].replace(noise=1.0):
        window.add(call)
    first, last = window.stretches()
    assert (first.serials.tolist(), last.serials.tolist()) == ([2, 3, 4, 5], [0, 1, 6, 7])
    np.testing.assert_array_equal(last.problem.gain, small.gain)
    assert last.problem.noise[:, 0].tolist() == [small.noise, small.noise, 1, 1]


def test_samples_of_any_size_fill_the_window_with_enough_to_train_on(monkeypatch):
    for module in window_module, retraining:
        monkeypatch.setattr(module, "MAX_WINDOW_VALUES", 2400)
    problem, window = rrmzoo.generate("rayleigh", samples=30), Window(100)
    for call in problem[:20], problem[20:23], problem[23]:
        window.add(call)
    np.testing.assert_array_equal(window.stretches()[0].problem.gain, problem.gain[4:24])
    large = rrmzoo.generate("rayleigh", samples=20, links=50)
    for problem in large, SparseInterference.from_matrix(large.gain, 2, noise=1, max_power=1):
        for sample in range(20):
            window.add(problem[sample])
        (stretch,) = window.stretches()
        np.testing.assert_array_equal(stretch.problem.gain, problem.gain[4:])
        assert retraining.trainable(stretch)


def test_an_objective_made_anew_for_each_call_is_still_one():
    def worst(xp, rates, power):
        return xp.min(rates, axis=-1)

    problem, window = rrmzoo.generate("rayleigh", samples=3), Window(100)
    for sample in range(3):
        window.add(problem[sample].replace(objective=Objective(worst)))
    (stretch,) = window.stretches()
    power = np.ones(10)
    np.testing.assert_array_equal(stretch.problem.value(power), problem.rates(power).min(axis=1))
