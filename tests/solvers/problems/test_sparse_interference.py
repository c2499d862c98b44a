import numpy as np
import pytest
import scipy.sparse

import solvers
from solvers.problems.sparse_interference import SparseForm, SparseInterference

UNIT = {"noise": 1.0, "max_power": 1.0}


def falling(distance):
    return 1e8 * np.maximum(distance, 1.0) ** -3.5


def test_keeping_every_gain_scores_as_the_dense_problem():
    rng = np.random.default_rng(0)
    gain, limits = rng.exponential(size=(3, 6, 6)), rng.uniform(0.1, 2, (3, 3, 6))
    keywords = dict(zip(("noise", "max_power", "weights"), limits, strict=True))
    dense = solvers.Interference(gain, **keywords)
    sparse = SparseInterference.from_matrix(gain, **keywords)
    power = solvers.random_power(dense)
    assert sparse.shape == (3, 6, 6)
    np.testing.assert_allclose(sparse.value(power), dense.value(power))
    unpacked = SparseForm.unpack(np, sparse.form().pack())
    np.testing.assert_allclose(unpacked.rates(sparse.to_fractions(power)), dense.rates(power))
    assert sparse.feasible(power).all() and not sparse.feasible(3 * limits[1]).any()


@pytest.mark.parametrize("container", [np.array, scipy.sparse.csr_array, scipy.sparse.coo_matrix])
def test_the_gains_left_out_are_heard_at_the_mean_power(container):
    gain = container([[9.0, 2, 3], [0, 0, 0], [4, 1, 8]])
    problem = SparseInterference.from_matrix(gain, keep=2, noise=0.5, max_power=[1, 2, 1])
    assert problem.gain.tolist() == [[9, 2], [0, 0], [8, 4]]
    assert problem.far_gain.tolist() == [3, 0, 1]
    sinr = [9 / (0.5 + 2 * 2 + 3 * 1.2), 0, 8 * 0.6 / (0.5 + 4 + 1.2)]
    np.testing.assert_allclose(problem.rates([1, 2, 0.6]), np.log2(1 + np.array(sinr)))


@pytest.mark.parametrize("clusters", [1, 7])
@pytest.mark.parametrize("keep", [4, 32])
def test_positions_give_the_lists_and_nearly_the_far_field_of_the_matrix(clusters, keep):
    rng = np.random.default_rng(1)
    tx = rng.uniform(0, 2000 / clusters, (900, 2)) + 1e4 * rng.integers(clusters, size=(900, 1))
    rx = tx + rng.normal(0, 25, tx.shape)
    gain = falling(np.linalg.norm(rx[:, np.newaxis] - tx, axis=-1))
    exact = SparseInterference.from_matrix(gain, keep, **UNIT)
    problem = SparseInterference.from_positions(tx, rx, falling, keep, **UNIT)
    np.testing.assert_allclose(problem.gain, exact.gain)
    np.testing.assert_allclose(np.take_along_axis(gain, problem.neighbours, -1), exact.gain)
    assert np.median(np.abs(problem.far_gain / exact.far_gain - 1)) < 0.15
    power = rng.random(900) < 0.5
    assert problem.value(power) == pytest.approx(exact.value(power), rel=0.005)


def test_links_with_few_or_no_neighbours_are_ordinary():
    padded = SparseInterference([[3, 1, 0], [7, 0, 0]], [[0, 1, -1], [1, 1, 1]], **UNIT)
    np.testing.assert_allclose(padded.rates([1, 1]), np.log2([2.5, 8]))
    for alone in (
        SparseInterference.from_matrix(3 * scipy.sparse.eye(4), **UNIT),
        SparseInterference.from_positions([[0, 0]], [[3, 0]], lambda metres: metres, **UNIT),
    ):
        np.testing.assert_allclose(alone.rates(solvers.equal_power(alone)), 2)


def test_it_is_saved_and_sliced_with_lists_that_its_samples_share(tmp_path):
    gain = np.random.default_rng(2).random((4, 3, 2))
    problem = SparseInterference(gain, [[0, 2], [1, 0], [2, 1]], far_gain=[1, 2, 3], **UNIT)
    problem.save(tmp_path / "sparse.npz")
    loaded = solvers.load(tmp_path / "sparse.npz")
    np.testing.assert_array_equal(loaded[2].rates(np.ones(3)), problem.rates(np.ones(3))[2])


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ([1, 0, 3], "link 1 hold 3, which is out of range"),
        ([1, -1, 2], "link 1 hold -1, which is out of range"),
        ([1, np.nan, 2], "out of range"),
        ([1, 2, 2], "link 1 hold 2 repeated"),
        ([1, 0, 1], "link 1 hold 1 repeated"),
        ([0, 1, 2], "link 1 start with 0, but column 0 must be the link itself"),
        ([1, 0.5, 2], "whole numbers"),
    ],
)
def test_a_wrong_list_is_named(second, message):
    with pytest.raises(solvers.InputError, match=message):
        SparseInterference(np.ones((3, 3)), [[0, 1, 2], second, [2, 0, 1]], **UNIT)


@pytest.mark.parametrize(
    ("build", "arguments", "message"),
    [
        (SparseInterference, (np.ones((2, 2)), [0, 1]), "one entry for each gain"),
        (SparseInterference.from_matrix, (np.ones((2, 3)),), "as many receivers"),
        (SparseInterference.from_matrix, (-scipy.sparse.eye(2),), "negative"),
        (SparseInterference.from_matrix, (np.eye(2), 0), "keep must be at least 1"),
        (SparseInterference.from_positions, (np.eye(2), np.eye(3), falling), "in metres"),
        (SparseInterference.from_positions, (np.eye(2), np.eye(2), np.negative), "not in dB"),
        (SparseInterference.from_positions, (np.eye(2), np.eye(2), np.sum), "each distance"),
    ],
)
def test_other_bad_input_is_named(build, arguments, message):
    with pytest.raises(solvers.InputError, match=message):
        build(*arguments, **UNIT)
