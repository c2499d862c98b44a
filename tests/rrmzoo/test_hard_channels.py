"""The faults that users report of power control code, for every solver on every problem.

`test_contract.py` asks the same of every preset.
"""

import numpy as np
import pytest

import rrmzoo
import solvers
from solvers.registry import SOLVERS

SMALL = {
    solvers.SingleLink: ("single-link", "subcarriers", {}),
    solvers.OFDMA: ("ofdma", "subcarriers", {"users": 2}),
    solvers.Interference: ("ad-hoc", "links", {}),
    solvers.MultiCell: ("cellular", "subcarriers", {}),
    solvers.SparseInterference: ("ad-hoc", "links", {"keep": 2}),
    solvers.MultiCellOFDMA: ("sectors", "subcarriers", {"sites": 1, "users_per_sector": 1}),
    solvers.Beamforming: ("miso", "users", {}),
    solvers.D2D: ("underlay", "channels", {"min_rate": 0.0}),
}
RECEIVED = ("noise", "interference_limit", "far_gain")


def draw(kind, size=2):
    scenario, axis, options = SMALL[kind]
    return rrmzoo.generate(scenario, samples=3, seed=1, **{axis: size}, **options)


CASES = [
    pytest.param(solver, kind, id=f"{name}-{kind.NAME}")
    for name, solver in SOLVERS.items()
    for kind in SMALL
    if solver.serves(draw(kind))
]


@pytest.mark.parametrize(("solver", "kind"), CASES)
class TestEverySolver:
    def test_any_size_gives_feasible_powers_and_no_negative_rate(self, solver, kind):
        for size in (1, 2, 3):
            problem = draw(kind, size)
            power = solver(problem)
            assert problem.feasible(power).all()
            assert (problem.rates(power) >= 0).all()

    def test_path_loss_changes_nothing_at_the_same_snr(self, solver, kind):
        problem = draw(kind)
        quieter = {name: 1e-16 * v for name, v in problem.keywords().items() if name in RECEIVED}
        faint = problem.replace(
            gain=(1e-8 if kind.FORM.COMPLEX else 1e-16) * problem.gain, **quieter
        )
        np.testing.assert_allclose(faint.value(solver(faint)), problem.value(solver(problem)), 1e-3)

    def test_complex_gains_count_by_their_squared_magnitude(self, solver, kind):
        problem = draw(kind)
        h = problem.gain if kind.FORM.COMPLEX else np.sqrt(problem.gain)
        imaginary = problem.replace(gain=1j * h)
        reached = problem.value(solver(imaginary))
        np.testing.assert_allclose(reached, problem.value(solver(problem)), 1e-3)

    def test_dead_channels_and_a_zero_budget_give_feasible_powers(self, solver, kind):
        problem = draw(kind)
        for idle in (problem.replace(gain=0 * problem.gain), problem.replace(max_power=0)):
            power = solver(idle)
            assert idle.feasible(power).all()
            assert (idle.sum_rate(power) == 0).all()

    def test_a_second_call_gives_the_same_powers(self, solver, kind):
        np.testing.assert_array_equal(solver(draw(kind)), solver(draw(kind)))
