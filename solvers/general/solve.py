"""One call for the best practical answer to any problem."""

from numpy.typing import NDArray

from solvers.problems import OFDMA, Problem, SingleLink
from solvers.registry import SOLVERS, serves
from solvers.single_cell.water_filling import water_filling
from solvers.support.options import checked_number

serves(SingleLink, OFDMA, name="solve")(lambda problem, effort: water_filling(problem))


def solve(problem: Problem, effort: float = 1.0) -> NDArray:
    """Return the best allocation that can be had quickly.

    It is exact where the problem is convex or has a closed form. Elsewhere it comes from a
    multi-start search with a continuous polish.

    Args:
        effort: Scales the work that a search spends on each sample.
    """
    return SOLVERS["solve"].case(problem).function(problem, checked_number("effort", effort))


SOLVERS["solve"].function = solve
