"""Judging a model's weights on samples that it does not train on."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from rrmzoo.models.allocation_model import AllocationModel
from solvers.arrays import FloatArray
from solvers.errors import InputError
from solvers.problems import Problem

_HELD_OUT = 0.2
_HELD_OUT_VALUES = 2**20
"""Gains, times the model's `copies`, past which more validation is not worth its time."""
_ENOUGH = 8
"""The fewest held-out samples to settle for, however large they are."""
_NEXT_TO_NO_RATE = 1e-6
LUCK = 0.025
"""The chance with which weights that are no better may pass for better."""


def training_count(model: AllocationModel, problem: Problem) -> int:
    """Return how many leading samples to train on.

    The tail validates, because a random part of a recording has its neighbours in the rest.
    """
    if len(problem) < 2:
        raise InputError("fine-tuning needs at least 2 samples: some to train on, one to validate.")
    enough = max(_ENOUGH, _HELD_OUT_VALUES // (model.copies * math.prod(problem.shape[1:])))
    return len(problem) - min(math.ceil(_HELD_OUT * len(problem)), enough)


def merits(problem: Problem, power: NDArray) -> FloatArray:
    """Return each sample's objective. An infeasible one counts as full power for no rate."""
    value, feasible = problem.value(power), problem.feasible(power)
    if feasible.all():
        return value
    form = problem.form()
    spent = form.unit * form.budget * np.ones_like(form.reachable)
    wasted = form.objective.value(form, np.full_like(spent, _NEXT_TO_NO_RATE), spent)
    worse = np.maximum if problem.minimised else np.minimum
    return np.where(feasible, value, worse(wasted, value))


def merit(problem: Problem, power: NDArray) -> float:
    """Return the mean of `merits`."""
    return float(merits(problem, power).mean())


def clearly_better(problem: Problem, new: FloatArray, old: FloatArray, luck: float = LUCK) -> bool:
    """Return whether the merits `new` beat `old`, by Student's one-sided test on the pairs."""
    with np.errstate(invalid="ignore"):  # a user's objective may be infinite
        gain = problem.objective.sense * np.where(new == old, 0.0, new - old)
    if len(gain) < 2 or not np.isfinite(gain).all():
        return len(gain) >= 2 and np.isposinf(gain).sum() > np.isneginf(gain).sum()
    standard_error = gain.std(ddof=1) / math.sqrt(len(gain))
    return bool(gain.mean() > stdtrit(len(gain) - 1, 1.0 - luck) * standard_error)
