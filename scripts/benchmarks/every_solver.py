"""Every solver on every problem that it serves."""

from collections.abc import Iterator
from typing import Any

import rrmzoo
from benchmarks.shared.allocating import allocation_rows
from benchmarks.shared.costs import usual_samples
from benchmarks.shared.timing import Row
from solvers.registry import SOLVERS

SCENARIOS: dict[str, dict[str, Any]] = {
    **{name: {} for name in ("single-link", "ofdma", "rayleigh", "cellular", "underlay", "miso")},
    "cell-free": {},
    "ad-hoc": {"links": 100, "keep": 32},
    "sectors": {},
}
USUAL = 2000
USUAL_WHEN_SLOW = 20


def rows() -> Iterator[Row]:
    """Use each scenario's default sizes, but 3 links for the exhaustive search."""
    for scenario, options in SCENARIOS.items():
        usual = usual_samples(rrmzoo.generate(scenario, samples=1, **options), USUAL)
        problem = rrmzoo.generate(scenario, samples=10 * usual, seed=7, **options)
        for name, solver in SOLVERS.items():
            if solver.serves(problem):
                part = problem if solver.quick(problem) else problem[: 10 * USUAL_WHEN_SLOW]
                if (name, scenario) == ("exhaustive", "rayleigh"):
                    part = part.replace(gain=part.gain[:, :3, :3])
                elif not solver.quick(part[:1]) and scenario != "rayleigh":
                    continue
                yield from allocation_rows(f"{name} on {scenario}", name, solver, part)
