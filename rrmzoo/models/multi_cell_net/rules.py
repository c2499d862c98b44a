"""Allocations that need no learning: `MultiCellNet` starts from them, and falls back on them."""

from keras import ops

from rrmzoo.models.multi_cell_net.cell_filling import CellFilling, to_users
from rrmzoo.models.multi_cell_net.cell_graph import CellGraph, swap
from rrmzoo.models.parts.blocks import channel_inversion, keep_best, log_score
from rrmzoo.models.parts.independent_set import independent_set
from solvers.arrays import Tensor, first_maximum
from solvers.problems.multi_cell import MultiCellForm


def reuse_or_inversion(graph: CellGraph) -> Tensor:
    """Return the levels (S, B, N) of a reuse pattern, or of channel inversion if that is better.

    The pattern gives each subcarrier to stations that conflict little on it. A station spreads its
    budget over those that it gets, and on the others is below the noise of those that it disturbs.
    """
    loudness = ops.sum(graph.form.cross, axis=1) * graph.equal
    on = swap(independent_set(swap(graph.alone), graph.conflict))
    spread = -ops.log(ops.maximum(ops.mean(on, axis=-1, keepdims=True), graph.equal))
    quiet = -1.0 - ops.log1p(loudness)
    reuse = graph.within_budget(quiet + on * (spread - quiet))
    levels = [reuse, ops.log(channel_inversion(loudness))]
    rates = [graph.form.sum_rate(graph.user_power(level)) for level in levels]
    return keep_best(ops.stack(levels, axis=1), log_score(ops.stack(rates, axis=1)))


def best_station_alone(form: MultiCellForm) -> Tensor:
    """Return the users' fractions (S, U, N) if only the best station sends, and water-fills."""
    fraction = CellFilling(form, 1.0, pooled=True).split(1.0)
    rate = form.station_power(ops.log1p(form.direct * fraction))
    best = first_maximum(ops, ops.sum(rate, axis=-1, keepdims=True), axis=1)
    return fraction * to_users(form, best)
