"""Power control problems and their reference optimisers. Never imports TensorFlow."""

from solvers.baselines import equal_power, random_power, strongest_links
from solvers.errors import InputError, SolverError
from solvers.problems import D2D, OFDMA, Interference, MultiCell, Problem, SingleLink
from solvers.solve import solve
from solvers.storage import load
from solvers.water_filling import water_filling

__all__ = [
    "D2D",
    "OFDMA",
    "InputError",
    "Interference",
    "MultiCell",
    "Problem",
    "SingleLink",
    "SolverError",
    "equal_power",
    "load",
    "random_power",
    "solve",
    "strongest_links",
    "water_filling",
]
