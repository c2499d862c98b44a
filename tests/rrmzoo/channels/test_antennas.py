import numpy as np
import pytest

from rrmzoo.channels import correlated, generate, with_estimation_error
from solvers import InputError


def power(channel):
    return np.mean(abs(channel) ** 2)


@pytest.mark.parametrize("options", [{}, {"paths": 2}, {"antenna_correlation": 0.8}])
def test_every_family_has_unit_power_and_ages_as_asked(options):
    observed, actual = correlated("miso", 0.64, samples=2000, snr_db=20, **options)
    assert observed.shape == (2000, 4, 4)
    assert observed.max_power / observed.noise == pytest.approx(100)
    assert power(observed.channel) == pytest.approx(1, abs=0.04)
    assert np.mean(observed.channel * actual.channel.conj()) == pytest.approx(0.64, abs=0.04)


def test_correlation_falls_exponentially_along_the_array():
    options = {"users": 1, "antenna_correlation": 0.8, "doppler_hz": 300}
    channel = generate("miso", samples=20_000, **options).channel[:, 0]
    found = abs(channel[:, 0].conj() @ channel) / len(channel)
    np.testing.assert_allclose(found, 0.8 ** np.arange(4), atol=0.06)


def test_a_user_stays_in_the_span_of_its_paths():
    channel = generate("miso", samples=50, antennas=8, paths=3, doppler_hz=100).channel
    assert np.linalg.matrix_rank(channel[:, 0], tol=1e-4) == 3


def test_path_loss_is_uniform_in_db():
    faded, plain = (generate("miso", path_loss_db=db).channel for db in (30, 0))
    loss_db = 20 * np.log10(abs(plain / faded))
    np.testing.assert_allclose(np.percentile(loss_db, [0, 50, 100]), [0, 15, 30], atol=0.7)


def test_an_estimate_lacks_its_share_of_the_power_and_is_uncorrelated_with_its_error():
    problem = generate("miso", samples=2000, path_loss_db=20)
    estimate = with_estimation_error(problem, error_share=0.1).channel
    error = problem.channel - estimate
    assert power(error) / power(problem.channel) == pytest.approx(0.1, rel=0.05)
    assert abs(np.mean(error * estimate.conj())) < 0.01 * power(estimate)


def test_an_error_in_db_keeps_the_phase():
    problem = generate("miso")
    ratio = with_estimation_error(problem, 6).channel / problem.channel
    np.testing.assert_allclose(np.angle(ratio), 0, atol=1e-12)
    assert np.std(20 * np.log10(abs(ratio))) == pytest.approx(6, abs=0.15)


def test_bad_options_are_refused():
    with pytest.raises(InputError, match="from 0 to 1"):
        generate("miso", antenna_correlation=1.5)
    with pytest.raises(InputError, match="leave antenna_correlation out"):
        generate("miso", antenna_correlation=0.5, paths=2)
    with pytest.raises(InputError, match="from 0 to 1"):
        with_estimation_error(generate("miso", samples=1), error_share=10)
    with pytest.raises(InputError, match="for complex channels"):
        with_estimation_error(generate("rayleigh", samples=1), error_share=0.1)
