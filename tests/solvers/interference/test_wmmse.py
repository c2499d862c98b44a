import numpy as np
import pytest

import rrmzoo
from solvers import InputError, Interference, wmmse


def textbook(gain, noise, budget, weights, start, iterations=100, tol=0.0):
    """One sample in float64, in the notation of Shi et al."""
    h, v, previous = np.sqrt(np.diag(gain)), np.sqrt(start), -np.inf
    for _ in range(iterations):
        u = h * v / (gain @ v**2 + noise)
        w = 1 / (1 - u * h * v)
        rate = weights @ np.log2(w)
        if tol and rate - previous <= tol:
            break
        v = np.minimum(weights * w * u * h / (gain.T @ (weights * w * u**2)), np.sqrt(budget))
        previous = rate
    return v**2


@pytest.mark.parametrize(
    ("links", "full", "stopped"), [(10, 2.7975, 2.7917), (20, 3.6658, 3.6552), (30, 4.1398, 4.1243)]
)
def test_matches_the_test_set_of_sun_et_al(links, full, stopped):
    z = np.random.RandomState(7).randn(1000, 2, links, links)
    problem = Interference((z**2).sum(1) / 2, noise=1, max_power=1)
    assert problem.sum_rate(wmmse(problem)).mean() == pytest.approx(full, abs=1e-4)
    assert problem.sum_rate(wmmse(problem, tol=1e-3)).mean() == pytest.approx(stopped, abs=1e-4)


@pytest.mark.parametrize("links", [1, 7, 18, 37, 70, 100])
@pytest.mark.parametrize("options", [{}, {"iterations": 3}, {"tol": 0.5}])
def test_matches_the_textbook_with_weights_budgets_and_a_start(links, options):
    drawn = rrmzoo.generate("ad-hoc", samples=5, seed=links, links=links)
    noise, budget, weights, share = np.random.default_rng(0).uniform(0.2, 3, (4, links))
    noise, start = noise * drawn.noise, budget * share / 3
    problem = Interference(drawn.gain, noise=noise, max_power=budget, weights=weights)
    expected = [textbook(gain, noise, budget, weights, start, **options) for gain in drawn.gain]
    np.testing.assert_allclose(wmmse(problem, start=start, **options), expected, atol=2e-3)


def test_keeps_its_precision_at_100_db():
    problem = rrmzoo.generate("rayleigh", samples=10, seed=0, links=6, snr_db=100)
    ones = np.ones(6)
    expected = [textbook(gain, problem.noise, ones, ones, ones) for gain in problem.gain]
    np.testing.assert_allclose(wmmse(problem), expected, atol=1e-4)


@pytest.mark.parametrize(
    "options",
    [{"iterations": -1}, {"iterations": 2.5}, {"tol": np.nan}, {"start": [1, -1]}, {"start": [1]}],
)
def test_refuses_bad_options(options):
    with pytest.raises(InputError):
        wmmse(Interference(np.eye(2), noise=1, max_power=1), **options)
