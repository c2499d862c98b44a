"""The problems, one a file, and the objectives and limits that they are made of."""

from solvers.problems.d2d import D2D
from solvers.problems.interference import Interference
from solvers.problems.multi_cell import MultiCell
from solvers.problems.ofdma import OFDMA
from solvers.problems.problem import Problem
from solvers.problems.single_link import SingleLink

PROBLEMS: dict[str, type[Problem]] = {
    kind.NAME: kind for kind in (SingleLink, OFDMA, Interference, MultiCell, D2D)
}

__all__ = ["D2D", "OFDMA", "PROBLEMS", "Interference", "MultiCell", "Problem", "SingleLink"]
