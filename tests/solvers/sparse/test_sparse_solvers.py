import numpy as np
import pytest

import rrmzoo
import solvers
from rrmzoo.channels import hard
from solvers.sparse.kernels.neighbours import strongest_neighbours


def thinned(dense, keep=32):
    return solvers.SparseInterference.from_matrix(dense.gain, keep, **dense.keywords())


def uneven(samples, links):
    return hard.uneven(0, rrmzoo.generate("ad-hoc", samples=samples, links=links))


@pytest.mark.parametrize(
    "solver",
    [
        solvers.solve,
        solvers.strongest_links,
        solvers.wmmse,
        lambda problem: solvers.wmmse(problem, 30, tol=0.05, start=0.5 * problem.max_power),
    ],
)
def test_with_every_gain_kept_a_solver_does_as_on_the_dense_problem(solver):
    dense = uneven(8, 12)
    np.testing.assert_allclose(
        dense.value(solver(thinned(dense))), dense.value(solver(dense)), 1e-3
    )


@pytest.mark.parametrize("links", [150, 700])
def test_solve_with_32_gains_comes_close_to_the_dense_one_and_knows_its_rate(links):
    dense = uneven(2, links)
    sparse = thinned(dense)
    power = solvers.solve(sparse)
    assert sparse.feasible(power).all()
    assert (dense.value(power) > 0.993 * dense.value(solvers.solve(dense))).all()
    np.testing.assert_allclose(sparse.value(power), dense.value(power), 0.005)


def test_solve_leaves_one_link_on_where_any_two_jam_each_other():
    gain = np.where(np.eye(310), np.arange(310.0), 1e9)
    problem = solvers.SparseInterference.from_matrix(gain, 310, noise=1, max_power=1)
    assert problem.value(solvers.solve(problem, 0.1)) == pytest.approx(np.log2(310))


def test_wmmse_ends_where_no_power_gains_with_the_far_field_counted():
    problem = thinned(uneven(1, 20).replace(noise=1e-6), keep=2)[0]
    power = solvers.wmmse(problem, 2000)
    for factor in (0.99, 1.01):
        moved = np.minimum(power * np.where(np.eye(20), factor, 1.0), problem.max_power)
        assert max(map(problem.value, moved)) < problem.value(power) + 1e-7


@pytest.mark.parametrize("solver", [solvers.solve, solvers.wmmse, solvers.strongest_links])
@pytest.mark.parametrize("links", [1, 400])
def test_links_without_neighbours_send_at_full_power_and_dead_ones_are_ordinary(solver, links):
    lists = np.arange(links)[:, np.newaxis]
    problem = solvers.SparseInterference(np.ones((links, 1)), lists, noise=1, max_power=3)
    np.testing.assert_allclose(solver(problem), np.full(links, 3))
    for idle in (problem.replace(gain=0 * problem.gain), problem.replace(max_power=0)):
        assert idle.feasible(solver(idle))


def test_neighbours_are_the_strongest_in_either_direction():
    form = thinned(uneven(1, 40), keep=5).form()
    cross = np.zeros((40, 40), np.float32)
    np.put_along_axis(cross, form.neighbours[0, :, 1:], form.snr[0, :, 1:], -1)
    numbers, heard, caused = strongest_neighbours(form.cross_matrix(np.float32), 6)
    strongest = -np.sort(-np.maximum(cross, cross.T))[:, :6]
    np.testing.assert_array_equal(np.maximum(heard, caused), strongest)
    np.testing.assert_array_equal(heard, np.take_along_axis(cross, numbers, -1))
    np.testing.assert_array_equal(caused, np.take_along_axis(cross.T, numbers, -1))
