"""Every preset in every export format: the cost of writing the file, and of running it."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import rrmzoo
from benchmarks.shared.costs import command_rows, python_rows, sizes
from benchmarks.shared.timing import Row, latencies_us
from rrmzoo.exporting.formats import FORMATS, backend
from rrmzoo.presets.registry import PRESETS
from solvers import Problem

USUAL = 500


def _running_rows(case: str, format: str, path: Path, problem: Problem, aim: str) -> Iterator[Row]:
    from rrmzoo.exporting.checking import inputs_of

    run = backend(format).reload(path)
    median, slowest = latencies_us(partial(run, inputs_of(problem[:1])), 500)
    yield Row(case, "one sample, median µs", median, aim)
    yield Row(case, "one sample, 99th percentile µs", slowest)
    for samples in sizes(USUAL):
        batch = inputs_of(problem[:samples])
        yield from python_rows(f"{case}, S = {samples:,}", partial(run, batch), 2)


def rows() -> Iterator[Row]:
    """Export, which checks the file against `allocate`, and run the reloaded file."""
    for name, preset in PRESETS.items():
        model, problem = rrmzoo.load(name), preset.trials[0].draw(10 * USUAL, 7)
        for format, suffix in FORMATS.items():
            case = f"{name}, {format}"
            aim = "aim 150" if name == "interference_net" and suffix else ""
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, f"model{suffix}")
                with redirect_stdout(io.StringIO()):
                    write = partial(rrmzoo.export, model, path, format)
                    written = python_rows(f"{case}, writing", write, 1)
                yield from written
                yield from command_rows(f"{case}, writing", "export", name, "-o", path)
                yield from _running_rows(case, format, path, problem, aim)
