"""What every preset promises."""

import functools
from unittest import mock

import keras
import numpy as np
import pytest
import tensorflow as tf

import rrmzoo
import solvers
from rrmzoo.presets.registry import PRESETS
from rrmzoo.training.batches import training_data
from rrmzoo.training.validation import clearly_better, merit, merits

pytestmark = pytest.mark.filterwarnings("ignore::rrmzoo.channels.snr_range.OutOfRangeWarning")

ONE_A_CLASS = list({preset.model: name for name, preset in reversed(PRESETS.items())}.values())
POWERS = ("noise", "max_power", "cellular_power", "interference_limit", "circuit_power")
loaded = functools.cache(rrmzoo.load)


def draw(name, samples=24, seed=5):
    return PRESETS[name].trials[0].draw(samples, seed)


def same_result(problem, first, second):
    """Rounding may tip a choice between near-equal allocations, so judge each sample by merit."""
    np.testing.assert_array_equal(problem.feasible(first), problem.feasible(second))
    np.testing.assert_allclose(merits(problem, first), merits(problem, second), rtol=5e-3)
    gap = np.abs(problem.to_fractions(first - second)).reshape(len(problem), -1).max(axis=1)
    assert np.median(gap) < 2e-3


def within_limits(problem, power):
    relaxed = problem.replace(min_rate=0) if "min_rate" in problem.keywords() else problem
    return relaxed.feasible(power).all()


@pytest.mark.parametrize("name", PRESETS)
class TestEveryPreset:
    def test_scores_as_its_card_says_and_beats_the_baselines(self, name):
        trial = PRESETS[name].card()["trials"][0]
        slow = trial["yardstick"] == "slsqp"
        problem = draw(name, 60 if slow else min(2000, trial["samples"]), seed=11)
        methods = [loaded(name), "equal_power", "random_power"]
        network, *baselines = rrmzoo.compare(problem, methods, yardstick=trial["yardstick"])
        stated = trial["scores"]["network"]
        slack = 0.004 + (0.5 if slow else 0.25) * abs(1 - stated["relative"])
        assert network["relative"] == pytest.approx(stated["relative"], abs=slack)
        if "outage" in stated:
            assert network["outage"] <= stated["outage"] + 0.01
            assert all(network["outage"] < row["outage"] for row in baselines)
        else:
            assert all(network["value"] > row["value"] for row in baselines)

    def test_clearly_beats_its_untrained_self_where_its_card_says_so(self, name):
        def evidence(pair):
            own, untrained = (pair[1]["scores"][key] for key in ("network", "untrained"))
            quick = own["seconds_per_sample"] < 0.003 and not own.get("outage")
            lead = pair[0].draw(1, 0).objective.sense * (
                own["relative"] - (untrained["relative"] or 0)
            )
            return quick * lead * min(500, pair[0].samples)

        preset = PRESETS[name]
        trial, _ = max(zip(preset.trials, preset.card()["trials"], strict=True), key=evidence)
        problem = trial.draw(min(500, trial.samples), 11)
        models = loaded(name), PRESETS[name].build()
        if name == "d2d_net":  # its fixed steps hide what was learned, so leave them out
            x = models[0].inputs_for(problem)
            powers = (problem.to_watts(np.asarray(model(x, training=True))) for model in models)
        else:
            powers = (model.allocate(problem) for model in models)
        new, old = (merits(problem, power) for power in powers)
        assert clearly_better(problem, new, old)

    def test_allocates_a_batch_or_one_sample_within_the_limits(self, name):
        model, problem = loaded(name), draw(name)
        power = model.allocate(problem)
        assert isinstance(model, keras.Model)
        assert power.shape == problem.power_shape
        assert within_limits(problem, power)
        assert model.allocate(problem[0]).shape == problem.power_shape[1:]
        by_keras = problem.to_watts(np.asarray(model(model.inputs_for(problem))))
        same_result(problem, power, by_keras)

    def test_units_do_not_matter(self, name):
        model, problem = loaded(name), draw(name)
        in_milliwatts = {k: 1e3 * v for k, v in problem.keywords().items() if k in POWERS}
        scaled = problem.replace(**in_milliwatts)
        same_result(
            problem,
            model.allocate(problem),
            problem.to_watts(scaled.to_fractions(model.allocate(scaled))),
        )
        faint = {k: 1e-16 * v for k, v in problem.keywords().items() if k in POWERS[::3]}
        scaled = problem.replace(
            gain=(1e-8 if problem.FORM.COMPLEX else 1e-16) * problem.gain, **faint
        )
        same_result(problem, model.allocate(problem), model.allocate(scaled))

    def test_dead_and_extreme_channels_give_powers_within_the_limits(self, name):
        for problem in awkward(name):
            assert within_limits(problem, loaded(name).allocate(problem))

    def test_complex_gains_count_by_their_squared_magnitude(self, name):
        model, problem = loaded(name), draw(name)
        h = problem.gain if problem.FORM.COMPLEX else np.sqrt(problem.gain)
        power = model.allocate(problem.replace(gain=1j * h))
        same_result(problem, 1j * power if problem.FORM.COMPLEX else power, model.allocate(problem))

    def test_another_size_works_or_is_refused_by_name(self, name):
        model = loaded(name)
        other = model.PROBLEM.example(tuple(size + 1 for size in draw(name).shape[1:]))
        if any(model.sizes):
            with pytest.raises(solvers.InputError, match=r"presets that fit|train\.py"):
                model.allocate(other)
        else:
            assert within_limits(other, model.allocate(other))

    def test_survives_saving(self, name, tmp_path):
        model, problem = loaded(name), draw(name)
        model.save(tmp_path / "copy.keras")
        copy = rrmzoo.load(tmp_path / "copy.keras")
        assert copy.get_config() == model.get_config()
        np.testing.assert_array_equal(copy.allocate(problem), model.allocate(problem))

    def test_refuses_another_kind_of_problem(self, name):
        kind = "ofdma" if PRESETS[name].problem is not solvers.OFDMA else "rayleigh"
        with pytest.raises(solvers.InputError, match=f"{name} takes"):
            loaded(name).allocate(rrmzoo.generate(kind, samples=2))


def awkward(name):
    problem = draw(name, 8)
    rng = np.random.default_rng(0)
    return [
        problem.replace(gain=0 * problem.gain),
        problem.replace(gain=problem.gain * (rng.random(problem.shape) < 0.5)),
        problem.replace(gain=problem.gain * 10 ** rng.uniform(-9, 6, problem.shape)),
        problem.replace(max_power=0),
    ]


@pytest.mark.parametrize("name", ONE_A_CLASS)
class TestEveryClassTrains:
    def test_losses_and_gradients_stay_finite(self, name):
        model = loaded(name)
        x = tf.constant(np.concatenate([model.inputs_for(problem) for problem in awkward(name)]))
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(model.objective_loss(x, model.form(x), tf.constant(0.5)))
        gradients = tape.gradient(loss, model.trainable_weights, unconnected_gradients="zero")
        assert all(np.isfinite(array).all() for array in (loss, *gradients))

    def test_finetuning_improves_fresh_weights_and_leaves_the_original(self, name):
        model, problem = PRESETS[name].build(), draw(name, 100)
        if (config := model.get_config()).get("rounds", 0) > 4:
            model = type(model)(**config | {"rounds": 2})  # the same steps, traced far sooner
        weights = model.get_weights()
        with mock.patch("rrmzoo.training.finetuning.clearly_better", return_value=True):
            tuned = rrmzoo.finetune(model, problem, steps=12, learning_rate=3e-3, verbose=False)
        np.testing.assert_equal(model.get_weights(), weights)
        after = merit(problem, tuned.allocate(problem))
        tuned.set_weights(weights)
        assert problem.objective.sense * (after - merit(problem, tuned.allocate(problem))) > 0

    def test_labels_give_a_gradient_and_score_better_than_other_samples_labels(self, name):
        model, problem = loaded(name), draw(name, 32)
        x, labels = map(tf.constant, training_data(model, problem, 32, "solve").values())
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(model.label_loss(x, labels))
        gradients = tape.gradient(loss, model.trainable_weights, unconnected_gradients="zero")
        assert 0 < tf.linalg.global_norm(gradients) < np.inf
        assert loss < tf.reduce_mean(model.label_loss(x, labels[::-1]))
