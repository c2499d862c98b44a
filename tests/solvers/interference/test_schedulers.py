import numpy as np
import pytest

import rrmzoo
from rrmzoo.channels import hard
from solvers import InputError, Interference
from solvers.interference.schedulers import fplinq, itlinq


def plain_fplinq(gain, noise, p, w, iterations=100):
    """One sample, in the notation of Shen and Yu."""
    own, x = np.diag(gain) * p, np.ones(len(p))
    for _ in range(iterations):
        z = own * x / ((gain - np.diag(np.diag(gain))) @ (p * x) + noise)
        y = np.sqrt(w * (1 + z) * own * x) / (gain @ (p * x) + noise)
        linear, quadratic = y * np.sqrt(w * (1 + z) * own), y**2 @ gain * p
        x = np.minimum(1, (linear / quadratic) ** 2)
    return p * (2 * linear - quadratic > 0)


def plain_itlinq(gain, noise, p, w, exponent=0.7, margin_db=25):
    """One sample, in dB: the conditions at a link's destination and at its source."""
    db, active = 10 * np.log10(gain * p / noise[:, None]), []
    for j in np.argsort(-w * np.log2(1 + np.diag(gain) * p / noise)):
        limit = margin_db + exponent * db[j, j]
        if all(db[j, i] <= limit and db[i, j] <= limit for i in active):
            active.append(j)
    return p * np.isin(np.arange(len(p)), active)


@pytest.mark.parametrize("links", [1, 12, 50])
@pytest.mark.parametrize(
    ("scheduler", "plain", "options"),
    [
        (fplinq, plain_fplinq, {}),
        (fplinq, plain_fplinq, {"iterations": 2}),
        (itlinq, plain_itlinq, {}),
        (itlinq, plain_itlinq, {"exponent": 0.5, "margin_db": -3}),
    ],
)
def test_matches_a_plain_version_of_its_paper(scheduler, plain, options, links):
    drawn = rrmzoo.generate("ad-hoc", samples=20, seed=links, links=links, reference_snr_db=110)
    noise = drawn.noise * np.random.default_rng(0).uniform(0.2, 5, links)
    problem = hard.uneven(1, drawn).replace(noise=noise)
    samples = zip(problem.gain, problem.max_power, problem.weights, strict=True)
    expected = np.array([plain(gain, noise, p, w, **options) for gain, p, w in samples])
    assert links == 1 or 0.1 < np.mean(expected > 0) < 0.95
    np.testing.assert_array_equal(scheduler(problem, **options), expected)
    np.testing.assert_array_equal(scheduler(problem.replace(on_off=True), **options), expected)


@pytest.mark.parametrize("scheduler", [fplinq, itlinq])
def test_links_without_gain_budget_or_weight_stay_off_and_block_no_other(scheduler):
    gain = np.full((4, 4), 1e9) - np.diag([1e9, 0, 0, 0])
    problem = Interference(gain, noise=1, max_power=[1, 0, 1, 2], weights=[1, 1, 0, 1])
    assert scheduler(problem).tolist() == [0, 0, 0, 2]


@pytest.mark.parametrize(
    ("scheduler", "options"),
    [(fplinq, {"iterations": 0}), (itlinq, {"exponent": -1}), (itlinq, {"margin_db": np.nan})],
)
def test_refuses_bad_options(scheduler, options):
    with pytest.raises(InputError, match=next(iter(options))):
        scheduler(Interference(np.eye(2), noise=1, max_power=1), **options)
