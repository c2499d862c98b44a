import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rrmzoo
import solvers
from rrmzoo.channels import hard
from solvers import MultiCell
from solvers.general.slsqp import slsqp
from solvers.multicell import downlinks, search
from solvers.multicell.search import search_multicell
from solvers.single_cell.water_filling import water_filling

UNIT = {"noise": 1, "max_power": 1}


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


def _alike(count, cross, snr):
    return solvers.Interference((np.eye(count) + cross * (1 - np.eye(count))) * snr, **UNIT)


def _rate(problem, **options):
    return problem.sum_rate(solvers.solve(problem, **options))


@pytest.mark.parametrize("stations, subcarriers", [(7, 1), (2, 2), (7, 7), (3, 24)])
def test_alike_cells_that_drown_each_other_split_the_band(stations, subcarriers):
    problem = hard.as_cells(_alike(stations, 0.5, 1e4), subcarriers)
    each = max(subcarriers // stations, 1)
    assert _rate(problem) == pytest.approx(subcarriers * np.log2(1 + 1e4 / each), rel=1e-5)


@pytest.mark.parametrize("family", hard.FAMILIES)
@pytest.mark.parametrize("subcarriers", [1, 4])
def test_one_user_a_cell_on_flat_subcarriers_matches_interference(family, subcarriers):
    links = hard.FAMILIES[family](5, 10, 9)
    one_subcarrier = links.replace(max_power=links.max_power / subcarriers)
    assert (
        _rate(hard.as_cells(links, subcarriers)) >= 0.9999 * subcarriers * _rate(one_subcarrier)
    ).all()


@pytest.mark.parametrize("subcarriers", [1, 2, 8])
def test_no_effort_still_matches_equal_power_and_each_station_alone(subcarriers):
    problem = hard.flat_cells(1, 30, stations=4, users=6, subcarriers=subcarriers)
    alone = [water_filling(problem.replace(max_power=budgets)) for budgets in np.eye(4)]
    rules = np.max([problem.sum_rate(p) for p in (solvers.equal_power(problem), *alone)], axis=0)
    assert (_rate(problem, effort=0) >= rules * (1 - 1e-12)).all()


def test_more_effort_finds_more():
    problem = MultiCell(np.random.default_rng(0).exponential(1e3, (20, 10, 5, 3)), **UNIT)
    assert _rate(problem, effort=3).mean() > 1.002 * _rate(problem, effort=0.1).mean()


def test_an_interrupted_search_ends_at_once(monkeypatch):
    monkeypatch.setattr(downlinks, "stop_flag", lambda: np.ones(1, np.uint8))
    monkeypatch.setattr(search, "as_links", lambda batch, effort: np.zeros((1, 14, 8)))
    problem = hard.flat_cells(0, 1)
    assert problem.feasible(solvers.solve(problem, effort=1e9))
