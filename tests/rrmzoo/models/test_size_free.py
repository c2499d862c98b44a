"""Properties of `interference_net` and `multicell_net`."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from keras import ops

import rrmzoo
import solvers
from rrmzoo.channels import hard
from rrmzoo.models import InterferenceNet, MultiCellNet
from rrmzoo.models.multi_cell_net.rules import best_station_alone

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


def wyner_ring(links, snr):
    own = np.eye(links)
    gain = snr * (own + 0.5 * (np.roll(own, 1, 0) + np.roll(own, -1, 0)))
    return solvers.Interference(gain[np.newaxis], noise=1, max_power=1)


def test_every_second_link_of_a_ring_sends(interference_net):
    problem = wyner_ring(40, 1e3)
    assert problem.sum_rate(interference_net.allocate(problem)) > 0.999 * 20 * np.log2(1 + 1e3)


def test_the_cells_of_a_ring_take_every_second_subcarrier(multicell_net):
    problem = hard.as_cells(wyner_ring(6, 1e3), subcarriers=8)
    assert problem.sum_rate(multicell_net.allocate(problem)) > 0.999 * 24 * np.log2(1 + 1e3 / 4)


@pytest.mark.parametrize("family", hard.FAMILIES)
def test_near_the_solver_on_hard_channels(interference_net, multicell_net, family):
    links, cells = (hard.FAMILIES[family](3, 20, size) for size in (25, 6))
    for model, problem in (interference_net, links), (multicell_net, hard.as_cells(cells, 2)):
        (row,) = rrmzoo.compare(problem, [model])
        assert row["relative"] > (0.9 if family in hard.SYMMETRIC else 0.98)


def silent(model):
    """Return the model with rounds that switch everything off."""
    model.rounds[-1].steer.bias.assign([-50, 0, 0, 0, 0])
    return model


@pytest.mark.parametrize("cells", [False, True], ids=["links", "cells"])
def test_whatever_the_weights_no_sample_ends_below_the_trivial_rules(cells):
    gain = np.concatenate([family(4, 10, 6).gain for family in hard.FAMILIES.values()])
    problem = solvers.Interference(gain, noise=1, max_power=1)
    problem = hard.as_cells(problem, 3) if cells else problem
    budgets = np.vstack([np.ones(6), np.eye(6)])
    rules = [problem.sum_rate(solvers.equal_power(problem.replace(max_power=b))) for b in budgets]
    model = silent((MultiCellNet if cells else InterferenceNet)(rounds=1, width=4))
    reached = problem.sum_rate(problem.to_watts(np.asarray(model(model.inputs_for(problem)))))
    assert (reached >= 0.995 * np.max(rules, axis=0)).all()


def test_the_best_station_alone_is_water_filled():
    gain = 10 ** np.random.default_rng(0).uniform(-3, 3, (50, 4, 2, 12))
    problem = solvers.MultiCell(gain, noise=1, max_power=1, serving=[0, 0, 0, 1])
    cells = [
        solvers.MultiCell(part, noise=1, max_power=1) for part in (gain[:, :3, :1], gain[:, 3:, 1:])
    ]
    best = np.max([cell.sum_rate(solvers.water_filling(cell)) for cell in cells], axis=0)
    form = problem.FORM.unpack(ops, ops.convert_to_tensor(problem.form().pack(), "float32"))
    power = problem.to_watts(np.asarray(best_station_alone(form)))
    np.testing.assert_allclose(problem.sum_rate(power), best, rtol=1e-4)


def test_a_model_that_doubts_the_gains_keeps_to_what_it_has_learned():
    model = InterferenceNet(rounds=1, width=4)
    x = model.inputs_for(rrmzoo.generate("ad-hoc", samples=20))
    assert not np.array_equal(model(x), model(x, training=True))
    model.belief.correction.bias.assign([-0.1])
    np.testing.assert_array_equal(model(x), model(x, training=True))
