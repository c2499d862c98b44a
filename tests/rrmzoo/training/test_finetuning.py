import numpy as np
import pytest

import rrmzoo
import solvers
from rrmzoo.channels.stale import correlated
from rrmzoo.models import WmmseDNN
from rrmzoo.training.learner import Learner


@pytest.fixture(scope="module")
def untrained():
    return WmmseDNN(links=5, widths=(32,), head="sigmoid")


@pytest.fixture(scope="module")
def problem():
    return rrmzoo.generate("ad-hoc", samples=400, links=5)


def rate(model, seen, actual=None):
    return (seen if actual is None else actual).sum_rate(model.allocate(seen)).mean()


def test_learns_and_one_seed_gives_one_result(untrained, problem, capsys):
    first, again, other = (
        rrmzoo.finetune(untrained, problem, steps=80, seed=seed, learning_rate=0.01)
        for seed in (1, 1, 2)
    )
    fresh = rrmzoo.generate("ad-hoc", samples=400, links=5, seed=9)
    assert rate(first, fresh) > 1.005 * rate(untrained, fresh)
    np.testing.assert_array_equal(first.allocate(fresh), again.allocate(fresh))
    assert (first.allocate(fresh) != other.allocate(fresh)).any()
    assert "before" in capsys.readouterr().out
    assert first.card["finetuned"][0]["after"] > first.card["finetuned"][0]["before"]


@pytest.mark.parametrize("samples", [5, 10])
def test_a_few_samples_are_no_evidence(samples):
    model = rrmzoo.load("wmmse_dnn_k10")
    for seed in range(3):
        few = rrmzoo.generate("rayleigh", samples=samples, seed=seed)
        tuned = rrmzoo.finetune(model, few, steps=20, verbose=False)
        np.testing.assert_equal(tuned.get_weights(), model.get_weights())


def test_harmful_training_returns_the_weights_that_it_got(untrained, problem):
    silence = np.zeros(problem.power_shape)
    tuned = rrmzoo.finetune(untrained, problem, steps=20, labels=silence, learning_rate=0.5)
    assert rate(tuned, problem[320:]) >= rate(untrained, problem[320:])


def test_ctrl_c_keeps_the_best_so_far(untrained, problem, monkeypatch):
    real_step = Learner.step

    def interrupted(self, batch, learning_rate, progress):
        if progress > 0.5:
            raise KeyboardInterrupt
        return real_step(self, batch, learning_rate, progress)

    monkeypatch.setattr(Learner, "step", interrupted)
    tuned = rrmzoo.finetune(untrained, problem, steps=60, learning_rate=0.01)
    assert rate(tuned, problem[320:]) > rate(untrained, problem[320:])


def test_learns_to_distrust_stale_channels():
    model = rrmzoo.load("interference_net")
    observed, actual = correlated("rayleigh", 0.64, samples=4000, snr_db=20)
    tuned = rrmzoo.finetune(model, observed, actual=actual, steps=250, learning_rate=5e-3)
    observed, actual = correlated("rayleigh", 0.64, samples=2000, seed=1, snr_db=20)
    assert rate(tuned, observed, actual) > 1.1 * actual.sum_rate(solvers.solve(observed)).mean()


@pytest.mark.parametrize("labelled", [False, True])
def test_plain_fit_raises_the_rate(untrained, problem, labelled):
    model = untrained.clone()
    y = problem.to_fractions(solvers.solve(problem)) if labelled else None
    model.fit(model.inputs_for(problem), y, epochs=4, verbose=0)
    assert rate(model, problem) > 1.005 * rate(untrained, problem)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"minutes": 0}, "minutes must be positive"),
        ({"steps": -1}, "steps must be positive"),
        ({"learning_rate": -1}, "learning_rate must be positive"),
        ({"seed": -1}, "seed must be at least 0"),
        ({"labels": np.ones((3, 5))}, "shape"),
        ({"labels": np.full((400, 5), np.nan)}, "NaN"),
        ({"actual": rrmzoo.generate("ad-hoc", samples=3, links=5)}, "actual must match"),
    ],
)
def test_bad_arguments_name_the_cause(untrained, problem, options, cause):
    with pytest.raises(solvers.InputError, match=cause):
        rrmzoo.finetune(untrained, problem, **options)


def test_one_sample_is_too_few(untrained, problem):
    with pytest.raises(solvers.InputError, match="at least 2 samples"):
        rrmzoo.finetune(untrained, problem[0], steps=1)
