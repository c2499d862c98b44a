import numpy as np
import pytest

import rrmzoo
import solvers
from solvers import Beamforming, InputError


def test_rates_follow_the_definition_with_no_conjugate():
    rng = np.random.default_rng(0)
    channel, beams = rng.normal(size=(2, 3, 2, 2)) @ [1, 1j]
    noise = np.array([0.5, 1.0, 2.0])
    heard = np.array([[abs(np.sum(h * v)) ** 2 for v in beams] for h in channel])
    signal = np.diag(heard)
    rates = np.log2(1 + signal / (noise + heard.sum(axis=1) - signal))
    problem = Beamforming(channel, noise=noise, max_power=7, weights=[1, 2, 3])
    np.testing.assert_allclose(problem.rates(beams), rates)
    assert problem.value(beams) == pytest.approx(rates @ [1, 2, 3])
    assert problem.replace(objective="power").value(beams) == pytest.approx((abs(beams) ** 2).sum())


def test_feasible_asks_for_the_total_power_and_the_minimum_rates():
    problem = Beamforming([[1, 0], [0, -1j]], noise=1, max_power=6, min_rate=[2, 1])
    assert problem.feasible(np.diag([-(3**0.5), 3**0.5 * 1j]))
    assert not problem.feasible(np.diag([3**0.5, 3.01**0.5]))
    assert not problem.feasible(np.diag([2.9**0.5, 3**0.5]))
    assert not problem.feasible(np.diag([np.nan, 1]))


def test_a_saved_problem_keeps_its_phases_and_keywords(tmp_path):
    problem = rrmzoo.generate("miso", samples=3).replace(objective="max-min", min_rate=0.1)
    problem.save(tmp_path / "beams.npz")
    loaded = solvers.load(tmp_path / "beams.npz")
    np.testing.assert_array_equal(loaded.channel, problem.channel)
    assert (type(loaded), loaded.objective, loaded.min_rate) == (Beamforming, "max-min", 0.1)


def test_a_bad_channel_is_refused_by_its_name():
    with pytest.raises(InputError, match=r"channel has shape \(4,\).*user, antenna"):
        Beamforming(np.ones(4), noise=1, max_power=1)
    with pytest.raises(InputError, match="channel has NaN"):
        Beamforming([[1, complex(0, np.nan)]], noise=1, max_power=1)
