"""`solve` and the size-free networks on the hard families, by the mean and the worst sample.

The trivial rules are equal power, and one link, station or pair alone. A sample's best counts.
"""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import rrmzoo
import solvers
from benchmarks.shared.interference_references import numpy_wmmse
from benchmarks.shared.timing import Row, seconds
from rrmzoo.channels import hard
from solvers.arrays import FloatArray

SEED = 1100
THOROUGH_EFFORT = 25
PROVED_LINKS, PROVED_SAMPLES = 6, 200
"""Proofs take milliseconds at this size, and often seconds at 10 links."""


def _trivial(problem: Any) -> FloatArray:
    """Return each sample's sum rate under the best of the trivial rules."""
    budgets = problem.fields()["max_power"]
    masks = np.vstack([np.ones(budgets.shape[1]), np.eye(budgets.shape[1])])
    powers = (solvers.equal_power(problem.replace(max_power=budgets * mask)) for mask in masks)
    return np.max([problem.sum_rate(power) for power in powers], axis=0)


def _rule_rows(case: str, name: str, ratio: FloatArray, target: str) -> Iterator[Row]:
    yield Row(case, f"{name}, % of trivial rules, mean", 100 * ratio.mean())
    yield Row(case, f"{name}, % of trivial rules, worst", 100 * ratio.min(), target)


def _shortfall_rows(case: str, yardstick: str, ratio: FloatArray) -> Iterator[Row]:
    yield Row(case, f"solve, % of {yardstick}, worst", 100 * ratio.min())
    yield Row(case, "solve, over 1 % short, in 1,000", 1000 * np.mean(ratio < 0.99), "≤ 1")


def _even_and_uneven(family: hard.Family, samples: int, links: int) -> list[solvers.Interference]:
    return [family(SEED, samples, links), hard.uneven(SEED, family(SEED + 1, samples, links))]


def _few_links(name: str, family: hard.Family) -> Iterator[Row]:
    """Half of the samples have weights and uneven budgets."""
    ratios = []
    for problem in _even_and_uneven(family, PROVED_SAMPLES, PROVED_LINKS):
        for sample, value in enumerate(problem.sum_rate(solvers.solve(problem))):
            ratios.append(value / solvers.certify(problem[sample], tol=0.008 * value).upper_bound)
    yield from _shortfall_rows(f"{name}, K = {PROVED_LINKS}", "certify's bound", np.array(ratios))

    case, problems = f"{name}, K = 10", _even_and_uneven(family, 1000, 10)
    solved, thorough = (
        np.concatenate([each.sum_rate(solvers.solve(each, effort=effort)) for each in problems])
        for effort in (1, THOROUGH_EFFORT)
    )
    yield from _shortfall_rows(case, "a thorough search", solved / thorough)
    trivial = np.concatenate([_trivial(problem) for problem in problems])
    yield from _rule_rows(case, "solve", solved / trivial, "≥ 100")
    ours, theirs = (seconds(partial(run, problems[1])) for run in (solvers.solve, numpy_wmmse))
    yield Row(case, "solve, time over NumPy WMMSE's", ours / theirs, "≤ 1")


def _network_rows(case: str, problem: Any, model: Any, target: str) -> Iterator[Row]:
    trivial = _trivial(problem)
    solved, learned = (problem.sum_rate(run(problem)) for run in (solvers.solve, model.allocate))
    yield from _rule_rows(case, "solve", solved / trivial, "≥ 100")
    yield from _rule_rows(case, "network", learned / trivial, "≥ 99.5")
    yield Row(case, "network, % of solve, mean", 100 * learned.mean() / solved.mean(), target)
    yield Row(case, "network, % of solve, worst", 100 * (learned / solved).min())


def _target(name: str) -> str:
    return "≥ 90" if name in hard.SYMMETRIC else "≥ 98" * name.startswith("near and far")


def _links() -> Iterator[Row]:
    model = rrmzoo.load("interference_net")
    for name, family in hard.FAMILIES.items():
        for links, samples in ((10, 200), (36, 100), (100, 10)):
            case, problem = f"interference_net, {name}, K = {links}", family(SEED, samples, links)
            yield from _network_rows(case, problem, model, _target(name))
    problem = rrmzoo.generate("umi", samples=100, seed=SEED, links=50)
    yield from _network_rows("interference_net, umi, K = 50", problem, model, "≥ 99")


def _cells() -> Iterator[Row]:
    model = rrmzoo.load("multicell_net")
    for subcarriers in (1, 8):
        problems = {
            name: hard.as_cells(family(SEED, 50, 9 if name == "grid" else 7), subcarriers)
            for name, family in hard.FAMILIES.items()
        }
        problems["flat cells"] = hard.flat_cells(SEED, 50, subcarriers=subcarriers)
        for name, problem in problems.items():
            case = f"multicell_net, {name}, N = {subcarriers}"
            yield from _network_rows(case, problem, model, _target(name))


def _pairs() -> Iterator[Row]:
    model = rrmzoo.load("d2d_net")
    for pairs, samples in ((12, 100), (24, 30)):
        case, problem = f"d2d_net, {pairs} pairs in 50 m", hard.dense_d2d(SEED, samples, pairs)
        powers = solvers.solve(problem), model.allocate(problem)
        solved, learned = (problem.value(power) * problem.feasible(power) for power in powers)
        both = (solved > 0) & (learned > 0)
        yield Row(case, "solve, % feasible", 100 * np.mean(solved > 0))
        yield Row(case, "network, % feasible", 100 * np.mean(learned > 0))
        yield Row(case, "solve 1 % below network, %", 100 * np.mean(solved < 0.99 * learned))
        share = 100 * learned[both].mean() / solved[both].mean()
        yield Row(case, "network, % of solve, mean", share, "≥ 97" * (pairs == 24))
        yield Row(case, "network, % of solve, worst", 100 * (learned[both] / solved[both]).min())
        free = problem[: samples // 3].replace(min_rate=0)  # the trivial rules meet no minimum rate
        yield from _network_rows(f"{case}, no minimum rate", free, model, "")


def rows() -> Iterator[Row]:
    """Yield `solve` beside optima, then each network beside `solve` and the trivial rules."""
    for name, family in hard.FAMILIES.items():
        yield from _few_links(name, family)
    warnings.simplefilter("ignore")  # these channels may lie outside a preset's range
    yield from _links()
    yield from _cells()
    yield from _pairs()
