"""One call for the best practical answer to any problem."""

from numpy.typing import NDArray

from solvers.problems import Problem
from solvers.registry import SOLVERS, Solver
from solvers.support.options import checked_number

_SOLVER = SOLVERS.setdefault("solve", Solver("solve"))
"""Each problem's package declares its own cases, with `@serves(..., name="solve")`."""


def solve(problem: Problem, effort: float = 1.0) -> NDArray:
    """Return the best allocation that can be had quickly.

    It is exact where the problem is convex or has a closed form. Elsewhere it comes from a
    multi-start search with a continuous polish.

    Args:
        effort: Scales the work that a search spends on each sample.
    """
    return _SOLVER.case(problem).function(problem, checked_number("effort", effort))


_SOLVER.function = solve
