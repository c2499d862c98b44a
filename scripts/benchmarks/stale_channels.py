"""Fine-tuning `interference_net` on measurements that are 5 ms old at 40 Hz."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import rrmzoo
from benchmarks.shared.timing import Row
from rrmzoo.channels.stale import correlated, with_estimation_error
from solvers import Problem, solve

MINUTES = 1
SAMPLES = 20_000
TRUSTS = np.linspace(0.3, 1.0, 8)
CORRELATION = 0.64
CASES: tuple[tuple[str, str, dict[str, Any], float, str], ...] = (
    ("Rayleigh at 20 dB", "rayleigh", {"snr_db": 20}, 0.0, "≥ 1.2"),
    ("ad hoc with 6 dB of error", "ad-hoc", {}, 6.0, "≥ 1.02"),
)


def _draw(scenario: str, options: dict, error_db: float, seed: int) -> tuple[Problem, Problem]:
    observed, actual = correlated(scenario, CORRELATION, samples=SAMPLES, seed=seed, **options)
    return with_estimation_error(observed, error_db, seed), actual


def _solve_shrunk(trust: float, problem: Problem) -> np.ndarray:
    """Solve with each gain in dB drawn towards the mean of its kind, direct or cross."""
    level, own = np.log(problem.gain), np.eye(problem.shape[1], dtype=bool)
    mean = np.where(own, level[:, own].mean(), level[:, ~own].mean())
    return solve(problem.replace(gain=np.exp(mean + trust * (level - mean))))


def rows() -> Iterator[Row]:
    """Yield each method's rate on the later channel, over `solve`'s from the measured one."""
    model = rrmzoo.load("interference_net")
    for case, scenario, options, error_db, target in CASES:
        observed, actual = _draw(scenario, options, error_db, seed=1)
        tuned = rrmzoo.finetune(model, observed, actual=actual, minutes=MINUTES, verbose=False)
        trust = max(TRUSTS, key=lambda each: actual.value(_solve_shrunk(each, observed)).mean())
        yield Row(case, "best share of a measured deviation to keep", trust)
        methods: dict[str, Any] = {
            name: name for name in ("equal_power", "strongest_links", "wmmse")
        }
        methods["solve on shrunk gains"] = partial(_solve_shrunk, trust)
        observed, actual = _draw(scenario, options, error_db, seed=2)
        networks = {"as shipped": model, "fine-tuned": tuned}
        for row in rrmzoo.compare(observed, methods | networks, actual=actual):
            goal = target if row["method"] == "fine-tuned" else ""
            yield Row(case, f"{row['method']}, over solve", row["relative"], goal)
