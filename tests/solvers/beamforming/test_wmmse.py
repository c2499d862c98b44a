import numpy as np
import pytest

import rrmzoo
import solvers


def textbook(problem, beams, iterations):
    """WMMSE on the M by M matrices of one sample with a budget of 1, rescaled each iteration."""
    channel, weights = problem.channel / np.sqrt(problem.noise)[:, None], problem.weights
    for _ in range(iterations):
        heard = channel @ beams.T
        receivers = np.diag(heard) / (1 + (abs(heard) ** 2).sum(axis=1))
        priority = weights / (1 - receivers.conj() * np.diag(heard)).real
        load = priority * abs(receivers) ** 2
        matrix = (channel.conj().T * load) @ channel + load.sum() * np.eye(channel.shape[1])
        beams = np.linalg.solve(matrix, channel.conj().T * priority * receivers).T
        beams /= np.linalg.norm(beams)
    return beams


def uneven(users, antennas):
    rng = np.random.default_rng(users)
    problem = rrmzoo.generate("miso", samples=1, users=users, antennas=antennas)[0]
    return problem.replace(noise=rng.uniform(0.01, 0.1, users), weights=rng.uniform(1, 3, users))


@pytest.mark.parametrize(("users", "antennas"), [(1, 3), (3, 1), (4, 4), (6, 3), (19, 24)])
@pytest.mark.parametrize("iterations", [0, 1, 30])
def test_it_is_the_textbook_iteration_from_any_start(users, antennas, iterations):
    problem = uneven(users, antennas)
    for start in (None, solvers.random_power(problem)):
        first = solvers.regularised_zero_forcing(problem) if start is None else start
        expected = textbook(problem, first / np.linalg.norm(first), iterations)
        beams = solvers.wmmse(problem, iterations, start=start)
        np.testing.assert_allclose(problem.rates(beams), problem.rates(expected), atol=1e-8)


def test_tol_stops_after_the_first_iteration_that_gains_little():
    problem = uneven(4, 4)
    values = [problem.value(solvers.wmmse(problem, count)) for count in range(60)]
    last = 1 + np.flatnonzero(np.diff(values) <= 0.01)[0]
    assert problem.value(solvers.wmmse(problem, tol=0.01)) == pytest.approx(values[last])


def test_it_refuses_what_it_does_not_serve():
    problem = uneven(2, 2)
    with pytest.raises(solvers.InputError, match="wmmse does not serve min_rate; use solve"):
        solvers.wmmse(problem.replace(min_rate=1))
    with pytest.raises(solvers.InputError, match="not 'max-min'; use solve"):
        solvers.wmmse(problem.replace(objective="max-min"))
    with pytest.raises(solvers.InputError, match="start has NaN"):
        solvers.wmmse(problem, start=np.full((2, 2), np.nan))
