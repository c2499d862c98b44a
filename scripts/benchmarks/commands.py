"""The commands that no other suite times, and the largest jobs, in fresh processes."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import rrmzoo
from benchmarks.shared.costs import command_rows, sizes
from benchmarks.shared.timing import Row

USUAL = 2000
LARGEST = ((10, 100_000), (1000, 1))
"""Links and samples."""


def rows() -> Iterator[Row]:
    """Use ad hoc channels throughout."""
    yield from command_rows("--help", "--help")
    yield from command_rows("list", "list")
    with tempfile.TemporaryDirectory() as folder:
        data, power, model = (Path(folder, name) for name in ("a.npz", "a.npy", "a.keras"))
        for samples in sizes(USUAL):
            rrmzoo.generate("ad-hoc", samples=samples).save(data)
            size = f"K = 10, S = {samples:,}"
            yield from command_rows(f"compare, {size}", "compare", data)
            yield from command_rows(
                f"label, {size}", "label", data, "-o", Path(folder, str(samples))
            )
            yield from command_rows(f"fairness, {size}", "fairness", data)
            grid = ("--over", "links=5,10", "--methods", "wmmse", "solve", "--samples", samples)
            yield from command_rows(f"sweep, 2 points, {size}", "sweep", "ad-hoc", *grid)
            if samples > 1:
                tuning = ("interference_net", data, "-o", model, "--steps", 100)
                yield from command_rows(f"finetune, 100 steps, {size}", "finetune", *tuning)
        for links, samples in LARGEST:
            rrmzoo.generate("ad-hoc", samples=samples, links=links).save(data)
            for method in ("solve", "interference_net"):
                case = f"{method}, K = {links:,}, S = {samples:,}"
                words = (method, data, "-o", power)
                yield from command_rows(case, "allocate", *words, memory_target="< 2,000")
