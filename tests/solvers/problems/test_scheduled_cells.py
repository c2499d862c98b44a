import numpy as np
import pytest

import solvers
from solvers import OFDMA, MultiCellOFDMA

GAIN = np.array([[[6, 30], [1, 2]], [[1, 1], [0, 0]], [[2, 1], [9, 3]]], dtype=float)
CELLS = MultiCellOFDMA(GAIN, noise=1, max_power=[2, 1], weights=[1, 5, 2], max_rate=3)
ONE_CELL = OFDMA(GAIN[:, 0], noise=2, max_power=2, weights=[3, 5, 2], max_rate=[3, 1, 1])


def test_rates_are_capped_on_each_subcarrier_and_weighted_in_the_value():
    power = [[1, 1], [0, 0], [1, 0]]  # SINRs of 6/2 and 30, and of 9/3
    np.testing.assert_allclose(CELLS.rates(power), [2 + 3, 0, 2])
    assert CELLS.value(power) == pytest.approx(5 + 2 * 2)
    assert ONE_CELL.value([[1, 1], [0, 0], [0, 0]]) == pytest.approx(3 * (2 + 3))


@pytest.mark.parametrize(
    "power, feasible",
    [
        ([[1, 0], [0, 1], [0.5, 0.5]], True),
        ([[1, 0], [0.1, 0], [0, 0]], False),
        ([[1, 0], [0, 1.01], [0, 0]], False),
        ([[0, 0], [0, 0], [0.6, 0.6]], False),
    ],
)
def test_each_cell_has_a_budget_and_one_user_a_subcarrier(power, feasible):
    assert CELLS.feasible(power) == feasible


def test_projection_keeps_the_first_strongest_user_of_each_cell():
    projected = CELLS.form().project(np.array([[[1, 1], [1, 3], [0.2, 0.1]]]))
    np.testing.assert_allclose(projected[0], [[0.25, 0], [0, 0.75], [0.2, 0.1]])


def test_equal_power_is_round_robin_and_an_empty_cell_is_silent():
    problem = MultiCellOFDMA(np.ones((3, 3, 4)), noise=1, max_power=4, serving=[2, 0, 2])
    expected = [[1, 0, 1, 0], [1, 1, 1, 1], [0, 1, 0, 1]]
    np.testing.assert_allclose(solvers.equal_power(problem), expected)


@pytest.mark.parametrize("problem", [CELLS, ONE_CELL], ids=["cells", "one cell"])
def test_weights_and_caps_survive_packing_and_saving(problem, tmp_path):
    power = solvers.max_rate_scheduler(problem)
    unpacked = problem.FORM.unpack(np, problem.form().pack(), ("rate",))
    assert unpacked.value(problem.to_fractions(power))[0] == pytest.approx(problem.value(power))
    problem.save(tmp_path / "slot.npz")
    assert solvers.load(tmp_path / "slot.npz").value(power) == problem.value(power)


def test_one_cell_without_weights_or_caps_packs_as_its_snrs():
    form = ONE_CELL.replace(weights=1, max_rate=np.inf).form()
    np.testing.assert_array_equal(form.pack(), form.snr)
