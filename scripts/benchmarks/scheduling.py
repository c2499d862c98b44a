"""One slot of scheduling: `solve` and `scheduler_net` against a NumPy method, and their latency."""

import itertools
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import rrmzoo
import solvers
from benchmarks.shared.scheduling_reference import priced_rounds
from benchmarks.shared.scheduling_slots import cellular, sectors, with_fair_weights
from benchmarks.shared.timing import Row, latencies_us, seconds
from rrmzoo.fairness import ProportionalFair
from solvers.arrays import FloatArray
from solvers.problems import Problem
from solvers.registry import Method

DROPS = range(5)


def in_numpy(slots: Problem) -> FloatArray:
    """Return the watts of the NumPy method."""
    form = slots.form()
    each = zip(form.snr, slots.fields()["serving"], form.weights, form.max_rate, strict=True)
    return slots.to_watts(np.stack([priced_rounds(*slot) for slot in each]))


def rate_rows(network: Method) -> Iterator[Row]:
    """Score every fifth of the last 50 slots of each drop."""
    methods = {
        "max_rate_scheduler": solvers.max_rate_scheduler,
        "NumPy": in_numpy,
        "scheduler_net": network.allocate,
        "solve": solvers.solve,
        "solve, effort 10": partial(solvers.solve, effort=10),
    }
    for scenario in cellular, sectors:
        drops = (with_fair_weights(scenario(seed, 150))[100::5] for seed in DROPS)
        scores = [[drop.value(allocate(drop)) for allocate in methods.values()] for drop in drops]
        values = dict(zip(methods, np.hstack(scores), strict=True))
        case = f"one slot, {scenario.__name__}"
        for name, value in values.items():
            target = {"NumPy": "≤ 100", "scheduler_net": "≥ 98"}.get(name, "")
            yield Row(
                case, f"{name}, % of solve", 100 * value.mean() / values["solve"].mean(), target
            )
        for name, rule in ("solve", "NumPy"), ("scheduler_net", "max_rate_scheduler"):
            yield Row(
                case, f"{name} over {rule}, least", (values[name] / values[rule]).min(), "≥ 1"
            )


def tiny_rows() -> Iterator[Row]:
    """Compare with exhaustive search on 4 users, 2 stations and 2 subcarriers, from 0 to 40 dB."""
    rng = np.random.default_rng(1)
    gain = rng.exponential(size=(100, 4, 2, 2)) * 10 ** rng.uniform(0, 4, (100, 4, 2, 1))
    weights = 10 ** rng.uniform(-1, 0, (100, 4))
    for cap in np.inf, 4:
        tiny = solvers.MultiCellOFDMA(gain, noise=1, max_power=1, weights=weights, max_rate=cap)
        ratio = tiny.value(solvers.solve(tiny)) / tiny.value(solvers.exhaustive(tiny))
        yield Row(f"tiny cells, cap {cap}", "solve over exhaustive, mean", ratio.mean())
        yield Row(f"tiny cells, cap {cap}", "solve over exhaustive, least", ratio.min())


def time_rows(network: Method) -> Iterator[Row]:
    """Time slots of `sectors` one at a time."""
    slots = with_fair_weights(sectors(0, 100))
    slot, case = slots[99:], "one slot, sectors"
    ours, theirs = (seconds(partial(f, slot), repeats=15) for f in (solvers.solve, in_numpy))
    yield Row(case, "solve, ms", 1e3 * ours)
    yield Row(case, "NumPy, ms", 1e3 * theirs)
    yield Row(case, "solve's speed over NumPy", theirs / ours, "≥ 20")
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"scheduler{suffix}") for suffix in (".tflite", ".onnx")]
        litert, onnx = (rrmzoo.Exported(rrmzoo.export(network, file)) for file in files)
        methods = {"solve": "solve", "max_rate_scheduler": "max_rate_scheduler"}
        for name, method in (methods | {"LiteRT": litert, "ONNX": onnx}).items():
            fair, stream = ProportionalFair(method), itertools.cycle(slots.pieces(1))
            median, worst = latencies_us(lambda: fair.allocate(slots[next(stream)]), 500)  # noqa: B023
            yield Row(case, f"fair {name}, median ms", median / 1e3)
            yield Row(case, f"fair {name}, 99th percentile ms", worst / 1e3, "≤ 1")
    large = rrmzoo.generate("sectors", samples=1, sites=19, users_per_sector=20, subcarriers=50)
    case = "one slot, B = 57, U = 1,140, N = 50"
    ours, theirs = (seconds(partial(f, large), repeats=1) for f in (solvers.solve, in_numpy))
    yield Row(case, "solve, ms", 1e3 * ours)
    yield Row(case, "solve's speed over NumPy", theirs / ours)


def rows() -> Iterator[Row]:
    """Yield every figure."""
    network = rrmzoo.load("scheduler_net")
    yield from rate_rows(network)
    yield from tiny_rows()
    yield from time_rows(network)
