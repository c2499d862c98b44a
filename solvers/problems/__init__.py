"""The problems, one a file, and the objectives and limits that they are made of."""

from solvers.problems.beamforming import Beamforming
from solvers.problems.d2d import D2D
from solvers.problems.interference import Interference
from solvers.problems.multi_cell import MultiCell
from solvers.problems.multi_cell_ofdma import MultiCellOFDMA
from solvers.problems.ofdma import OFDMA
from solvers.problems.problem import Problem
from solvers.problems.single_link import SingleLink
from solvers.problems.sparse_interference import SparseInterference

PROBLEMS: dict[str, type[Problem]] = {
    kind.NAME: kind
    for kind in (
        SingleLink,
        OFDMA,
        Interference,
        SparseInterference,
        MultiCell,
        MultiCellOFDMA,
        D2D,
        Beamforming,
    )
}

__all__ = [
    "D2D",
    "OFDMA",
    "PROBLEMS",
    "Beamforming",
    "Interference",
    "MultiCell",
    "MultiCellOFDMA",
    "Problem",
    "SingleLink",
    "SparseInterference",
]
