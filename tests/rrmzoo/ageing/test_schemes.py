import keras
import numpy as np
import pytest
from matplotlib.image import imread

import rrmzoo
import solvers
from rrmzoo import ageing
from rrmzoo.ageing.paper import STILL_ENVIRONMENT
from rrmzoo.channels import tap_wave_pairs
from rrmzoo.models import PowerDNN

TRAJECTORY = rrmzoo.generate("single-link", samples=900, subcarriers=4, trajectory=2).replace(
    max_power=1e-7
)
PLAN = ageing.Retraining(start=400, rounds=2, duration=100, steps=40, learning_rate=1e-2)


@pytest.fixture(scope="module")
def model():
    keras.utils.set_random_seed(0)
    return PowerDNN(4, depth=1, width=16, head="softmax")


@pytest.fixture(scope="module")
def traces(model):
    return ageing.compare_schemes(model, TRAJECTORY, PLAN)


def test_equations_15_and_16():
    served = np.array([True, True, False, True])
    trace = ageing.Trace(np.array([1.0, 3.0, 0.0, 0.0]), np.array([2.0, 4.0, 5.0, 0.0]), served)
    assert trace.relative.tolist() == [0.5, 0.75, 0, 1]
    assert trace.moving(2).tolist() == [0.5, 0.625, 0.375, 0.5]


def test_any_allocator_runs_without_retraining():
    assert ageing.follow(solvers.water_filling, TRAJECTORY).relative == pytest.approx(1)
    with pytest.raises(solvers.InputError, match="retraining takes a model"):
        ageing.follow("equal_power", TRAJECTORY, "dual", PLAN)
    with pytest.raises(solvers.InputError, match="choose none, offline, dual"):
        ageing.follow("equal_power", TRAJECTORY, "online")


def test_offline_stops_serving_and_dual_does_not(traces):
    frozen, offline, dual, _ = traces.values()
    assert np.flatnonzero(offline.rate == 0).tolist() == list(range(400, 600))
    assert (offline.swaps, dual.swaps[0], dual.served.all()) == ((600,), 500, True)
    np.testing.assert_allclose(dual.rate[:500], frozen.rate[:500], rtol=1e-6)
    for retrained in offline, dual:
        assert retrained.rate[600:].mean() > 1.03 * frozen.rate[600:].mean()


def test_the_future_does_not_change_the_past(model, traces):
    shorter = ageing.follow(model, TRAJECTORY[:550], "dual", PLAN)
    np.testing.assert_allclose(shorter.rate, traces["dual model"].rate[:550], rtol=1e-6)


def test_the_plot_is_drawn(traces, tmp_path):
    ageing.plot_ageing(traces, tmp_path / "ageing.png", window=50)
    assert imread(tmp_path / "ageing.png").std() > 0.05


def test_the_papers_user_stands_still_on_its_taps_and_waves():
    assert tap_wave_pairs(1, environment=STILL_ENVIRONMENT).tolist() == [[6, 20]]
    lags = np.abs(np.fft.ifft(ageing.paper_trajectory(6000).gain))[:, 6:16]
    assert lags[:5000].max() < 1e-5 < lags[5000:].mean()
