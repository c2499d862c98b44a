"""Properties of `interference_net` and `multicell_net`."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rrmzoo
import solvers

pytestmark = pytest.mark.filterwarnings("ignore::rrmzoo.channels.snr_range.OutOfRangeWarning")
seeds = st.integers(0, 10_000)


@pytest.fixture(scope="module")
def interference_net():
    return rrmzoo.load("interference_net")


@pytest.fixture(scope="module")
def multicell_net():
    return rrmzoo.load("multicell_net")


@given(seed=seeds, links=st.integers(1, 40))
def test_relabelling_links_relabels_the_powers(interference_net, seed, links):
    rng = np.random.default_rng(seed)
    problem = rrmzoo.generate("ad-hoc", samples=5, seed=seed, links=links)
    weights, order = rng.random(links), rng.permutation(links)
    power = interference_net.allocate(problem.replace(weights=weights))
    shuffled = problem.replace(gain=problem.gain[:, order][:, :, order], weights=weights[order])
    gap = np.abs(interference_net.allocate(shuffled) - power[:, order]).max(axis=1)
    assert np.median(gap) < 1e-3


@given(seed=seeds, sizes=st.tuples(st.integers(1, 9), st.integers(1, 4), st.integers(2, 12)))
def test_relabelling_users_cells_and_subcarriers_relabels_the_powers(multicell_net, seed, sizes):
    rng = np.random.default_rng(seed)
    gain = 10 ** rng.uniform(0, 4, (5, *sizes))
    users, stations, subcarriers = map(rng.permutation, sizes)
    power = multicell_net.allocate(solvers.MultiCell(gain, noise=1, max_power=1))
    shuffled = solvers.MultiCell(
        gain[:, users][:, :, stations][..., subcarriers], noise=1, max_power=1
    )
    gap = np.abs(multicell_net.allocate(shuffled) - power[:, users][..., subcarriers])
    assert np.median(gap.max(axis=(1, 2))) < 2e-3


def test_links_that_do_not_interfere_get_full_power(interference_net):
    problem = solvers.Interference(np.diag([1.0, 30.0, 1e4]), noise=1, max_power=[1, 2, 3])
    np.testing.assert_allclose(interference_net.allocate(problem), [1, 2, 3], rtol=0.01)


def test_the_weights_decide_between_two_links_that_exclude_each_other(interference_net):
    problem = solvers.Interference(
        np.full((2, 2, 2), 1e3), noise=1, max_power=1, weights=[[1, 2], [2, 1]]
    )
    np.testing.assert_allclose(interference_net.allocate(problem), [[0, 1], [1, 0]], atol=0.01)


def test_one_cell_is_water_filled(multicell_net):
    problem = rrmzoo.generate("cellular", samples=50, stations=1, users=3, subcarriers=8)
    reached = problem.sum_rate(multicell_net.allocate(problem))
    assert reached.mean() > 0.999 * problem.sum_rate(solvers.water_filling(problem)).mean()


@pytest.mark.parametrize("links", [4, 10, 20])
def test_near_the_certified_optima(interference_net, public_data, links):
    import h5py

    with h5py.File(public_data / "global_optima.h5") as file:
        gain, optimum = file["channels"][:, :links, :links], file[f"sum_rate/{links}"][:]
    problem = solvers.Interference(gain, noise=0.01, max_power=1)
    assert problem.sum_rate(interference_net.allocate(problem)).mean() > 0.995 * optimum.mean()


def test_a_large_batch_gives_what_its_parts_give(interference_net):
    problem = rrmzoo.generate("ad-hoc", samples=1500)
    whole, part = interference_net.allocate(problem), interference_net.allocate(problem[1400:])
    np.testing.assert_allclose(problem[1400:].sum_rate(part), problem.sum_rate(whole)[1400:], 2e-4)
