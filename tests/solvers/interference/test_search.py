"""The search behind `solve`, and the promises that it shares with `wmmse`."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import h5py
import numpy as np
import pytest

import rrmzoo
from rrmzoo.channels import hard
from solvers import Interference, certify, equal_power, solve, wmmse
from solvers.interference import search as interference_search
from solvers.interference.kernels.tiles import ByLink, Links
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
    problem = rrmzoo.generate("ad-hoc", samples=1, seed=5, links=150)
    rng, fraction, promised = np.random.default_rng(0), np.full(150, 0.5), []

    def at_random(part, start, costs):
        found = start + rng.normal(0, 1e-5, (1, len(start)))
        rate = Interference(**part._asdict()).sum_rate
        promised.append(np.log(2) * (rate(found) - rate(start)) - (found - start) @ costs)
        return found

    before = problem.sum_rate(fraction)
    improve_neighbourhoods(ByLink(Links.of(problem)), fraction, at_random)
    gained = np.log(2) * (problem.sum_rate(fraction) - before)
    assert 0 <= gained - sum(promised) < 1e-3 * abs(gained)


def test_finds_an_optimum_with_a_link_far_below_its_budget():
    gain = [[17, 0.5, 0.4], [0.8, 14, 0.9], [0.7, 0.8, 56]]
    problem = Interference(gain, noise=0.1, max_power=[2, 5, 4], weights=[0.2, 0.7, 0.6])
    np.testing.assert_allclose(solve(problem), [0, 5, 0.159], atol=0.003)


@pytest.mark.parametrize("family", hard.FAMILIES.values())
class TestHardFamilies:
    def test_every_sample_is_within_1_percent_of_a_proved_bound(self, family):
        problem = hard.uneven(0, family(0, 100, 4))
        bound = certify(problem, tol=0.003).upper_bound
        assert (problem.sum_rate(solve(problem)) > 0.99 * bound - 0.003).all()

    def test_more_effort_finds_little_more_with_ten_links(self, family):
        problem = hard.uneven(0, family(0, 300, 10))
        usual, thorough = (problem.sum_rate(solve(problem, effort=effort)) for effort in (1, 8))
        assert (thorough > 0.9999 * usual).all()
        assert (usual < 0.99 * thorough).sum() <= 1

    @pytest.mark.parametrize("on_off", [False, True])
    @pytest.mark.parametrize(
        ("links", "samples", "effort"), [(5, 50, 1), (40, 50, 0), (304, 2, 0.1)]
    )
    def test_no_sample_is_below_a_trivial_rule(self, family, links, samples, effort, on_off):
        problem = hard.uneven(0, family(0, samples, links)).replace(on_off=on_off)
        alone = problem.weights * np.log2(
            1 + np.einsum("skk->sk", problem.gain) * problem.max_power
        )
        trivial = np.maximum(alone.max(axis=1), problem.sum_rate(problem.max_power))
        power = solve(problem, effort=effort)
        assert problem.feasible(power).all()
        assert (problem.sum_rate(power) >= (1 - 1e-9) * trivial).all()

    def test_on_off_reaches_brute_force(self, family):
        problem = hard.uneven(0, family(0, 100, 10)).replace(on_off=True)
        schedules = np.array([list(itertools.product([0.0, 1.0], repeat=10))])
        best = problem.form().candidate_sum_rates(schedules).max(axis=1)
        power = solve(problem)
        assert ((power == 0) | (power == problem.max_power)).all()
        assert problem.sum_rate(power).mean() > 0.999 * best.mean()


@pytest.mark.parametrize("links", [16, 36, 324])
def test_a_grid_does_no_worse_than_a_chequerboard(links):
    problem, side = hard.grid(0, 3000 // links, links), int(links**0.5)
    chequered = problem.sum_rate(np.indices((side, side)).sum(axis=0).ravel() % 2)
    assert (problem.sum_rate(solve(problem)) > 0.999 * chequered).all()
