"""Scoring allocators side by side."""

import time
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from rrmzoo.channels.stale import check_aligned
from rrmzoo.evaluation.methods import Method, allocator, default_methods, name_of
from rrmzoo.evaluation.tables import text_table
from solvers import Problem, SolverError
from solvers.arrays import BoolArray, FloatArray
from solvers.registry import Allocator

SERVED_RATE = 0.01
"""Bit/s/Hz above which a user counts as served; scaled down where no user gets 1 bit/s/Hz."""

_COLUMNS = {
    "method": ("method", "{}"),
    "value": ("value", "{:#.5g}"),
    "relative": ("of {yardstick}", "{:.2%}"),
    "feasible": ("feasible", "{:.1%}"),
    "outage": ("outage", "{:.2%}"),
    "served": ("served", "{:.1%}"),
    "rate_p5": ("5 % rate", "{:.3f}"),
    "seconds_per_sample": ("s a sample", "{:.2e}"),
}


class Comparison(list[dict[str, Any]]):
    """One dictionary a method, which prints as a table."""

    yardstick = "solve"

    def __repr__(self) -> str:
        keys = [key for key in _COLUMNS if key in self[0]] if self else []
        cells = [
            ["–" if row[key] is None else _COLUMNS[key][1].format(row[key]) for key in keys]
            for row in self
        ]
        return text_table([_COLUMNS[k][0].format(yardstick=self.yardstick) for k in keys], cells)


def _timed(allocate: Allocator, problem: Problem) -> tuple[FloatArray, float]:
    """Return the powers and the seconds a sample, after one sample has paid for compiling."""
    allocate(problem[:1])
    start = time.perf_counter()
    power = allocate(problem)
    return problem.checked_power(power), (time.perf_counter() - start) / len(problem)


def _row(
    problem: Problem, power: FloatArray, best: FloatArray, solvable: BoolArray
) -> dict[str, Any]:
    value, rates, feasible = problem.value(power), problem.rates(power), problem.feasible(power)
    can_miss = not all(limit.ENFORCED for limit in problem[:1].form().limits)
    counted = feasible & solvable if can_miss else np.ones_like(feasible)
    yardstick = best[counted].sum()
    threshold = SERVED_RATE * np.minimum(1.0, rates.max(axis=-1, keepdims=True))
    row = {
        "value": float(value.mean()),
        "relative": float(1 + (value[counted].sum() - yardstick) / abs(yardstick))
        if yardstick
        else None,
        "feasible": float(feasible.mean()),
        "served": float((rates > threshold).mean()),
        "rate_p5": float(np.percentile(rates, 5)),
    }
    if can_miss:
        row["outage"] = float(1 - feasible[solvable].mean()) if solvable.any() else None
    return row


def compare(
    problem: Problem,
    methods: Iterable[Method] | Mapping[str, Method] | None = None,
    *,
    actual: Problem | None = None,
    yardstick: str = "solve",
) -> Comparison:
    """Score allocators on a problem.

    Args:
        methods: Names, `.keras` paths, models or functions; a mapping also names them. Without
            them: the baselines, the solvers that end within seconds and every preset that fits.
        actual: The channels that score what each method chose on seeing `problem`.
        yardstick: The solver that `relative` refers to.

    Returns:
        One row a method. `value` is the objective's mean, and `relative` its ratio to the
        yardstick's. On D2D that ratio covers the draws on which both are feasible, and `outage`
        is the method's infeasible share of the draws on which the yardstick is feasible.
    """
    problem = problem[:]
    actual = problem if actual is None else actual[:]
    check_aligned(problem, actual)
    asked_for = methods is not None
    methods = default_methods(problem) if methods is None else methods
    methods = [methods] if isinstance(methods, str) else methods
    named = methods.items() if isinstance(methods, Mapping) else [(name_of(m), m) for m in methods]
    allocators = [(name, allocator(method, problem)) for name, method in named]

    reference = allocator(yardstick, problem)
    listed = any(allocate is reference for _, allocate in allocators)
    best = _timed(reference, problem) if listed else (reference(problem), 0.0)
    best_value, solvable = actual.value(best[0]), actual.feasible(best[0])
    table = Comparison()
    table.yardstick = name_of(yardstick)
    for name, allocate in allocators:
        try:
            power, seconds = best if allocate is reference else _timed(allocate, problem)
        except SolverError as error:
            if asked_for:
                raise
            warnings.warn(f"{name} is left out: {error}", stacklevel=2)
            continue
        row = _row(actual, power, best_value, solvable)
        table.append({"method": name, **row, "seconds_per_sample": seconds})
    return table
