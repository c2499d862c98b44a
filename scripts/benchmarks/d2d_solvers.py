"""D2D `exhaustive` and `solve` against plain NumPy grids, and `solve` at larger sizes."""

import itertools
import time
from collections.abc import Iterator
from functools import partial

import numpy as np

import rrmzoo
import solvers
from benchmarks.shared.timing import Row, seconds
from solvers import D2D
from solvers.arrays import FloatArray
from solvers.d2d.exhaustive import exhaustive
from solvers.general.slsqp import slsqp
from solvers.problems.d2d import OBJECTIVES

DRAWS = 500
GRID_DRAWS = 8
"""The draws on which NumPy also walks the full 1 dB grid, which `exhaustive` contains."""


def _levels(count: int) -> FloatArray:
    return np.append(0.0, 10.0 ** np.linspace(-7.0, 0.0, count - 1))


def numpy_loop(problem: D2D) -> float:
    """Return the best sum rate on a 15-level grid, one candidate at a time."""
    form, best = problem.form(), -np.inf
    for candidate in itertools.product(_levels(15), repeat=4):
        fraction = np.reshape(candidate, (1, 2, 2))
        if form.spent(fraction).max() <= 1 and form.leaked(fraction).max() <= 1:
            rates = form.rates(fraction)
            if (rates >= form.min_rate).all():
                best = max(best, rates.sum())
    return best


def full_grid(problem: D2D) -> FloatArray:
    """Return one sample's best powers on the 1 dB grid for each objective; zeros if it has none."""
    form = problem.form()
    points = np.array(list(itertools.product(_levels(72), repeat=2)))
    sent = points[..., np.newaxis]
    rates = form.capacity(form.direct * sent / form.disturbance(sent))
    firsts, others = (np.flatnonzero(column <= 1) for column in form.leaked(sent).T)
    other_rates, other_points = rates[others, :, 1].T.copy(), points[others].T.copy()
    records, best = np.full(3, -np.inf), np.zeros((3, 2, 2))
    for first in firsts:
        rate, spent = other_rates + rates[first, :, :1], other_points + sent[first]
        allowed = ((rate >= form.min_rate.T) & (spent <= 1)).all(axis=0)
        for index, terms in enumerate((rate, rate / (spent + form.circuit.T), -spent)):
            scores = np.where(allowed, terms.sum(axis=0), -np.inf)
            if scores.max() > records[index]:
                records[index] = scores.max()
                best[index] = points[[first, others[scores.argmax()]]].T
    return best * problem.max_power


def _advantage(problem: D2D, power: FloatArray, reference: FloatArray) -> FloatArray:
    """Return how many times better `power` is, on the draws where `reference` is feasible."""
    solved = problem.feasible(reference)
    ratio = problem.value(power)[solved] / problem.value(reference)[solved]
    return (1 / ratio if problem.minimised else ratio) * problem.feasible(power)[solved]


def rows() -> Iterator[Row]:
    draws = rrmzoo.generate("underlay", samples=DRAWS, seed=0, side=30)
    loop = seconds(partial(numpy_loop, draws[0]), repeats=1, warm_up=False)
    grids = np.stack([full_grid(draws[index]) for index in range(GRID_DRAWS)], axis=1)
    for objective, grid in zip(OBJECTIVES, grids, strict=True):
        problem, case = draws.replace(objective=objective), f"D2D {objective}, 2 pairs, 2 channels"
        powers = {"exhaustive": exhaustive(problem), "solve": solvers.solve(problem)}
        for name, power in powers.items():
            worst = _advantage(problem[:GRID_DRAWS], power[:GRID_DRAWS], grid).min()
            yield Row(case, f"{name} over the 1 dB grid, worst draw", worst, "≥ 1")
        advantage = _advantage(problem, powers["solve"], powers["exhaustive"])
        yield Row(case, "solve over exhaustive, mean", advantage.mean())
        yield Row(case, "solve over exhaustive, worst draw", advantage.min())
        yield Row(case, "solve feasible where exhaustive is", (advantage > 0).mean(), "≥ 0.998")
        slow = seconds(partial(exhaustive, problem[:100]), repeats=1, warm_up=False) / 100
        fast = seconds(partial(solvers.solve, problem)) / DRAWS
        yield Row(case, "exhaustive's speed over a 15-level NumPy loop", loop / slow, "≥ 100")
        yield Row(case, "solve's speed over exhaustive", slow / fast, "≥ 20")
        yield Row(case, "solve, ms a sample", 1e3 * fast)
    yield Row("D2D rate, one sample", "solve, ms", 1e3 * seconds(partial(solvers.solve, draws[0])))
    for pairs, side, samples in ((6, 120, 50), (60, 380, 2), (200, 700, 1)):
        sizes = {"pairs": pairs, "channels": 4, "side": side}
        problem = rrmzoo.generate("underlay", samples=samples, seed=0, **sizes)
        case = f"D2D rate, {pairs} pairs, 4 channels"
        start, power = time.perf_counter(), solvers.solve(problem)
        yield Row(case, "solve, ms a sample", 1e3 * (time.perf_counter() - start) / samples)
        yield Row(case, "solve, bit/s/Hz", (problem.value(power) * problem.feasible(power)).mean())
        if pairs < 10:
            advantage = _advantage(problem, power, slsqp(problem))
            yield Row(case, "solve over SLSQP, mean", advantage.mean(), "≥ 1")
