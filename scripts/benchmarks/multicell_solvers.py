"""MultiCell `solve` against SLSQP with exact gradients, and at sizes past SLSQP's reach."""

import time
from collections.abc import Iterator
from functools import partial

import rrmzoo
import solvers
from benchmarks.shared.timing import Row, seconds
from solvers.general.slsqp import slsqp

CASES = (  # stations, users, subcarriers, samples, whether SLSQP runs too
    (2, 4, 32, 100, True),
    (7, 14, 8, 20, True),
    (2, 4, 32, 1, False),
    (2, 4, 32, 1000, False),
    (2, 16, 64, 100, False),
    (19, 190, 64, 6, False),
)


def rows() -> Iterator[Row]:
    for stations, users, subcarriers, samples, against_slsqp in CASES:
        sizes = {"stations": stations, "users": users, "subcarriers": subcarriers}
        problem = rrmzoo.generate("cellular", samples=samples, seed=0, **sizes)
        case = (
            f"MultiCell solve, B = {stations}, U = {users}, N = {subcarriers}, batch of {samples}"
        )
        rate = problem.sum_rate(solvers.solve(problem)).mean()
        ours = seconds(partial(solvers.solve, problem), repeats=2, warm_up=False)
        yield Row(case, "ms a sample", 1e3 * ours / samples)
        equal = problem.sum_rate(solvers.equal_power(problem)).mean()
        yield Row(case, "mean rate over equal power's", rate / equal)
        if against_slsqp:
            slsqp(problem[0])
            start = time.perf_counter()
            reference = slsqp(problem)
            theirs = time.perf_counter() - start
            yield Row(
                case, "mean rate over SLSQP's", rate / problem.sum_rate(reference).mean(), "≥ 1"
            )
            yield Row(case, "speed over SLSQP", theirs / ours, "≥ 100" * (stations == 2))
