"""Every preset in every export format: size and the latency of one sample."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import rrmzoo
from benchmarks.timing import Row, latencies_us, seconds
from rrmzoo.exporting.formats import FORMATS, backend
from rrmzoo.presets.registry import PRESETS

BATCH = 1000


def rows() -> Iterator[Row]:
    """Export, which checks the file against `allocate`, and time the reloaded file."""
    from rrmzoo.exporting.checking import inputs_of

    for name, preset in PRESETS.items():
        model, problem = rrmzoo.load(name), preset.trials[0].draw(BATCH, 7)
        for format, suffix in FORMATS.items():
            with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
                run = backend(format).reload(
                    rrmzoo.export(model, Path(folder, f"model{suffix}"), format)
                )
                median, slowest = latencies_us(partial(run, inputs_of(problem[:1])), 500)
                batched = seconds(partial(run, inputs_of(problem)), 1)
            aim = "aim 150" if name == "interference_net" and suffix else ""
            yield Row(f"{name}, {format}", "one sample, median µs", median, aim)
            yield Row(f"{name}, {format}", "one sample, 99th percentile µs", slowest)
            yield Row(f"{name}, {format}", f"µs a sample in {BATCH:,}", 1e6 * batched / BATCH)
