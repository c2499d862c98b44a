"""The size-free presets in every export format: the cost of writing the file, and of running it."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import rrmzoo
from benchmarks.shared.costs import command_rows, python_rows, sizes, usual_samples
from benchmarks.shared.timing import Row, latencies_us
from rrmzoo.exporting import FORMATS, Exported
from rrmzoo.presets.registry import PRESETS
from solvers import Problem

USUAL = 200


def _running_rows(case: str, file: Exported, problem: Problem) -> Iterator[Row]:
    median, slowest = latencies_us(partial(file.allocate, problem[0]), 200)
    yield Row(case, "one sample, median µs", median)
    yield Row(case, "one sample, 99th percentile µs", slowest)
    for samples in sizes(len(problem) // 10)[1:]:
        yield from python_rows(
            f"{case}, S = {samples:,}", partial(file.allocate, problem[:samples]), 1
        )


def rows() -> Iterator[Row]:
    """Export, which checks the file against `allocate`, and allocate through `Exported`."""
    for name, preset in PRESETS.items():
        if any(preset.sizes):
            continue
        usual = usual_samples(preset.trials[0].draw(1, 7), USUAL)
        model, problem = rrmzoo.load(name), preset.trials[0].draw(10 * usual, 7)
        for format in FORMATS:
            case = f"{name}, {format}"
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, f"model{FORMATS[format]}")
                with redirect_stdout(io.StringIO()):
                    written = python_rows(
                        f"{case}, writing", partial(rrmzoo.export, model, path), 1
                    )
                yield from written
                yield from _running_rows(case, Exported(path), problem)
                problem[:usual].save(saved := Path(folder, "problem.npz"))
                words = ("allocate", path, saved, "-o", Path(folder, "power.npy"))
                yield from command_rows(f"{case}, S = {usual}", *words)
