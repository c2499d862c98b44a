import numpy as np
import pytest

import rrmzoo
import solvers


def test_keep_gives_the_rates_of_the_dense_scenario():
    dense, sparse = (rrmzoo.generate("ad-hoc", samples=40, links=200, keep=k) for k in (None, 8))
    assert sparse.shape == (40, 200, 8)
    rates = [problem.rates(np.ones(200)).mean() for problem in (dense, sparse)]
    assert rates[1] == pytest.approx(rates[0], rel=0.04)


def test_without_randomness_it_keeps_the_dense_scenarios_strongest_gains():
    options = {"samples": 2, "links": 60, "shadowing_db": 0, "fading": False}
    dense, sparse = (rrmzoo.generate("ad-hoc", keep=keep, **options) for keep in (None, 8))
    exact = solvers.SparseInterference.from_matrix(dense.gain, 8, **dense.keywords())
    np.testing.assert_allclose(sparse.gain, exact.gain)
    assert np.median(sparse.far_gain / exact.far_gain) == pytest.approx(1, abs=0.05)


def test_a_trajectory_keeps_its_lists_while_the_gains_fade():
    problem = rrmzoo.generate("ad-hoc", samples=4, links=30, keep=4, doppler_hz=50, trajectory=2)
    lists = problem.neighbours
    assert (lists[0] == lists[1]).all() and (lists[1] != lists[2]).any()
    assert (problem.gain[0] != problem.gain[1]).all()
    with pytest.raises(solvers.InputError, match="does not go with keep"):
        rrmzoo.generate("ad-hoc", keep=4, sparse=True)
