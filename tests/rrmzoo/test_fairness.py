import numpy as np
import pytest

import rrmzoo
import solvers
from rrmzoo.fairness import ProportionalFair, compare_fairness


def rivals(slots, direct=(255.0, 15.0, 3.0), **keywords):
    """Links that drown one another, so that only one can be on in a slot."""
    gain = np.where(np.eye(len(direct)), direct, 1e9)
    return solvers.Interference(np.tile(gain, (slots, 1, 1)), noise=1, max_power=1, **keywords)


def best_link(problem):
    return np.eye(len(problem.gain))[np.argmax(problem.weights * np.log1p(np.diag(problem.gain)))]


@pytest.mark.parametrize("priorities", [(1, 1, 1), (1, 1, 2)])
def test_rivals_share_the_time_by_priority(priorities):
    problem = rivals(600, weights=priorities)
    rates = problem.rates(ProportionalFair(best_link).allocate(problem)).mean(axis=0)
    np.testing.assert_allclose(rates, np.multiply((8, 4, 2), priorities) / sum(priorities), 0.03)


def test_a_dead_link_takes_no_time():
    problem = rivals(200, (255.0, 0.0, 3.0))
    rates = problem.rates(ProportionalFair("solve").allocate(problem)).mean(axis=0)
    np.testing.assert_allclose(rates, [4, 0, 1], rtol=0.03)


def test_single_calls_go_on_from_one_another():
    problem, fair = rrmzoo.generate("ad-hoc", samples=30, doppler_hz=40), ProportionalFair("wmmse")
    one_by_one = [fair.allocate(problem[slot]) for slot in range(30)]
    np.testing.assert_array_equal(one_by_one, ProportionalFair("wmmse").allocate(problem))
    with pytest.raises(solvers.InputError, match="has served 10 links"):
        fair.allocate(rivals(1))


def test_the_table_trades_sum_rate_for_the_weakest_links():
    problem = rrmzoo.generate("ad-hoc", samples=300, doppler_hz=40)
    table = compare_fairness(problem)
    plain, fair = table["solve"], table["fair solve"]
    assert plain.sum_rate == pytest.approx(problem.sum_rate(solvers.solve(problem)).mean())
    assert fair.sum_rate < plain.sum_rate
    assert fair.rate_p5 > 5 * plain.rate_p5 and fair.geometric_mean > plain.geometric_mean
    assert f"{fair.rates[9]:.3f}" in repr(table).splitlines()[10]
