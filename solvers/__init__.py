"""Radio resource problems and their reference optimisers. Never imports TensorFlow."""

# These register further cases of `solve` and of the other solvers that serve several problems.
import solvers.beamforming.solve
import solvers.beamforming.wmmse
import solvers.d2d.search
import solvers.interference.objectives
import solvers.interference.switching
import solvers.multicell.exhaustive
import solvers.multicell.search
import solvers.sparse.baselines
import solvers.sparse.search
import solvers.sparse.wmmse  # noqa: F401
from solvers.beamforming.linear import matched_filter, regularised_zero_forcing, zero_forcing
from solvers.d2d.exhaustive import exhaustive
from solvers.errors import InputError, SolverError
from solvers.general.baselines import equal_power, random_power, strongest_links
from solvers.general.convex import convex
from solvers.general.slsqp import slsqp
from solvers.general.solve import solve
from solvers.interference.certify import certify
from solvers.interference.schedulers import fplinq, itlinq
from solvers.interference.wmmse import wmmse
from solvers.multicell.scheduling import max_rate_scheduler
from solvers.problems import (
    D2D,
    OFDMA,
    Beamforming,
    Interference,
    MultiCell,
    MultiCellOFDMA,
    Problem,
    SingleLink,
    SparseInterference,
)
from solvers.problems.objectives import Objective
from solvers.problems.storage import load
from solvers.single_cell.water_filling import water_filling

__all__ = [
    "D2D",
    "OFDMA",
    "Beamforming",
    "InputError",
    "Interference",
    "MultiCell",
    "MultiCellOFDMA",
    "Objective",
    "Problem",
    "SingleLink",
    "SolverError",
    "SparseInterference",
    "certify",
    "convex",
    "equal_power",
    "exhaustive",
    "fplinq",
    "itlinq",
    "load",
    "matched_filter",
    "max_rate_scheduler",
    "random_power",
    "regularised_zero_forcing",
    "slsqp",
    "solve",
    "strongest_links",
    "water_filling",
    "wmmse",
    "zero_forcing",
]
