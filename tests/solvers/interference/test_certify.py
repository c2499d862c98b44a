import importlib
import itertools

import h5py
import numpy as np
import pytest

import rrmzoo
from solvers import InputError, Interference, certify, equal_power, solve

MODULE = importlib.import_module("solvers.interference.certify")


@pytest.fixture
def poor_start(monkeypatch):
    """A good start would hide a box that is dropped by mistake."""
    monkeypatch.setattr(MODULE, "search_interference", lambda problem: 0 * equal_power(problem))


@pytest.mark.parametrize("links", [4, 8, 10])
def test_finds_and_bounds_the_published_optima(public_data, poor_start, links):
    with h5py.File(public_data / "global_optima.h5") as file:
        problem = Interference(file["channels"][:, :links, :links], noise=0.01, max_power=1)
        optimum = file[f"sum_rate/{links}"][:]
    result = certify(problem)
    assert (result.upper_bound >= optimum).all()
    assert (result.upper_bound - problem.sum_rate(result.power) <= 0.01).all()


@pytest.mark.parametrize("span_db", [(-20, 10), (-10, 60), (-50, 240)])
def test_bounds_a_fine_grid_with_weights_and_zeros(poor_start, span_db):
    rng = np.random.default_rng(0)
    gain = 10 ** (rng.uniform(*span_db, (30, 3, 3)) / 10) * (rng.random((30, 3, 3)) < 0.9)
    budget, weights = 3 * rng.random((2, 30, 3)) * (rng.random((2, 30, 3)) < 0.9)
    gain[0] = budget[1] = weights[2] = 0
    problem = Interference(gain, noise=1, max_power=budget, weights=weights)
    levels = [0, *np.geomspace(10 ** (-span_db[1] / 10), 1, 30)]
    grid = np.array([list(itertools.product(levels, repeat=3))])
    result = certify(problem, tol=0.02)
    assert problem.feasible(result.power).all()
    assert (result.upper_bound >= problem.form().candidate_sum_rates(grid).max(axis=1)).all()
    assert (result.upper_bound - problem.sum_rate(result.power) <= 0.02).all()


@pytest.mark.parametrize("time_limit", [0, 0.02])
def test_the_bound_holds_when_time_runs_out(poor_start, time_limit):
    problem = rrmzoo.generate("rayleigh", samples=1, seed=0, links=40, snr_db=20)[0]
    result = certify(problem, time_limit=time_limit)
    assert result.power.shape == (40,)
    assert result.upper_bound >= problem.sum_rate(solve(problem))


@pytest.mark.parametrize("options", [{"tol": 0}, {"tol": np.nan}, {"time_limit": -1}])
def test_refuses_bad_options(options):
    with pytest.raises(InputError):
        certify(Interference(np.eye(2), noise=1, max_power=1), **options)
