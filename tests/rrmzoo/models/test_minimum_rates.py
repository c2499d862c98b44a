"""Scaling D2D pairs to their minimum rates, against closed forms."""

import numpy as np
import pytest
from keras import ops

import rrmzoo
import solvers
from rrmzoo.models.parts.minimum_rates import meet_minimum_rates, missed, penalised_score


def graph_form(problem):
    return problem.FORM.unpack(ops, ops.convert_to_tensor(problem.form().pack(), "float32"))


def scaled(problem, fraction):
    fraction = np.broadcast_to(np.float32(fraction), problem.power_shape)
    met = meet_minimum_rates(graph_form(problem), ops.convert_to_tensor(fraction))
    return problem.to_watts(ops.convert_to_numpy(met))


def one_channel(snr, leak=(0, 0), **keywords):
    gain = np.zeros((1, 3, 3, 1))
    gain[0, 1:, 1:, 0], gain[0, 0, 1:, 0] = snr, leak
    return solvers.D2D(
        gain, noise=1, max_power=1, cellular_power=0, interference_limit=1, **keywords
    )


@pytest.mark.parametrize("start", [1e-4, 1.0])
def test_least_power_on_one_channel_solves_the_linear_system(start):
    problem = one_channel([[900, 20], [10, 400]], min_rate=[3, 2], objective="power")
    power = scaled(problem, start)
    least = np.linalg.solve([[900 / 7, -20], [-10, 400 / 3]], [1, 1])
    assert problem.feasible(power).all()
    np.testing.assert_allclose(power.ravel(), least, rtol=0.01)


def test_a_pair_with_rate_to_spare_gives_way_to_one_at_its_budget():
    problem = one_channel([[14, 10], [0, 1e4]], min_rate=3)
    power = scaled(problem, 1.0)
    assert problem.feasible(power).all()
    np.testing.assert_allclose(power.ravel(), [1, 0.1], rtol=0.15)


def test_a_pair_with_rate_to_spare_gives_up_its_share_of_the_interference_limit():
    problem = one_channel([[80, 0], [0, 1e4]], leak=[10, 10], min_rate=3)
    assert problem.feasible(scaled(problem, 1.0)).all()


def test_a_pair_held_back_on_one_channel_spreads_to_another():
    gain = np.zeros((1, 2, 2, 2))
    gain[0, 1, 1], gain[0, 0, 1] = (60, 10), (10, 0)
    problem = one_channel(0, min_rate=3).replace(gain=gain)
    assert problem.feasible(scaled(problem, [0.1, 0.0])).all()


def test_an_allocation_that_meets_every_rate_is_left_alone():
    problem = one_channel([[900, 2], [1, 400]], min_rate=3)
    np.testing.assert_allclose(scaled(problem, 0.3), 0.3, rtol=1e-6)


@pytest.mark.parametrize("objective", ["rate", "power"])
def test_a_rate_met_in_float32_is_met_in_float64(objective):
    problem = rrmzoo.generate("underlay", samples=2000, objective=objective)
    start = np.random.default_rng(0).random(problem.power_shape) ** 4
    power, form = scaled(problem, start), graph_form(problem)
    rates = form.rates(ops.convert_to_tensor(problem.to_fractions(power), "float32"))
    met = ops.convert_to_numpy(missed(form, rates)) == 0
    assert 0.5 < met.mean() < 1
    assert problem.feasible(power)[met].all()
    assert problem.replace(min_rate=0).feasible(power).all()


def test_silence_scores_below_the_least_power_that_meets_the_rates():
    problem = one_channel([[900, 20], [10, 400]], min_rate=3, objective="power")
    least = problem.to_fractions(scaled(problem, 1.0))
    scores = [
        float(penalised_score(graph_form(problem), ops.convert_to_tensor(s * least, "float32"))[0])
        for s in (1.0, 0.9, 1e-3, 1e-9, 0.0)
    ]
    assert scores[0] > max(scores[1:])
