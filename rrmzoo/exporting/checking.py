"""Comparing an exported file with `allocate`."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from rrmzoo.exporting.graph import Graph
from rrmzoo.presets.registry import PRESETS
from rrmzoo.units import from_db
from solvers.errors import SolverError
from solvers.problems import Problem

_SAMPLES = 32
_MOST_GAINS = 2**16
_TOLERANCE = 2e-3
"""In fractions of the budget."""
_AGREEING = 0.8
"""Rounding may tip a choice between near-equal allocations, so a few samples may differ."""


class ExportError(SolverError):
    """An exported file does not give the model's answers."""


def inputs_of(problem: Problem) -> dict[str, NDArray]:
    """Return what `serving_default` takes, from a problem with one noise and one budget."""
    fields = problem.fields()
    inputs = {name: np.array(fields[name].flat[0], np.float32) for name in ("noise", "max_power")}
    if "serving" in fields:
        inputs["serving"] = fields["serving"].astype(np.int32)
    return {"gain": fields["gain"].astype(np.float32)} | inputs


def _sources(graph: Graph, like: Problem | None) -> Iterator[Problem]:
    """Yield realistic channels, then random ones of another size where the model has free axes."""
    model = graph.model
    preset = PRESETS.get(model.card.get("preset", ""))
    if like is None and preset is not None and preset.sizes == model.sizes:
        like = preset.trials[0].draw(_SAMPLES, 0)
    if like is not None:
        yield like[: min(_SAMPLES, max(1, _MOST_GAINS // like[:1].gain.size))]
    if like is None or not any(isinstance(limit, list) for limit in graph.fixed.values()):
        example = model.example(5)
        gain_db = np.random.default_rng(0).normal(15, 10, (_SAMPLES, *example.shape[1:]))
        yield type(example)(**example[0].keywords() | {"gain": from_db(gain_db)})


def check_export(
    graph: Graph, run: Callable[[dict[str, NDArray]], NDArray], like: Problem | None
) -> float:
    """Return the median gap to `allocate` in fractions of the budget, or raise if it is large."""
    gaps = []
    for source in _sources(graph, like):
        inputs = inputs_of(source)
        inputs["max_power"] = np.array(np.max(source.max_power) or 1.0, np.float32)
        problem = type(source)(**inputs, **graph.fixed)
        exported, expected = run(inputs), graph.model.runner.powers(problem)
        if exported.shape != expected.shape:
            raise ExportError(f"the export gives shape {exported.shape}, not {expected.shape}.")
        gap = np.abs(problem.to_fractions(exported - expected)).reshape(len(problem), -1).max(-1)
        if not np.isfinite(gap).all() or np.mean(gap <= _TOLERANCE) < _AGREEING:
            raise ExportError(
                f"the export differs from allocate by {np.median(gap):.2g} of the budget on "
                f"{problem!r}, so nothing was written."
            )
        gaps.append(gap)
    return float(np.median(np.concatenate(gaps)))
