"""Every solver on every problem that it serves."""

from collections.abc import Iterator

import rrmzoo
from benchmarks.shared.allocating import allocation_rows
from benchmarks.shared.timing import Row
from solvers.registry import SOLVERS

SCENARIOS = ("single-link", "ofdma", "rayleigh", "cellular", "underlay")
USUAL = 2000
USUAL_WHEN_SLOW = 20


def rows() -> Iterator[Row]:
    """Use each scenario's default sizes, but 3 links for the exhaustive search."""
    for scenario in SCENARIOS:
        problem = rrmzoo.generate(scenario, samples=10 * USUAL, seed=7)
        for name, solver in SOLVERS.items():
            if isinstance(problem, solver.problems):
                part = problem if solver.quick(problem) else problem[: 10 * USUAL_WHEN_SLOW]
                if (name, scenario) == ("exhaustive", "rayleigh"):
                    part = part.replace(gain=part.gain[:, :3, :3])
                yield from allocation_rows(f"{name} on {scenario}", name, solver, part)
