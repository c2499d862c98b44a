import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rrmzoo
from solvers import MultiCell
from solvers.general.slsqp import slsqp
from solvers.multicell.search import search_multicell
from solvers.single_cell.water_filling import water_filling


@pytest.mark.parametrize("stations, users, subcarriers", [(2, 4, 16), (4, 8, 4)])
def test_it_matches_or_beats_slsqp(stations, users, subcarriers):
    sizes = {"stations": stations, "users": users, "subcarriers": subcarriers}
    problem = rrmzoo.generate("cellular", samples=20, seed=3, **sizes)
    power = search_multicell(problem)
    found, reference = problem.sum_rate(power), problem.sum_rate(slsqp(problem))
    assert problem.feasible(power).all()
    assert found.mean() > reference.mean() and (found > 0.99 * reference).all()
    np.testing.assert_array_equal(search_multicell(problem[7]), power[7])


def test_two_stations_that_drown_each_other_take_a_subcarrier_each():
    problem = MultiCell(
        np.full((2, 2, 2), 1e3) + np.eye(2)[:, :, None] * [[1, 2]], noise=1, max_power=1
    )
    assert problem.sum_rate(search_multicell(problem)) >= 2 * np.log2(1001)


@given(st.integers(0, 999), st.floats(-200, 150))
def test_odd_cells_get_a_feasible_answer_no_worse_than_water_filling(seed, snr_db):
    rng = np.random.default_rng(seed)
    gain = 10 ** rng.uniform(-4, 0, (6, 4, 3, 5)) * (rng.random((6, 4, 3, 5)) < 0.8)
    gain[0] = 0
    problem = MultiCell(
        gain,
        noise=10 ** (-snr_db / 10),
        max_power=rng.integers(3, size=(6, 3)),
        serving=rng.integers(3, size=(6, 4)),
        shares=rng.choice([0, 0.01, 0.25], (6, 4)),
    )
    power = search_multicell(problem)
    assert problem.feasible(power).all()
    assert (problem.sum_rate(power) >= problem.sum_rate(water_filling(problem)) * (1 - 1e-9)).all()
