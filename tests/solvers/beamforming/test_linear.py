import numpy as np
import pytest

import rrmzoo
import solvers


def as_beams(columns):
    return columns.mT / np.linalg.norm(columns, axis=(1, 2), keepdims=True)


@pytest.mark.parametrize(("users", "antennas"), [(3, 5), (4, 4), (5, 3), (1, 2), (2, 1)])
def test_each_is_its_textbook_formula(users, antennas):
    problem = rrmzoo.generate("miso", samples=4, users=users, antennas=antennas)
    adjoint = problem.channel.conj().mT
    gram = problem.channel @ adjoint
    regularised = adjoint @ np.linalg.inv(gram + users * problem.noise * np.eye(users))
    np.testing.assert_allclose(solvers.matched_filter(problem), as_beams(adjoint))
    np.testing.assert_allclose(solvers.regularised_zero_forcing(problem), as_beams(regularised))
    if users <= antennas:
        expected = as_beams(adjoint @ np.linalg.inv(gram))
        np.testing.assert_allclose(solvers.zero_forcing(problem), expected)


def test_equal_power_gives_each_user_its_matched_beam():
    problem = solvers.Beamforming([[3, 4j], [0, 1e-6]], noise=1, max_power=2)
    np.testing.assert_allclose(solvers.equal_power(problem), [[0.6, -0.8j], [0, 1]])


def test_zero_forcing_refuses_more_users_than_antennas_and_a_comparison_leaves_it_out():
    problem = rrmzoo.generate("miso", samples=2, users=3, antennas=2)
    with pytest.raises(solvers.InputError, match=r"zero_forcing needs .* not 2 for 3"):
        solvers.zero_forcing(problem)
    assert not solvers.registry.SOLVERS["zero_forcing"].serves(problem)
