"""Scoring allocators side by side."""

import math
import time
import warnings

import numpy as np
from numpy.typing import NDArray

from rrmzoo.channels.stale import check_aligned
from rrmzoo.evaluation.methods import Given, Methods, allocator, default_methods, name_of, named
from rrmzoo.evaluation.results import Comparison, Row
from solvers import InputError, Problem, SolverError
from solvers.arrays import BoolArray, FloatArray
from solvers.registry import Allocator, Method

SERVED_RATE = 0.01
"""Bit/s/Hz above which a user counts as served; scaled down where no user gets 1 bit/s/Hz."""


def _timed(allocate: Allocator, problem: Problem) -> tuple[NDArray, float | None]:
    """Return the allocation and the seconds a sample, after one sample has paid for compiling."""
    if isinstance(allocate, Given):
        return allocate(problem), None
    allocate(problem[:1])
    start = time.perf_counter()
    power = allocate(problem)
    return problem.checked_power(power), (time.perf_counter() - start) / len(problem)


def _finite(number: float) -> float | None:
    return float(number) if math.isfinite(number) else None


def _standard_error(values: FloatArray) -> float:
    return values.std(ddof=1) / math.sqrt(len(values)) if len(values) > 1 else math.nan


def _relative(value: FloatArray, best: FloatArray) -> Row:
    """Return 1 + (mean value − mean best)/|mean best|, and its paired error by the delta method.

    Where the yardstick's mean is positive, that is the ratio of the means.
    """
    if not best.sum():
        return {"relative": None, "relative_error": None}
    scale, ratio = abs(best.mean()), value.mean() / best.mean()
    return {
        "relative": _finite(1 + (value.mean() - best.mean()) / scale),
        "relative_error": _finite(_standard_error(value - ratio * best) / scale),
    }


@np.errstate(invalid="ignore")  # a user's objective may be infinite
def _row(
    value: FloatArray,
    rates: FloatArray,
    feasible: BoolArray,
    best: FloatArray,
    solvable: BoolArray | None,
) -> Row:
    """Return a method's scores. `solvable` is given where a limit can be missed."""
    counted = np.ones_like(feasible) if solvable is None else feasible & solvable
    threshold = SERVED_RATE * np.minimum(1.0, rates.max(axis=-1, keepdims=True))
    row = {
        "value": float(value.mean()),
        "standard_error": _finite(_standard_error(value)),
        **_relative(value[counted], best[counted]),
        "feasible": float(feasible.mean()),
        "served": float((rates > threshold).mean()),
        "rate_p5": float(np.percentile(rates, 5)),
    }
    if solvable is not None:
        row["outage"] = float(1 - feasible[solvable].mean()) if solvable.any() else None
    return row


def compare(
    problem: Problem,
    methods: Methods | None = None,
    *,
    actual: Problem | None = None,
    yardstick: Method = "solve",
) -> Comparison:
    """Score allocators on a problem.

    Args:
        methods: Names, models, functions, files of models or exports, or allocations as arrays
            or files; a mapping also names them. Without them: the baselines, the solvers that
            end within seconds and every preset that fits.
        actual: The channels that score what each method chose on seeing `problem`.
        yardstick: The method that `relative` refers to.

    Returns:
        One row a method. `value` is the objective's mean, and `relative` its ratio to the
        yardstick's. With minimum rates that ratio covers the draws on which both are feasible,
        and `outage` is the method's infeasible share of those on which the yardstick is.
    """
    if not isinstance(problem, Problem):
        raise InputError(f"compare takes a problem first, not a {type(problem).__name__}.")
    problem = problem[:]
    actual = problem if actual is None else actual[:]
    check_aligned(problem, actual)
    listed = named(default_methods(problem) if methods is None else methods)
    allocators = {name: allocator(method, problem) for name, method in listed.items()}

    reference = allocator(yardstick, problem)
    shown = any(allocate is reference for allocate in allocators.values())
    best = _timed(reference, problem) if shown else (reference(problem), None)
    can_miss = not all(limit.ENFORCED for limit in actual[:1].form().limits)
    standard = actual.value(best[0]), actual.feasible(best[0]) if can_miss else None
    table = Comparison((), name_of(yardstick), problem.objective.name)
    table.values, table.rates = {}, {}
    for name, allocate in allocators.items():
        try:
            power, seconds = best if allocate is reference else _timed(allocate, problem)
        except SolverError as error:
            if methods is not None:
                raise
            warnings.warn(f"{name} is left out: {error}", stacklevel=2)
            continue
        table.values[name], table.rates[name] = actual.value(power), actual.rates(power)
        row = _row(table.values[name], table.rates[name], actual.feasible(power), *standard)
        table.append({"method": name, **row, "seconds_per_sample": seconds})
    return table
