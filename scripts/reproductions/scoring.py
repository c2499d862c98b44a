"""Rates, times and distributions, in the shapes that the experiments share."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

import rrmzoo
from reproductions.study import Row
from rrmzoo.evaluation.methods import Method
from solvers import Problem, equal_power, random_power

BASELINES: dict[str, Method] = {
    "equal power": equal_power,
    "random power": random_power,
}
PERCENTILES = (1, *range(5, 100, 5), 99)


def percentages(test: Problem, methods: Mapping[str, Method], yardstick: str) -> dict[str, float]:
    """Return each method's and each baseline's mean sum rate, in % of the yardstick's."""
    table = rrmzoo.compare(test, {**methods, **BASELINES}, yardstick=yardstick)
    return {row["method"]: 100 * row["relative"] for row in table}


def microseconds(method: Method, problem: Problem) -> float:
    """Return the time a sample, in the quickest of three comparisons."""
    tables = (rrmzoo.compare(problem, [method], yardstick="equal_power") for _ in range(3))
    return 1e6 * min(table[0]["seconds_per_sample"] for table in tables)


def unprojected(model: Any, problem: Problem) -> NDArray:
    """Return the network's own fractions of the budget, with negative ones at zero."""
    return np.maximum(np.asarray(model.raw(model.inputs_for(problem)), np.float64), 0.0)


def distribution(values: NDArray) -> NDArray:
    """Return the `PERCENTILES` of all the values."""
    return np.percentile(values, PERCENTILES)


def distribution_rows(quantity: str, distributions: Mapping[str, list[float]]) -> list[Row]:
    """Return a row for each percentile, with a column for each method's `distribution`."""
    return [
        {"panel": quantity, "percentile": level} | dict(zip(distributions, values, strict=True))
        for level, *values in zip(PERCENTILES, *distributions.values(), strict=True)
    ]


def seen_and_unseen(point: Row, methods: tuple[str, ...], unit: str = "") -> Row:
    """Return these methods' columns from a point's two sets of `percentages`."""
    return {
        f"{method}, {channels}{unit}": point[channels][method]
        for method in methods
        for channels in ("seen", "unseen")
    }
