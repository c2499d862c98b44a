"""One call for the best practical answer to any problem."""

from solvers.arrays import FloatArray
from solvers.d2d.search import search_d2d
from solvers.interference.search import search_interference
from solvers.multicell.search import search_multicell
from solvers.problems import D2D, OFDMA, PROBLEMS, Interference, MultiCell, Problem, SingleLink
from solvers.registry import Allocator, serves
from solvers.single_cell.water_filling import water_filling

_BEST: dict[type[Problem], Allocator] = {
    SingleLink: water_filling,
    OFDMA: water_filling,
    Interference: search_interference,
    MultiCell: search_multicell,
    D2D: search_d2d,
}


@serves(*PROBLEMS.values())
def solve(problem: Problem) -> FloatArray:
    """Return the best powers that can be had quickly.

    They are exact for SingleLink and OFDMA. The other problems are not convex, and get a
    multi-start search with a continuous polish.
    """
    return next(best for kind, best in _BEST.items() if isinstance(problem, kind))(problem)
