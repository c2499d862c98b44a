"""The solvers and schedulers of the weighted sum rate, beside NumPy and the published optima."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np

import rrmzoo
import solvers
from benchmarks.shared.costs import python_rows
from benchmarks.shared.interference_references import (
    best_schedule,
    coordinate_search,
    numpy_fplinq,
    numpy_itlinq,
    numpy_wmmse,
)
from benchmarks.shared.timing import Row, seconds
from rrmzoo.channels import hard

OPTIMA = Path(__file__).parents[3] / "shared" / "data" / "global_optima.h5"
FAMILIES: dict[str, dict[str, Any]] = {
    "Rayleigh": {"scenario": "rayleigh"},
    "Rayleigh at 60 dB": {"scenario": "rayleigh", "snr_db": 60},
    "ad hoc": {"scenario": "ad-hoc"},
    "sparse": {"scenario": "ad-hoc", "sparse": True},
}
THOROUGH_EFFORT = 40


def _draw(family: str, links: int, samples: int) -> Any:
    return rrmzoo.generate(**FAMILIES[family], samples=samples, seed=11, links=links)


def _speed_rows(family: str, links: int, samples: int) -> Iterator[Row]:
    problem, case = _draw(family, links, samples), f"{family}, K = {links}, S = {samples}"
    targeted = samples > 1 and links <= 100
    baseline = seconds(partial(numpy_wmmse, problem), repeats=2, warm_up=False)
    compiled = seconds(partial(solvers.wmmse, problem))
    ours, theirs = (problem.sum_rate(run(problem)).mean() for run in (solvers.wmmse, numpy_wmmse))
    searched = seconds(partial(solvers.solve, problem), repeats=1)
    yield Row(case, "wmmse, µs a sample", 1e6 * compiled / samples)
    yield Row(case, "wmmse, speed over NumPy's", baseline / compiled, "≥ 5" * targeted)
    yield Row(case, "wmmse, % of NumPy's rate", 100 * ours / theirs, "100 ± 0.1")
    yield Row(case, "solve, time over NumPy WMMSE's", searched / baseline, "≤ 1" * targeted)


def _quality_row(family: str, links: int, samples: int) -> Row:
    """Compare with the best, sample by sample, of a far longer search and an unrelated one."""
    problem = _draw(family, links, samples)
    longer = problem.sum_rate(solvers.solve(problem, effort=THOROUGH_EFFORT))
    thorough = np.maximum(longer, coordinate_search(problem, starts=12))
    share = problem.sum_rate(solvers.solve(problem)).mean() / thorough.mean()
    return Row(f"{family}, K = {links}", "solve, % of a thorough search", 100 * share, "≥ 99.8")


def _scheduling_rows(family: str, links: int, samples: int) -> Iterator[Row]:
    problem = _draw(family, links, samples).replace(on_off=True)
    case = f"{family}, on/off, K = {links}, S = {samples}"
    unit = seconds(partial(numpy_wmmse, problem), repeats=1, warm_up=False)
    searched = seconds(partial(solvers.solve, problem), repeats=1)
    yield Row(case, "solve, time over NumPy WMMSE's", searched / unit, "≤ 1")
    solved = problem.sum_rate(solvers.solve(problem)).mean()
    for ours, theirs in ((solvers.fplinq, numpy_fplinq), (solvers.itlinq, numpy_itlinq)):
        name, baseline = ours.__name__, seconds(partial(theirs, problem), 1, warm_up=False)
        yield Row(
            case, f"{name}, % of solve", 100 * problem.sum_rate(ours(problem)).mean() / solved
        )
        yield Row(case, f"{name}, speed over NumPy's", baseline / seconds(partial(ours, problem)))


def _brute_force_rows(name: str, problem: solvers.Interference) -> Iterator[Row]:
    case, best = f"{name}, on/off, K = {problem.shape[1]}", best_schedule(problem)
    found = problem.sum_rate(solvers.solve(problem.replace(on_off=True)))
    rounded = problem.sum_rate(
        problem.to_watts(problem.to_fractions(solvers.solve(problem)).round())
    )
    yield Row(case, "solve, % of brute force", 100 * found.mean() / best.mean(), "≥ 99.9")
    yield Row(case, "solve, % of brute force, worst", 100 * (found / best).min())
    yield Row(case, "rounded powers, % of brute force", 100 * rounded.mean() / best.mean())


def _memory_rows() -> Iterator[Row]:
    problem = _draw("ad hoc", 4000, 1)
    for allocate in (solvers.wmmse, solvers.solve):
        case = f"{allocate.__name__}, ad hoc, K = 4000"
        taken, added = python_rows(case, partial(allocate, problem), repeats=1)
        yield taken
        yield Row(case, "copies of the gains added", 1e6 * added.value / problem.gain.nbytes, "≈ 1")


def _optimum_rows(links: int) -> Iterator[Row]:
    with h5py.File(OPTIMA) as file:
        problem = solvers.Interference(file["channels"][:, :links, :links], noise=0.01, max_power=1)
        optimum, published = file[f"sum_rate/{links}"][:], file[f"seconds/{links}"][:]
    case = f"published optima, K = {links}"
    share = problem.sum_rate(solvers.solve(problem)).mean() / optimum.mean()
    yield Row(case, "solve, % of the optimum", 100 * share, "≥ 99.9")
    if links in (10, 15):
        solvers.certify(problem[0])
        margins, spent = [], 0.0

        def prove(sample: int) -> None:
            margins.append(solvers.certify(problem[sample]).upper_bound - optimum[sample])

        for sample in range(len(problem)):  # one thread, as in the published times
            spent += seconds(partial(prove, sample), repeats=1, warm_up=False)
        yield Row(case, "certify, time over the published", spent / published.sum(), "≤ 0.5")
        yield Row(case, "certify, least bound − optimum", min(margins), "≥ 0")


def rows() -> Iterator[Row]:
    """Yield the speed, the quality and the memory of each."""
    for family in ("Rayleigh", "ad hoc"):
        for size in ((10, 1), (5, 10_000), (10, 10_000), (30, 2000), (100, 400), (1000, 1)):
            yield from _speed_rows(family, *size)
    for family in FAMILIES:
        for size in ((10, 100), (30, 30), (100, 8)):
            yield _quality_row(family, *size)
    for family in ("Rayleigh", "ad hoc"):
        for size in ((10, 4000), (30, 1000), (100, 200)):
            yield from _scheduling_rows(family, *size)
    for family in FAMILIES:
        yield from _brute_force_rows(family, _draw(family, 12, 200))
    for name, draw in hard.FAMILIES.items():
        yield from _brute_force_rows(name, hard.uneven(1100, draw(1100, 200, 12)))
    yield from _memory_rows()
    if OPTIMA.exists():
        for links in (4, 8, 10, 15, 20):
            yield from _optimum_rows(links)
