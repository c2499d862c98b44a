"""Long-run rates under proportional fairness: of links, and of cells beside the usual scheduler."""

from collections.abc import Iterator

import numpy as np

import rrmzoo
from benchmarks.shared.scheduling_slots import cellular, sectors
from benchmarks.shared.timing import Row
from rrmzoo.channels import delayed
from rrmzoo.evaluation.long_run import FairnessTable
from rrmzoo.fairness import compare_fairness

_USUAL = "fair max_rate_scheduler"
_TARGETS = {"geometric_mean": "≥ 1.15", "rate_p5": "≥ 1.35"}


def _means(tables: list[FairnessTable], total: str) -> Iterator[tuple[str, str, float]]:
    """Yield each method and measure, with its mean over the drops."""
    for name in tables[0]:
        for measure in (total, "geometric_mean", "rate_p5"):
            yield name, measure, float(np.mean([getattr(table[name], measure) for table in tables]))


def link_rows() -> Iterator[Row]:
    """Average the long-run rates over 5 ad hoc layouts of 10 links, each for 1,000 slots."""
    methods = ("solve", "wmmse", rrmzoo.load("interference_net"))
    layouts = (rrmzoo.generate("ad-hoc", seed=seed, doppler_hz=40) for seed in range(5))
    tables = [compare_fairness(layout, methods) for layout in layouts]
    for name, measure, mean in _means(tables, "sum_rate"):
        yield Row(f"fairness, {name}", f"{measure}, bit/s/Hz", mean)


def cell_rows() -> Iterator[Row]:
    """Average over 5 drops of 500 slots in `cellular`, and 3 of 300 in `sectors`."""
    methods = ("max_rate_scheduler", "solve")
    for scenario, drops, slots, delay in (
        (cellular, 5, 500, 0),
        (sectors, 3, 300, 0),
        (sectors, 3, 300, 4),
    ):
        pairs = (delayed(scenario(seed, slots + delay), delay) for seed in range(drops))
        tables = [compare_fairness(seen, methods, actual=actual) for seen, actual in pairs]
        means = {(name, measure): mean for name, measure, mean in _means(tables, "cell_rate")}
        for (name, measure), mean in means.items():
            case = f"{scenario.__name__}, delay {delay}, {name}"
            yield Row(case, f"{measure}, bit/s/Hz", mean)
            if name == "fair solve":
                target = _TARGETS.get(measure, "") * (scenario is cellular)
                yield Row(case, f"{measure} over the usual", mean / means[_USUAL, measure], target)


def rows() -> Iterator[Row]:
    """Yield every figure."""
    yield from link_rows()
    yield from cell_rows()
