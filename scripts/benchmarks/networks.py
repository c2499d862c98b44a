"""Every preset through Python: one sample, the usual batch and ten times that."""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np

import rrmzoo
import solvers
from benchmarks.timing import Row, latencies_us, seconds
from rrmzoo.presets.registry import PRESETS

USUAL = 500


def _against_predict() -> Iterator[Row]:
    import keras

    one_layer, x = keras.Sequential([keras.layers.Dense(10)]), np.ones((1, 100), np.float32)
    predict, _ = latencies_us(lambda: one_layer.predict(x, verbose=0), 30)
    model, problem = rrmzoo.load("interference_net"), rrmzoo.generate("ad-hoc", samples=1)[0]
    allocate, _ = latencies_us(lambda: model.allocate(problem))
    case = "interference_net, one 10-link sample"
    yield Row(case, "allocate, median µs", allocate, "aim 500")
    yield Row(case, "speed over a one-layer predict", predict / allocate, "≥ 25")


def _large_networks() -> Iterator[Row]:
    model = rrmzoo.load("interference_net")
    for links, samples in ((200, 100), (1000, 10)):
        problem = rrmzoo.generate("ad-hoc", samples=samples, seed=7, links=links)
        row, solved = rrmzoo.compare(problem, [model, "solve"], yardstick="wmmse")
        case = f"interference_net, ad hoc, K = {links}"
        yield Row(case, "% of WMMSE-100", 100 * row["relative"], "≥ 103")
        yield Row(case, "solve, % of WMMSE-100", 100 * solved["relative"])
        yield Row(case, "ms a sample", 1e3 * row["seconds_per_sample"])


def rows() -> Iterator[Row]:
    """Yield each preset's latency and throughput, beside `solve`'s."""
    yield from _against_predict()
    yield from _large_networks()
    warnings.simplefilter("ignore")  # a single faded sample may fall outside a preset's range
    for name, preset in PRESETS.items():
        model, problem = rrmzoo.load(name), preset.trials[0].draw(10 * USUAL, 7)
        median, slowest = latencies_us(partial(model.allocate, problem[0]))
        yield Row(name, "one sample, median µs", median)
        yield Row(name, "one sample, 99th percentile µs", slowest)
        for batch in (problem[:USUAL], problem):
            taken = seconds(partial(model.allocate, batch), 2, warm_up=False)
            yield Row(name, f"µs a sample in {len(batch):,}", 1e6 * taken / len(batch))
        solved = seconds(partial(solvers.solve, problem[:USUAL]), 1) / USUAL
        yield Row(name, "speed over solve", solved / (taken / len(problem)))
