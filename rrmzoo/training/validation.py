"""Judging a model's weights on samples that it does not train on."""

import math

import numpy as np

from rrmzoo.models.allocation_model import AllocationModel
from solvers.arrays import FloatArray
from solvers.errors import InputError
from solvers.problems import Problem

_HELD_OUT = 0.2
_HELD_OUT_VALUES = 2**20
"""Gains, times the model's `copies`, past which more validation is not worth its time."""


def training_count(model: AllocationModel, problem: Problem) -> int:
    """Return how many leading samples to train on.

    The tail validates, because a random part of a recording has its neighbours in the rest.
    """
    if len(problem) < 2:
        raise InputError("fine-tuning needs at least 2 samples: some to train on, one to validate.")
    enough = max(4, _HELD_OUT_VALUES // (model.copies * math.prod(problem.shape[1:])))
    return len(problem) - min(math.ceil(_HELD_OUT * len(problem)), enough)


def merits(problem: Problem, power: FloatArray) -> FloatArray:
    """Return each sample's objective, or the worst possible if the sample is infeasible."""
    worst = problem.fields()["max_power"].sum(axis=-1) if problem.minimised else 0.0
    return np.where(problem.feasible(power), problem.value(power), worst)


def merit(problem: Problem, power: FloatArray) -> float:
    """Return the mean of `merits`."""
    return float(merits(problem, power).mean())


def improves(problem: Problem, new: float, old: float) -> bool:
    """Return whether the merit `new` is strictly better than `old`."""
    return new < old if problem.minimised else new > old
