"""The search behind `solve`, and the promises that it shares with `wmmse`."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import h5py
import numpy as np
import pytest

import rrmzoo
from solvers import Interference, certify, equal_power, solve, wmmse
from solvers.interference import search as interference_search
from solvers.interference.neighbourhoods import improve_neighbourhoods

ALLOCATORS = [solve, wmmse, partial(wmmse, tol=1e-3)]


@pytest.mark.parametrize("links", [4, 8, 10, 15, 20])
def test_reaches_the_published_optima(public_data, links):
    with h5py.File(public_data / "global_optima.h5") as file:
        problem = Interference(file["channels"][:, :links, :links], noise=0.01, max_power=1)
        assert problem.sum_rate(solve(problem)).mean() > 0.999 * file[f"sum_rate/{links}"][:].mean()


@pytest.mark.parametrize("sparse", [False, True])
def test_reaches_certified_optima_with_weights(sparse):
    problem = rrmzoo.generate("ad-hoc", samples=30, seed=0, links=5, sparse=sparse)
    problem = problem.replace(weights=np.random.default_rng(0).uniform(0.1, 5, (30, 5)))
    assert problem.sum_rate(solve(problem)).mean() > 0.999 * certify(problem).upper_bound.mean()


@pytest.mark.parametrize("scenario", ["rayleigh", "ad-hoc"])
@pytest.mark.parametrize(("links", "samples"), [(10, 200), (50, 20), (300, 2)])
def test_beats_wmmse(scenario, links, samples):
    problem = rrmzoo.generate(scenario, samples=samples, seed=1, links=links)
    assert problem.sum_rate(solve(problem)).mean() > problem.sum_rate(wmmse(problem)).mean()


@pytest.mark.parametrize("allocate", ALLOCATORS)
@pytest.mark.parametrize("links", [6, 41])
def test_a_sample_does_not_depend_on_its_batch_or_thread(allocate, links):
    problem = rrmzoo.generate("ad-hoc", samples=37, seed=2, links=links)
    with ThreadPoolExecutor(3) as pool:
        alone = list(pool.map(allocate, (problem[sample] for sample in range(37))))
    np.testing.assert_array_equal(allocate(problem), alone)


@pytest.mark.parametrize("allocate", ALLOCATORS)
@pytest.mark.parametrize("links", [1, 5, 40])
@pytest.mark.parametrize("span_db", [(-400, 249), (200, 249), (-200, -150), (-30, 90)])
def test_extreme_gains_and_zeros_do_no_worse_than_full_power(allocate, links, span_db):
    rng = np.random.default_rng(links)
    gain = 10 ** (rng.uniform(*span_db, (40, links, links)) / 10)
    gain *= rng.random(gain.shape) < 0.8
    budget, weights = rng.random((2, 40, links)) * (rng.random((2, 40, links)) < 0.8)
    gain[0] = budget[1] = weights[2] = 0
    problem = Interference(gain, noise=1, max_power=budget, weights=weights)
    power = allocate(problem)
    assert problem.feasible(power).all()
    assert (
        problem.sum_rate(power) >= 0.9999 * problem.sum_rate(equal_power(problem)) - 1e-25
    ).all()


@pytest.mark.parametrize("allocate", ALLOCATORS)
def test_units_do_not_matter(allocate):
    problem = rrmzoo.generate("ad-hoc", samples=20, seed=3, links=8)
    scaled = Interference(problem.gain * 1e-15, noise=problem.noise * 2e-16, max_power=0.2)
    np.testing.assert_allclose(allocate(scaled), 0.2 * allocate(problem), atol=1e-5)


@pytest.mark.parametrize("options", [{}, {"reference_snr_db": 200}, {"spacing": 3}])
def test_neighbourhoods_do_as_well_as_searching_the_whole(options, monkeypatch):
    problem = rrmzoo.generate("ad-hoc", samples=3, seed=4, links=400, **options)
    rng = np.random.default_rng(0)
    budget, weights = rng.uniform(0.1, 5, (2, 3, 400)) * (rng.random((2, 3, 400)) < 0.95)
    problem = problem.replace(max_power=budget, weights=weights)
    power = solve(problem)
    assert problem.feasible(power).all()
    np.testing.assert_array_equal(solve(problem[2]), power[2])
    monkeypatch.setattr(interference_search, "_MANY_LINKS", 400)
    assert problem.sum_rate(power).mean() > 0.999 * problem.sum_rate(solve(problem)).mean()


def test_a_gain_within_a_neighbourhood_is_a_gain_for_the_whole():
    form = rrmzoo.generate("ad-hoc", samples=1, seed=5, links=150).form()
    rng, fraction, promised = np.random.default_rng(0), np.full(150, 0.5), []

    def at_random(part, start, tolls):
        found = start + rng.normal(0, 1e-5, (1, len(start)))
        nats = np.log(2) * (part.sum_rate(found) - part.sum_rate(start[None]))
        promised.append(nats - (found - start) @ tolls)
        return found

    before = form.sum_rate(fraction[None])
    improve_neighbourhoods(form, fraction, at_random)
    gained = np.log(2) * (form.sum_rate(fraction[None]) - before)
    assert 0 <= gained - sum(promised) < 1e-3 * abs(gained)
