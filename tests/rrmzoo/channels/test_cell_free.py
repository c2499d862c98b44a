import numpy as np
import pytest

import rrmzoo
import solvers
from rrmzoo.channels import from_large_scale


def simulated_rates(beta, budget, power, pilots, length, antennas, draws=100_000):
    """Send pilots and data through Rayleigh fading at unit noise, and combine by the estimates.

    The mean of a user's combined channel is its signal, and all else that arrives is noise.
    """
    rng = np.random.default_rng(0)
    beta = np.repeat(beta, antennas, axis=0)

    def gaussian(*shape):
        return rng.normal(scale=0.5**0.5, size=(draws, *shape, 2)).view(complex)[..., 0]

    channel = np.sqrt(beta) * gaussian(*beta.shape)
    sequences = np.sqrt(length * budget)[:, np.newaxis] * np.eye(length)[pilots]
    received = (channel @ sequences + gaussian(len(beta), length))[..., pilots]
    estimate = received * (channel * received.conj()).mean(0) / (abs(received) ** 2).mean(0)
    combined = estimate.conj().swapaxes(1, 2) @ channel
    signal = power * abs(np.diagonal(combined.mean(0))) ** 2
    arriving = (abs(combined) ** 2).mean(0) @ power + (abs(estimate) ** 2).sum(1).mean(0)
    return np.log2(1 + signal / (arriving - signal))


@pytest.mark.parametrize("antennas", [1, 2])
def test_the_closed_form_matches_a_simulated_uplink_with_shared_pilots(antennas):
    beta = 10 ** np.random.default_rng(1).uniform(-1.5, 0.5, (4, 3))
    budget, power, pilots = np.array([1, 2, 0.5]), np.array([0.4, 2, 0.3]), [0, 1, 0]
    problem = from_large_scale(
        1e-9 * beta, noise=1e-9, max_power=budget, pilots=pilots, pilot_length=2, antennas=antennas
    )
    expected = simulated_rates(beta, budget, power, pilots, 2, antennas)
    np.testing.assert_allclose(problem.rates(power), expected, rtol=0.02)


def test_the_scenario_has_the_reference_worst_rates():
    problem = rrmzoo.generate("cell-free", samples=20_000)
    assert problem.value(solvers.equal_power(problem)).mean() == pytest.approx(0.44, abs=0.01)
    assert problem.value(solvers.solve(problem)).mean() == pytest.approx(1.10, abs=0.01)


def test_users_take_the_pilots_in_turn_and_one_unheard_gets_no_rate():
    beta = np.random.default_rng(0).random((2, 5, 3)) * [1, 0, 1]
    limits = {"noise": [1, 2], "max_power": 1, "pilot_length": 2}
    problem = from_large_scale(beta, **limits)
    assert np.array_equal(problem.gain, from_large_scale(beta, pilots=[0, 1, 0], **limits).gain)
    assert (np.sign(problem.rates(np.ones(3))) == [1, 0, 1]).all()


@pytest.mark.parametrize(
    "shape, keywords, message",
    [
        ((3,), {}, "access point, user"),
        ((4, 2), {"pilots": [0, 20]}, "from 0 to 19"),
        ((4, 2), {"pilots": [0, 1, 2]}, "pilots has shape"),
        ((4, 2), {"antennas": 0}, "antennas must be at least 1"),
    ],
)
def test_bad_input_is_named(shape, keywords, message):
    with pytest.raises(solvers.InputError, match=message):
        from_large_scale(np.ones(shape), noise=1, max_power=1, **keywords)
