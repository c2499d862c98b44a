"""Power control problems and their reference optimisers. Never imports TensorFlow."""

from solvers.baselines import equal_power, random_power, strongest_links
from solvers.certify import certify
from solvers.convex import convex
from solvers.errors import InputError, SolverError
from solvers.exhaustive import exhaustive
from solvers.problems import D2D, OFDMA, Interference, MultiCell, Problem, SingleLink
from solvers.slsqp import slsqp
from solvers.solve import solve
from solvers.storage import load
from solvers.water_filling import water_filling
from solvers.wmmse import wmmse

__all__ = [
    "D2D",
    "OFDMA",
    "InputError",
    "Interference",
    "MultiCell",
    "Problem",
    "SingleLink",
    "SolverError",
    "certify",
    "convex",
    "equal_power",
    "exhaustive",
    "load",
    "random_power",
    "slsqp",
    "solve",
    "strongest_links",
    "water_filling",
    "wmmse",
]
