import pytest

import rrmzoo
from solvers import equal_power, solve


@pytest.mark.parametrize("scenario", ["single-link", "ofdma", "rayleigh", "cellular", "underlay"])
def test_beats_equal_power_on_every_problem(scenario):
    problem = rrmzoo.generate(scenario, samples=20, seed=0)
    power, baseline = solve(problem), equal_power(problem)
    assert problem.feasible(power).sum() >= problem.feasible(baseline).sum()
    assert problem.value(power).mean() > problem.value(baseline).mean()


def test_refuses_a_bare_array():
    with pytest.raises(TypeError, match="solve takes"):
        solve([[1.0]])
