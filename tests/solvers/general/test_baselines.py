import numpy as np
import pytest

import rrmzoo
from solvers import D2D, OFDMA, Interference, MultiCell, SingleLink
from solvers.general.baselines import equal_power, random_power, strongest_links

CELLULAR_LINK = {"cellular_power": 1, "interference_limit": [1, np.inf]}


@pytest.mark.parametrize(
    "problem, expected",
    [
        (SingleLink([1, 0, 3, 2], noise=1, max_power=2), [0.5] * 4),
        (OFDMA(np.ones((2, 3)), noise=1, max_power=3), [[1, 0, 1], [0, 1, 0]]),
        (Interference(np.ones((3, 3)), noise=1, max_power=[1, 0, 2]), [1, 0, 2]),
        (
            MultiCell(np.ones((3, 3, 2)), noise=1, max_power=[2, 9, 4], serving=[0, 2, 0]),
            [[1, 1], [2, 2], [1, 1]],
        ),
        (D2D(np.ones((3, 3, 2)), noise=1, max_power=4, **CELLULAR_LINK), [[0.5, 2], [0.5, 2]]),
    ],
)
def test_equal_power(problem, expected):
    np.testing.assert_allclose(equal_power(problem), expected)


@pytest.mark.parametrize("scenario", ["single-link", "ofdma", "rayleigh", "cellular", "underlay"])
def test_random_power_is_seeded_and_within_the_limits(scenario):
    problem = rrmzoo.generate(scenario, samples=20, seed=0)
    problem = problem.replace(min_rate=0) if isinstance(problem, D2D) else problem
    power = random_power(problem, seed=1)
    assert problem.feasible(power).all()
    np.testing.assert_array_equal(random_power(problem, seed=1), power)
    assert (random_power(problem, seed=2) != power).any()


def test_strongest_links_picks_the_best_count_for_the_batch():
    gain = np.random.default_rng(0).exponential(size=(50, 6, 6))
    problem = Interference(gain, noise=2, max_power=2)
    direct = np.diagonal(gain, axis1=1, axis2=2)
    choices = [2.0 * (direct >= np.sort(direct)[:, [-count]]) for count in range(1, 7)]
    best = max(choices, key=lambda power: problem.sum_rate(power).mean())
    np.testing.assert_array_equal(strongest_links(problem), best)
