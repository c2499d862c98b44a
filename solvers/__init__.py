"""Power control problems and their reference optimisers. Never imports TensorFlow."""

from solvers.d2d.exhaustive import exhaustive
from solvers.errors import InputError, SolverError
from solvers.general.baselines import equal_power, random_power, strongest_links
from solvers.general.convex import convex
from solvers.general.slsqp import slsqp
from solvers.general.solve import solve
from solvers.interference.certify import certify
from solvers.interference.schedulers import fplinq, itlinq
from solvers.interference.wmmse import wmmse
from solvers.problems import D2D, OFDMA, Interference, MultiCell, Problem, SingleLink
from solvers.problems.objectives import Objective
from solvers.problems.storage import load
from solvers.single_cell.water_filling import water_filling

__all__ = [
    "D2D",
    "OFDMA",
    "InputError",
    "Interference",
    "MultiCell",
    "Objective",
    "Problem",
    "SingleLink",
    "SolverError",
    "certify",
    "convex",
    "equal_power",
    "exhaustive",
    "fplinq",
    "itlinq",
    "load",
    "random_power",
    "slsqp",
    "solve",
    "strongest_links",
    "water_filling",
    "wmmse",
]
