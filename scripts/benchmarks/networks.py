"""Every preset, beside `solve` and beside Keras's own way to run it."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import rrmzoo
import solvers
from benchmarks.shared.allocating import allocation_rows
from benchmarks.shared.costs import usual_samples
from benchmarks.shared.timing import Row, latencies_us, seconds
from rrmzoo.presets.registry import PRESETS

USUAL = 500


def _against_predict() -> Iterator[Row]:
    import keras

    one_layer, x = keras.Sequential([keras.layers.Dense(10)]), np.ones((1, 100), np.float32)
    predict, _ = latencies_us(lambda: one_layer.predict(x, verbose=0), 30)
    model, problem = rrmzoo.load("interference_net"), rrmzoo.generate("ad-hoc", samples=1)[0]
    allocate, _ = latencies_us(lambda: model.allocate(problem))
    case = "interference_net, one 10-link sample"
    yield Row(case, "allocate, median µs", allocate)
    yield Row(case, "speed over a one-layer predict", predict / allocate, "≥ 15")


def _large_networks() -> Iterator[Row]:
    model = rrmzoo.load("interference_net")
    for links, samples in ((200, 100), (1000, 10)):
        problem = rrmzoo.generate("ad-hoc", samples=samples, seed=7, links=links)
        row, solved = rrmzoo.compare(problem, [model, "solve"], yardstick="wmmse")
        case = f"interference_net, ad hoc, K = {links}"
        yield Row(case, "% of WMMSE-100", 100 * row["relative"], "≥ 103")
        yield Row(case, "solve, % of WMMSE-100", 100 * solved["relative"])
        yield Row(case, "ms a sample", 1e3 * row["seconds_per_sample"])


def _predict(model: Any, problem: solvers.Problem) -> np.ndarray:
    """Return watts the usual Keras way, in batches of a size that suits it."""
    return problem.to_watts(
        model.predict(model.inputs_for(problem), batch_size=len(problem) // 10, verbose=0)
    )


def rows() -> Iterator[Row]:
    """Yield each preset's latency, and its cost at three sizes."""
    yield from _against_predict()
    yield from _large_networks()
    warnings.simplefilter("ignore")  # a single faded sample may fall outside a preset's range
    for name, preset in PRESETS.items():
        usual = usual_samples(preset.trials[0].draw(1, 7), USUAL)
        model, problem = rrmzoo.load(name), preset.trials[0].draw(10 * usual, 7)
        median, slowest = latencies_us(partial(model.allocate, problem[0]), 100)
        yield Row(name, "one sample, median µs", median)
        yield Row(name, "one sample, 99th percentile µs", slowest)
        yield from allocation_rows(name, name, model.allocate, problem)
        ours = seconds(partial(model.allocate, problem), 2, warm_up=False)
        yield Row(name, "speed over solve", seconds(partial(solvers.solve, problem), 2) / ours)
        yield Row(
            name, "speed over Keras's predict", seconds(partial(_predict, model, problem), 2) / ours
        )
