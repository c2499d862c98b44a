import numpy as np
import pytest
from scipy import special

import rrmzoo
from rrmzoo.channels.multipath import vehicular_gains
from rrmzoo.channels.timeline import Timeline


def test_sizes_limits_and_geometry():
    problem = rrmzoo.generate("sectors", samples=6)
    assert problem.shape == (6, 210, 21, 17) and problem.max_rate == 7.4
    assert problem.max_power == pytest.approx(39.81, rel=1e-3)
    assert 10 * np.log10(17e3 * problem.noise) == pytest.approx(-95)
    assert (np.bincount(problem.serving) == 10).all()
    mean = problem.gain.mean(axis=-1)
    own = mean[:, np.arange(210), problem.serving]
    assert np.mean(mean.max(axis=-1) == own) > 0.7
    # Interference-limited: a few dB at the median, and a site's other sectors are 20 dB down.
    geometry_db = 10 * np.log10(own / (mean.sum(axis=-1) - own))
    assert 2 < np.median(geometry_db) < 7 and np.percentile(geometry_db, 98) < 20


def test_a_layout_holds_in_time_order_and_changes_otherwise():
    def likeness(**options):
        problem = rrmzoo.generate("sectors", samples=2, sites=1, **options)
        return np.corrcoef(np.log(problem.gain).reshape(2, -1))[0, 1]

    assert likeness(doppler_hz=5.0) > 0.99 and likeness() < 0.7


def test_vehicular_fading_has_unit_power_and_the_correlations_of_its_profile():
    timeline = Timeline.of(2, None, 200.0)
    gain = vehicular_gains(np.random.default_rng(0), timeline, (4000,), np.array([0, 1e5, 5e6]))[0]
    assert gain.mean() == pytest.approx(1, abs=0.04)
    in_time = np.corrcoef(gain[0, :, 0], gain[1, :, 0])[0, 1]
    assert in_time == pytest.approx(special.j0(2 * np.pi * 0.2) ** 2, abs=0.05)
    _, near, far = np.corrcoef(gain[0].T)[0]
    assert near == pytest.approx(1 - (2 * np.pi * 1e5 * 357e-9) ** 2, abs=0.02) and far < 0.4
