import numpy as np
import pytest

from rrmzoo.channels import correlated, delayed, generate, with_estimation_error
from solvers import InputError


def gain_correlation(first, second):
    return np.corrcoef(first.gain.ravel(), second.gain.ravel())[0, 1]


def test_five_milliseconds_at_40_hz_leave_a_correlation_of_0_64():
    problem = generate("rayleigh", samples=2000, doppler_hz=40)
    observed, actual = delayed(problem, 5)
    assert np.array_equal(observed.gain[5:], actual.gain[:-5])
    assert gain_correlation(observed, actual) == pytest.approx(0.6425**2, abs=0.02)


@pytest.mark.parametrize("correlation", [0.0, 0.64, 1.0])
def test_correlated_samples_are_independent_of_their_neighbours(correlation):
    observed, actual = correlated("rayleigh", correlation, samples=500)
    assert gain_correlation(observed, actual) == pytest.approx(correlation**2, abs=0.02)
    assert abs(gain_correlation(observed[1:], actual[:-1])) < 0.02


def test_time_order_keeps_the_layout():
    gain = generate("ad-hoc", samples=6, doppler_hz=40, trajectory=3, fading=False).gain
    assert (gain[:3] == gain[0]).all()
    assert (gain[3] != gain[0]).all()


def test_estimation_error_is_log_normal_and_keeps_the_limits():
    problem = generate("cellular", samples=300)
    measured = with_estimation_error(problem, 6, seed=0)
    error = 10 * np.log10(measured.gain / problem.gain)
    assert (error.mean(), error.std()) == pytest.approx((0, 6), abs=0.1)
    assert np.array_equal(measured.serving, problem.serving)


def test_bad_delays_and_correlations_are_refused():
    problem = generate("rayleigh", samples=5)
    for steps in (-1, 5, 1.5):
        with pytest.raises(InputError, match="from 0 to 4"):
            delayed(problem, steps)
    with pytest.raises(InputError, match="from 0 to 1"):
        correlated("rayleigh", 1.2)
