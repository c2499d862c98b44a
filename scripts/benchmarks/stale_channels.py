"""Fine-tuning `interference_net` on measurements that are 5 ms old at 40 Hz."""

from collections.abc import Iterator
from typing import Any

import rrmzoo
from benchmarks.shared.timing import Row
from rrmzoo.channels.stale import correlated, with_estimation_error
from solvers import Problem

MINUTES = 3
CORRELATION = 0.64
CASES: tuple[tuple[str, str, dict[str, Any], float, str], ...] = (
    ("Rayleigh at 20 dB", "rayleigh", {"snr_db": 20}, 0.0, "≥ 1.2"),
    ("ad hoc with 6 dB of error", "ad-hoc", {}, 6.0, "≥ 1.02"),
)


def _draw(scenario: str, options: dict, error_db: float, seed: int) -> tuple[Problem, Problem]:
    observed, actual = correlated(scenario, CORRELATION, samples=50_000, seed=seed, **options)
    return with_estimation_error(observed, error_db, seed), actual


def rows() -> Iterator[Row]:
    """Yield each method's rate on the later channel, over `solve`'s from the measured one."""
    model = rrmzoo.load("interference_net")
    for case, scenario, options, error_db, target in CASES:
        observed, actual = _draw(scenario, options, error_db, seed=1)
        tuned = rrmzoo.finetune(model, observed, actual=actual, minutes=MINUTES, verbose=False)
        methods = {name: name for name in ("equal_power", "strongest_links", "wmmse")}
        observed, actual = _draw(scenario, options, error_db, seed=2)
        networks = {"as shipped": model, "fine-tuned": tuned}
        for row in rrmzoo.compare(observed, methods | networks, actual=actual):
            goal = target if row["method"] == "fine-tuned" else ""
            yield Row(case, f"{row['method']}, over solve", row["relative"], goal)
