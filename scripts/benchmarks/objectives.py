"""`solve` for each objective and limit on Interference, beside CVXPY and SLSQP.

The unit of time is the batched NumPy WMMSE-100 on the same gains.
"""

import itertools
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import rrmzoo
import solvers
from benchmarks.shared.interference_references import numpy_wmmse
from benchmarks.shared.timing import Row, seconds
from solvers import Interference
from solvers.arrays import FloatArray, Namespace, Tensor

SIZES = {10: (1000, 12, 32), 30: (200, 2, 16), 100: (16, 1, 2)}
"""For each number of links: the samples that are timed, those that SLSQP gets, and its starts."""
CVXPY_SAMPLES = {10: 3, 30: 1}


def satisfaction(xp: Namespace, rates: Tensor, power: Tensor) -> Tensor:
    return xp.sum(xp.tanh(rates / 2) - power, axis=-1)


def _timed(solver: Callable[..., Any], problem: Interference) -> tuple[FloatArray, float]:
    """Return a solver's powers, and its seconds a sample."""
    start, power = time.perf_counter(), solver(problem)
    return power, (time.perf_counter() - start) / len(problem)


def _percent(problem: Interference, power: FloatArray, reference: FloatArray) -> float:
    """Return the ratio of the mean values, where powers that miss a limit count as nothing."""
    found, wanted = (np.mean(problem.value(p) * problem.feasible(p)) for p in (power, reference))
    return 100 * (found / wanted) ** problem.objective.sense


def _textbook_program(problem: Interference) -> FloatArray:
    """Return CVXPY's watts for max-min or least power, from the usual geometric program."""
    import cvxpy as cp

    found, links = [], problem.shape[1]
    for sample in range(len(problem)):
        form = problem[sample].form()
        x, level = cp.Variable(links, pos=True), cp.Variable(pos=True)
        heard = [
            1 + np.delete(form.cross[0, k], k) @ x[np.arange(links) != k] for k in range(links)
        ]
        inverse = cp.hstack(heard) / cp.multiply(form.direct[0], x)
        if problem.minimised:
            goal, most = cp.sum(x), 1 / (2 ** form.min_rate[0] - 1)
        else:
            goal, most = level, level
        cp.Problem(cp.Minimize(goal), [inverse <= most, x <= 1]).solve(gp=True, solver=cp.CLARABEL)
        found.append(x.value)
    return problem.to_watts(np.array(found))


def _exact_error(problem: Interference, power: FloatArray) -> float:
    """Return the largest relative error, against the linear system or the Perron roots."""
    form, links = problem.form(), problem.shape[1]
    cross, noise = form.cross / form.direct[..., np.newaxis], 1 / form.direct[..., np.newaxis]
    if problem.minimised:
        sinr = (2**form.min_rate - 1)[..., np.newaxis]
        exact = np.linalg.solve(np.eye(links) - sinr * cross, sinr * noise).sum(axis=(1, 2))
    else:  # by Perron and Frobenius, only the budget that is spent can have the largest root
        spent = np.eye(links)[power.argmax(axis=1)][:, np.newaxis]
        exact = np.log2(1 + 1 / np.abs(np.linalg.eigvals(cross + noise * spent)).max(axis=1))
    return np.abs(problem.value(power) * problem.feasible(power) / exact - 1).max()


def _cases(plain: Interference) -> Iterator[tuple[str, Interference, float, float]]:
    """Yield each case's name and problem, and its targets: percent, and units of time."""
    fair = plain.replace(objective="max-min")
    half = {"min_rate": 0.5 * fair.value(solvers.solve(fair))[:, np.newaxis]}
    yield "max-min", fair, 99.9999, 1
    yield "least power", plain.replace(objective="power", **half), 99.9999, 1
    yield "proportional fair", plain.replace(objective="proportional-fair"), 99.99, 3
    for objective in ("efficiency", "global-efficiency"):
        yield objective, plain.replace(objective=objective, circuit_power=0.1), 99.8, 10
    direct = np.diagonal(plain.gain, axis1=1, axis2=2)
    limits = {"max_rate": 4, "total_power": plain.shape[1] / 100, "self_gain": 0.01 * direct}
    for name, limit in (half | limits).items():
        yield f"sum rate with {name}", plain.replace(**{name: limit}), 99.5, 30


def _solver_rows(links: int) -> Iterator[Row]:
    samples, few, starts = SIZES[links]
    plain = rrmzoo.generate("ad-hoc", samples=samples, links=links, seed=14)
    unit = seconds(partial(numpy_wmmse, plain)) / samples
    for name, problem, percent, units in _cases(plain):
        case, power = f"{name}, K = {links}", solvers.solve(problem)
        taken = seconds(partial(solvers.solve, problem), 1 + (units < 10), warm_up=False) / samples
        yield Row(case, "solve, units of time", taken / unit, f"≤ {units}")
        count = 1 if units < 10 else starts  # the quick ones are convex
        reference, slow = _timed(partial(solvers.slsqp, starts=count), problem[:few])
        found = _percent(problem[:few], power[:few], reference)
        yield Row(case, f"% of SLSQP's best of {count}", found, f"≥ {percent}")
        yield Row(case, "speed over one SLSQP start", slow / count / taken)
        if units == 1:
            yield Row(case, "largest relative error", _exact_error(problem, power), "≤ 1e-6")
        if units < 10 and (checked := CVXPY_SAMPLES.get(links)):
            program = _textbook_program if units == 1 else solvers.convex
            reference, slow = _timed(program, problem[:checked])
            found = 100 * problem[:checked].value(power[:checked]).mean()
            yield Row(case, "% of CVXPY's value", found / problem[:checked].value(reference).mean())
            yield Row(case, "speed over CVXPY", slow / taken, "≥ 1000" * (units * links == 10))
    own = plain[:few].replace(objective=solvers.Objective(satisfaction))
    power, taken = _timed(solvers.solve, own)
    reference, slow = _timed(partial(solvers.slsqp, starts=starts), own)
    case = f"a user's objective, K = {links}"
    yield Row(case, f"% of SLSQP's best of {starts}", _percent(own, power, reference), "≥ 99.5")
    yield Row(case, "solve's time, in SLSQP starts", taken / slow * starts, "≤ 3.2")


def _on_off_rows() -> Iterator[Row]:
    plain = rrmzoo.generate("ad-hoc", samples=200, seed=14)
    problem, case = plain.replace(on_off=True, total_power=4, max_rate=6), "on_off with limits"
    schedules = np.array([list(itertools.product((0.0, 1.0), repeat=10))])
    best = problem.form().candidate_sum_rates(schedules[:, schedules[0].sum(axis=1) <= 4]).max(1)
    found = problem.value(solvers.solve(problem))
    yield Row(f"{case}, K = 10", "% of brute force", 100 * found.mean() / best.mean(), "≥ 99.9")
    units = seconds(partial(solvers.solve, problem)) / seconds(partial(numpy_wmmse, plain))
    yield Row(f"{case}, K = 10", "solve, units of time", units)


def rows() -> Iterator[Row]:
    small = rrmzoo.generate("cell-free", samples=1)
    for solver in (solvers.convex, solvers.slsqp):  # their imports are not to be timed
        solver(small)
    for links in SIZES:
        yield from _solver_rows(links)
    yield from _on_off_rows()
    cells = rrmzoo.generate("cell-free", samples=20_000)
    for solver, target in ((solvers.solve, "1.10 ± 0.01"), (solvers.equal_power, "0.44")):
        worst = cells.value(solver(cells)).mean()
        yield Row("cell-free", f"{solver.__name__}, mean worst rate", worst, target)
