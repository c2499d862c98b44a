import numpy as np
import pytest
from scipy import special, stats

from rrmzoo.channels.fading import jakes
from rrmzoo.channels.multipath import draw_pairs, impulse_responses, multipath_gains, tap_wave_pairs
from rrmzoo.channels.timeline import Timeline


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("waves", [1, 2, 7, 128])
def test_paths_have_unit_power_and_a_bessel_autocorrelation(rng, waves):
    h = jakes(rng, np.full(20_000, waves), 40, 40.0)
    correlation = (h * h[:, :1].conj()).mean(axis=0)
    expected = special.j0(2 * np.pi * 40 * 1e-3 * np.arange(40))
    np.testing.assert_allclose(correlation, expected, atol=0.03)
    np.testing.assert_allclose(np.mean(np.abs(h) ** 2, axis=0), 1, atol=0.03)


def test_many_waves_give_a_rayleigh_amplitude_and_one_wave_a_constant(rng):
    amplitude = np.abs(jakes(rng, np.full(5000, 128), 3, 40.0)[:, -1])
    assert stats.kstest(amplitude, stats.rayleigh(scale=0.5**0.5).cdf).pvalue > 0.01
    np.testing.assert_allclose(np.abs(jakes(rng, np.ones(2, int), 100_000, 40.0)), 1, atol=1e-5)


def test_taps_decay_by_a_fifth_of_a_decibel_and_add_up_to_one(rng):
    taps = impulse_responses(rng, np.tile([20, 16], (20_000, 1)), 1, 40.0)
    power = np.mean(np.abs(taps[..., 0]) ** 2, axis=0)
    slope = np.polyfit(np.arange(20), 10 * np.log10(power[:20]), 1)[0]
    assert slope == pytest.approx(-0.2, abs=0.005)
    assert power.sum() == pytest.approx(1, abs=0.01)
    assert not power[20:].any()


@pytest.mark.parametrize("subcarriers", [8, 32, 64])
def test_gains_are_the_transform_of_the_taps(subcarriers):
    pairs = np.array([[20, 5]])
    gain = multipath_gains(np.random.default_rng(1), Timeline(4, 4, 40.0), (subcarriers,), pairs)
    rng = np.random.default_rng(1)
    taps = impulse_responses(rng, draw_pairs(rng, pairs, 1), 4, 40.0)[0].T
    expected = np.abs(np.fft.fft(taps, 64)[:, :: 64 // subcarriers]) ** 2
    np.testing.assert_allclose(gain[0], expected, atol=1e-4)


def test_seen_and_unseen_pairs_part_the_full_set():
    def as_set(*args, **options):
        return set(map(tuple, tap_wave_pairs(*args, **options)))

    seen, unseen = as_set(10), as_set(10, unseen=True)
    assert len(seen) == 10
    assert not seen & unseen
    assert seen | unseen == {(taps, waves) for taps in range(1, 33) for waves in range(1, 129)}
    assert seen < as_set(128)
    assert seen != as_set(10, environment=1)


def test_a_few_draws_cover_every_number_of_taps(rng):
    assert sorted(draw_pairs(rng, tap_wave_pairs(), 32)[:, 0]) == list(range(1, 33))
