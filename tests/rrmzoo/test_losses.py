"""The penalty losses against the papers' formulas, worked in watts."""

import keras
import numpy as np
import pytest
import tensorflow as tf

import rrmzoo
import solvers
from rrmzoo import losses
from rrmzoo.models import MultiCellCNN

D2D_LOSSES = (losses.D2DRateLoss, losses.D2DEfficiencyLoss, losses.D2DPowerLoss)
rng = np.random.default_rng


def two_cells():
    """Users 0 and 1 share station 0, user 2 has station 1, and station 2 is idle."""
    gain = rng(0).exponential(size=(5, 3, 3, 4))
    return solvers.MultiCell(gain, noise=0.1, max_power=2.0, serving=[0, 0, 1])


def missed_budgets(fraction):
    by_user = fraction.sum(axis=-1)
    return (by_user[:, :2].mean(axis=1) - 1) ** 2 + (by_user[:, 2] - 1) ** 2


def test_equation_12_by_hand():
    loss = losses.BudgetedSquaredError(budget_weight=2)
    value = loss(np.array([[0.5, 0.5]]), np.array([[0.8, 0.6]]))
    assert float(value) == pytest.approx(0.3**2 + 0.1**2 + 2 * 0.4**2)


def test_equation_12_gives_each_station_its_own_budget():
    problem = two_cells()
    labels, guess = rng(1).random((2, *problem.power_shape))
    target = np.concatenate([labels, problem.form().airtime], axis=-1)
    expected = ((guess - labels) ** 2).sum(axis=(1, 2)) + 3 * missed_budgets(guess)
    value = losses.BudgetedSquaredError(3, reduction=None)(target, guess)
    np.testing.assert_allclose(value, expected, rtol=1e-5)


def test_equation_17_is_minus_the_rate_plus_the_missed_budgets():
    problem = two_cells()
    guess = rng(1).random(problem.power_shape)
    value = losses.BudgetedRateLoss(3, reduction=None)(problem.form().pack(), guess)
    expected = 3 * missed_budgets(guess) - problem.sum_rate(2.0 * guess)
    np.testing.assert_allclose(value, expected, atol=1e-4)


def test_equation_17_on_one_link_pays_nothing_for_negative_power():
    loss = losses.BudgetedRateLoss(4, problem="single-link")
    assert float(loss(np.array([[6.0, 9.0]]), np.array([[0.5, -0.5]]))) == pytest.approx(-2 + 1)


@pytest.mark.parametrize("kind", D2D_LOSSES)
@pytest.mark.parametrize("unit_db", [0, 30])
def test_d2d_losses_follow_the_corrected_formulas_in_any_unit(kind, unit_db):
    problem = rrmzoo.generate("underlay", samples=200, side=30.0)
    fraction = 0.5 * 10 ** rng(2).uniform(-3, 0, problem.power_shape)
    power = fraction * problem.max_power
    rates, sent = problem.rates(power), power.sum(axis=-1)
    heard = (problem.gain[:, 0, 1:] * power).sum(axis=1) / problem.interference_limit
    assert 0 < (heard > 1).mean() < 1 and 0 < (rates < 3).mean() < 1
    objective = {
        losses.D2DRateLoss: -rates,
        losses.D2DEfficiencyLoss: -rates / (sent + problem.circuit_power) * problem.max_power,
        losses.D2DPowerLoss: sent / problem.max_power,
    }[kind]
    penalties = 7 * np.tanh(np.log(heard).clip(0)) + 5 * np.tanh((3 - rates).clip(0))
    limits = problem.keywords().keys() - {"min_rate", "objective"}
    scaled = problem.replace(**{k: 10 ** (unit_db / 10) * getattr(problem, k) for k in limits})
    value = kind(7, 5, reduction=None)(scaled.form().pack(), fraction)
    np.testing.assert_allclose(value, (objective + penalties).sum(axis=-1), atol=1e-3)


@pytest.mark.parametrize("kind", [losses.BudgetedRateLoss, *D2D_LOSSES])
def test_finite_on_zero_gains_and_across_150_db(kind):
    problem = rrmzoo.generate("underlay" if kind in D2D_LOSSES else "cellular", samples=60)
    spread = 10 ** rng(3).uniform(-9, 6, problem.shape) * rng(4).integers(2, size=problem.shape)
    spread[:5] = 0
    packed = problem.replace(gain=problem.gain * spread).form().pack()
    guess = tf.Variable(rng(5).normal(size=problem.power_shape).clip(0), dtype="float32")
    with tf.GradientTape() as tape:
        value = kind()(packed, guess)
    assert np.isfinite(value) and np.isfinite(tape.gradient(value, guess)).all()


@pytest.mark.parametrize(
    "loss",
    [
        losses.BudgetedSquaredError(2.0),
        losses.BudgetedRateLoss(2.0, "single-link"),
        *(kind(2.0, 3.0) for kind in D2D_LOSSES),
    ],
    ids=lambda loss: loss.name,
)
def test_survives_serialising(loss):
    copy = keras.losses.deserialize(keras.losses.serialize(loss))
    assert type(copy) is type(loss) and copy.get_config() == loss.get_config()
    assert 2.0 in copy.get_config().values()


def test_a_heavier_budget_weight_overspends_less():
    problem = rrmzoo.generate("cellular", samples=256, subcarriers=4)
    spent = []
    for weight in (3, 100):
        keras.utils.set_random_seed(0)
        model = MultiCellCNN(subcarriers=4, depth=1)
        model.compile(keras.optimizers.Adam(3e-3), losses.BudgetedRateLoss(weight))
        x = model.inputs_for(problem)
        model.fit(x, epochs=8, verbose=0)
        spent.append(problem.form().spent(np.asarray(model.raw(x))).max(axis=1).mean())
    assert 0.9 < spent[1] < 1.1 < spent[0]


def test_bad_arguments_are_refused():
    with pytest.raises(solvers.InputError, match="rate_weight must be at least 0"):
        losses.D2DRateLoss(rate_weight=-1)
    with pytest.raises(solvers.InputError, match="choose multicell, single-link"):
        losses.BudgetedRateLoss(problem="d2d")


def test_equation_17_has_the_same_gradient_under_xla():
    problem = rrmzoo.generate("cellular", samples=100, subcarriers=32)
    x = tf.constant(problem.form().pack(), tf.float32)
    y = tf.constant(problem.to_fractions(solvers.random_power(problem)), tf.float32)

    def gradient(x, y):
        with tf.GradientTape() as tape:
            tape.watch(y)
            loss = losses.BudgetedRateLoss()(x, y)
        return tape.gradient(loss, y)

    compiled = tf.function(gradient, jit_compile=True)
    np.testing.assert_allclose(compiled(x, y), gradient(x, y), rtol=1e-3, atol=1e-4)
