"""Judging an exported file against its model, sample by sample."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from rrmzoo.exporting.formats import ExportError
from solvers.arrays import BoolArray, FloatArray
from solvers.problems import Problem
from solvers.problems.limits import TOLERANCE

_GAP = 2e-3
"""The relative gap in the objective that float32 arithmetic may leave."""
_ROUNDING = 1e-5
"""The relative error of a gain that stands for the rounding along a graph."""
_ROUNDED_RUNS = 32


def _within_budgets(problem: Problem, power: NDArray) -> BoolArray:
    """Return whether each sample meets the limits that a network's projection enforces."""
    physical = problem.physical(power)
    fraction = problem.to_fractions(np.where(physical, power, 0.0))
    margins = [limit.margin(fraction) for limit in problem.form().limits if limit.ENFORCED]
    met = np.concatenate(
        [physical.reshape(len(problem), -1), *(m >= -TOLERANCE for m in margins)], 1
    )
    return np.logical_and.reduce(met, axis=1)


def _scores(problem: Problem, power: NDArray) -> tuple[FloatArray, FloatArray]:
    """Return feasibility and the objective, shape (S, 2), and the gap that each may have.

    A user's objective may be known only by its name, so it is judged by all that it could depend
    on: each user's rate and power, in place of its value.
    """
    form, fraction = problem.form(), problem.to_fractions(power)
    if problem.objective.built_in:
        parts = [form.value(fraction)[:, np.newaxis]]
    else:
        parts = [form.rates(fraction), form.power(fraction)]
    sizes = [part.max(axis=1, keepdims=True) + 1e-3 * part.mean() + 0 * part for part in parts]
    feasible = problem.feasible(power)[:, np.newaxis]
    return np.hstack([feasible, *parts]), _GAP * np.hstack([feasible, *sizes])


def check_export(
    exported: Callable[[Problem], NDArray], model: Callable[[Problem], NDArray], problem: Problem
) -> None:
    """Raise unless the export keeps the budgets, and scores as the model does, on every sample.

    Rounding can tip a network's choice between two allocations. So a sample that scores otherwise
    passes only if the model itself reaches that score when its gains change in the fifth digit.
    """
    power = exported(problem)
    if not (kept := _within_budgets(problem, power)).all():
        raise ExportError(f"the export breaks a budget on sample {kept.argmin()} of {problem!r}")
    scores, _ = _scores(problem, power)
    expected, gap = _scores(problem, model(problem))
    low = high = expected
    rng = np.random.default_rng(0)
    for _ in range(_ROUNDED_RUNS):
        agrees = ((low - gap <= scores) & (scores <= high + gap)).all(axis=1)
        if agrees.all():
            return
        nearby = problem.replace(gain=problem.gain * rng.normal(1.0, _ROUNDING, problem.shape))
        reached, _ = _scores(nearby, model(nearby))
        low, high = np.minimum(low, reached), np.maximum(high, reached)
    sample = agrees.argmin()
    what = "objective" if scores[sample, 0] == expected[sample, 0] else "feasibility"
    raise ExportError(
        f"the export differs from allocate in {what} on sample {sample} of {problem!r}"
    )
