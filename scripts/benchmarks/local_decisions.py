"""`local_net` and the sparse solvers: rates scored on every gain, and the cost of 100,000 links."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import rrmzoo
import solvers
from benchmarks.shared.costs import python_rows
from benchmarks.shared.timing import Row, seconds
from rrmzoo.channels import layouts
from rrmzoo.fairness import ProportionalFair
from solvers.arrays import as_real

_CASES = (("ad-hoc", 200, 50, "≥ 98.5"), ("ad-hoc", 1000, 6, "≥ 98.5"), ("umi", 100, 100, "≥ 94.5"))
_ITLINQ_MARGINS_DB = range(-15, 30, 5)


def _rates(model: Any) -> Iterator[Row]:
    for scenario, links, samples, target in _CASES:
        dense = rrmzoo.generate(scenario, samples=samples, seed=7, links=links)
        sparse = solvers.SparseInterference.from_matrix(dense.gain, 32, **dense.keywords())
        case, solved = f"{scenario}, K = {links}", dense.value(solvers.solve(dense))
        x = model.inputs_for(dense)
        stepped = [dense.to_watts(np.asarray(found)) for found in model.decisions(x, 4)]
        *_, lossy = model.decisions(x, 2, lost=0.1)
        scheduled = (solvers.itlinq(dense, margin_db=margin) for margin in _ITLINQ_MARGINS_DB)
        powers = {
            **{f"local_net, {n} exchanges": stepped[n] for n in (0, 1, 2, 4)},
            "local_net, a tenth of the messages lost": dense.to_watts(np.asarray(lossy)),
            "local_net, 8 neighbours": model.varied(neighbours=8).allocate(dense),
            "local_net, 32 gains kept": model.allocate(sparse),
            **{f"WMMSE-{n}": solvers.wmmse(dense, n) for n in (1, 2, 4, 100)},
            "ITLinQ": solvers.itlinq(dense),
            "ITLinQ, best margin": max(scheduled, key=lambda power: dense.value(power).mean()),
            "full power": solvers.equal_power(dense),
            "solve, 32 gains kept": (thinned := solvers.solve(sparse)),
        }
        targets = {"local_net, 2 exchanges": target, "solve, 32 gains kept": "≥ 99.3"}
        for name, power in powers.items():
            share = 100 * dense.value(power).mean() / solved.mean()
            yield Row(case, f"{name}, % of solve", share, targets.get(name, ""))
        worst = 100 * (dense.value(stepped[2]) / solved).min()
        yield Row(case, "local_net, worst sample, % of solve", worst)
        error = 100 * np.abs(sparse.value(thinned) / dense.value(thinned) - 1).max()
        yield Row(case, "solve, 32 gains kept: largest error of its rate, %", error, "≤ 0.5")


def _fairness(model: Any) -> Iterator[Row]:
    slots = rrmzoo.generate("ad-hoc", samples=800, seed=7, links=40, doppler_hz=10, trajectory=200)

    def geometric_mean(method: Any) -> float:
        runs = (slots[first : first + 200] for first in range(0, len(slots), 200))
        rates = [run.rates(ProportionalFair(method).allocate(run)).mean(axis=0) for run in runs]
        return float(np.exp(np.log(rates).mean()))

    solved = geometric_mean("solve")
    methods = {"local_net": model} | {
        f"WMMSE-{n}": partial(solvers.wmmse, iterations=n) for n in (2, 100)
    }
    for name, method in methods.items():
        share = 100 * geometric_mean(method) / solved
        yield Row("ProportionalFair, K = 40", f"{name}, geometric mean rate, % of solve", share)


def _from_positions(links: int) -> solvers.SparseInterference:
    rng, side = np.random.default_rng(7), 70 * links**0.5
    tx, rx = (as_real(ends[0]) for ends in layouts.ad_hoc_positions(rng, 1, links, side, (5, 50)))
    return solvers.SparseInterference.from_positions(
        tx, rx, lambda metres: np.maximum(metres, 1.0) ** -3.5, noise=10**-8.5, max_power=1.0
    )


def _scale(model: Any) -> Iterator[Row]:
    methods = {"local_net": model.allocate, "solve": solvers.solve, "wmmse": solvers.wmmse}
    taken: dict[tuple[str, int], float] = {}
    for links in (10_000, 100_000):
        problem, case, repeats = _from_positions(links), f"K = {links:,}", 2 + (links < 10**5)
        taken["lists", links] = seconds(partial(_from_positions, links), repeats, warm_up=False)
        yield Row(case, "from_positions, s", taken["lists", links])
        solved = problem.value(solvers.solve(problem))
        for name, allocate in methods.items():
            yield Row(case, f"{name}, % of solve", 100 * problem.value(allocate(problem)) / solved)
            taken[name, links] = seconds(partial(allocate, problem), repeats, warm_up=False)
            yield Row(case, f"{name}, s", taken[name, links])
    for name, allocate in methods.items():
        small, large = (taken["lists", n] + taken[name, n] for n in (10_000, 100_000))
        yield Row(case, f"positions to {name}, time over that of 10,000", large / small, "≤ 15")
        _, memory = python_rows(case, lambda run=allocate: run(_from_positions(links)), 1)  # type: ignore[misc]
        yield Row(case, f"positions to {name}, peak MB added", memory.value, "< 3000 in all")
    network, solver, lists = (taken[name, links] for name in ("local_net", "solve", "lists"))
    yield Row(case, "local_net, speed over solve", solver / network, "≥ 3")
    yield Row(case, "the same, with from_positions in both", (lists + solver) / (lists + network))


def rows() -> Iterator[Row]:
    """Yield the rates beside WMMSE and ITLinQ, then time and memory at two sizes."""
    model = rrmzoo.load("local_net")
    yield from _rates(model)
    yield from _fairness(model)
    yield from _scale(model)
