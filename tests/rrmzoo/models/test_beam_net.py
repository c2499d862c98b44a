import numpy as np
import pytest
from keras import ops

import rrmzoo
import solvers
from rrmzoo.channels import with_estimation_error
from rrmzoo.models import BeamNet
from rrmzoo.models.beam_net.inverse import iterated_inverse
from rrmzoo.models.beam_net.switching import _switched
from rrmzoo.models.beam_net.uplink import SILENT, Station


@pytest.fixture(scope="module")
def model():
    return rrmzoo.load("beam_net")


def draw(users, antennas, samples=40, **options):
    return rrmzoo.generate("miso", samples=samples, users=users, antennas=antennas, **options)


def station(problem, invert=ops.inv):
    return Station(ops.convert_to_tensor(problem.form().snr, "float32"), invert)


def assert_is_the_uplink(uplink, problem):
    channel, power = problem.channel / np.sqrt(problem.noise), np.asarray(uplink.power, float)
    gram = channel @ channel.conj().mT
    coupling = np.linalg.solve(np.eye(5) + gram * power[:, None], gram)
    own, others = np.diagonal(coupling, axis1=1, axis2=2).real, 1 - np.eye(5)
    found = np.asarray(uplink.real) + 1j * np.asarray(uplink.imag)
    np.testing.assert_allclose(found * others, coupling * others, rtol=2e-3, atol=1e-3)
    np.testing.assert_allclose(uplink.own, own, rtol=2e-3)
    np.testing.assert_allclose(uplink.error, 1 - power * own, rtol=2e-3)


@pytest.mark.parametrize("invert", [ops.inv, iterated_inverse])
def test_the_uplink_is_exact_for_served_and_silent_users_and_after_switches(invert):
    problem = draw(5, 4, 6, snr_db=20)
    power = np.tile(np.float32([0.5, SILENT, 0.3, 1e-4, 0.2]), (6, 1))
    uplink = station(problem, invert).uplink(ops.convert_to_tensor(power))
    assert_is_the_uplink(uplink, problem)
    for user, target in ((1, 0.3), (0, SILENT), (1, SILENT), (3, 0.2)):
        uplink = _switched(uplink, ops.one_hot([user] * 6, 5), target)
        assert_is_the_uplink(uplink, problem)


@pytest.mark.parametrize(
    ("users", "antennas", "share"), [(16, 16, 0.99), (16, 8, 0.98), (5, 40, 0.99)]
)
def test_it_is_close_to_solve_at_any_size(model, users, antennas, share):
    problem = draw(users, antennas, snr_db=30, paths=3)
    reached, best = (problem.value(run(problem)) for run in (model.allocate, solvers.solve))
    assert reached.mean() > share * best.mean()


def test_awkward_channels_are_ordinary(model):
    channel = draw(4, 4, 3).channel
    dead, twins = channel * [[1], [0], [1], [1]], draw(8, 8, 3).channel.repeat(2, axis=1)
    for odd in (channel.real, channel[:, :1], channel[:, :, :1], dead, twins, np.ones((1, 20, 3))):
        problem = solvers.Beamforming(odd, noise=0.01, max_power=1)
        best = problem.value(solvers.solve(problem))
        np.testing.assert_array_less(0.97 * best, problem.value(model.allocate(problem)))


def test_the_order_of_the_users_and_a_rotation_of_the_array_change_nothing(model):
    rng = np.random.default_rng(0)
    problem = draw(6, 4, 10, snr_db=15).replace(weights=rng.uniform(1, 2, 6))
    order, rotation = rng.permutation(6), np.linalg.qr(rng.normal(size=(4, 4, 2)) @ [1, 1j])[0]
    moved = problem.replace(
        channel=problem.channel[:, order] @ rotation, weights=problem.weights[order]
    )
    expected = model.allocate(problem)[:, order] @ rotation.conj()
    np.testing.assert_allclose(model.allocate(moved), expected, atol=1e-3)


def test_fine_tuning_learns_to_distrust_an_estimate(model):
    actual, unseen = draw(4, 4, 600, snr_db=30), draw(4, 4, 300, snr_db=30, seed=1)
    observed, estimate = (with_estimation_error(p, error_share=0.1) for p in (actual, unseen))
    small = BeamNet(rounds=1, switches=1)  # quick to trace
    small.root_error.assign(model.root_error)
    tuned = rrmzoo.finetune(small, observed, actual=actual, steps=40, verbose=False)
    trusting = unseen.value(solvers.solve(estimate)).mean()
    assert unseen.value(tuned.allocate(estimate)).mean() > 1.03 * trusting
