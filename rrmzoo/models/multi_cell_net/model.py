"""The size-free network for cells that share subcarriers."""

from collections.abc import Iterator
from typing import Any

import keras
from keras import ops

from rrmzoo.models.allocation_model import AllocationModel
from rrmzoo.models.multi_cell_net import rules
from rrmzoo.models.multi_cell_net.cell_graph import CellGraph
from rrmzoo.models.parts.blocks import best_of_loss, by_sample, keep_best, log_score, repeated
from rrmzoo.models.parts.rounds import Nodes, Round
from solvers.arrays import Tensor
from solvers.problems import MultiCell
from solvers.support.options import check_counts

_STARTS = 2


@keras.saving.register_keras_serializable("rrmzoo")
class MultiCellNet(AllocationModel):
    """One network for any number of users, stations and subcarriers.

    One candidate starts from equal power, and one from a reuse pattern or channel inversion. Each
    round moves every station's power on every subcarrier on a log scale, and that power goes to
    the station's users by water-filling. Outside training, each is also tried after a few fixed
    steps towards the KKT conditions, and the starts and the best station alone join them. The
    graph keeps the one with the highest rate. Relabelling the users, stations or subcarriers
    relabels the powers, except that their order breaks ties.

    Args:
        rounds: Rounds of refinement, each with its own weights.
        width: The length of the state of one subcarrier of one station; a multiple of 4.
    """

    PROBLEM = MultiCell
    OBJECTIVES = ("rate",)
    KEYWORDS = ()

    def __init__(self, rounds: int = 6, width: int = 32, **kwargs: Any) -> None:
        check_counts(rounds=rounds, width=width)
        super().__init__(sizes=(None, None, None), **kwargs)
        self.copies = 4 * _STARTS
        self.rounds = [Round(width, CellGraph.PRIOR) for _ in range(rounds)]
        self.initial_state = self.add_weight(
            name="initial_state", shape=(width,), initializer="zeros"
        )
        self.build()

    def _refine(self, graph: CellGraph, start: Tensor) -> Iterator[Tensor]:
        """Yield the levels (2·S, B, N) after each round, from equal power and from `start`."""
        level = ops.concatenate([ops.zeros_like(start), start], axis=0)
        nodes = Nodes(level)
        state = self.initial_state * ops.reshape(ops.ones_like(level), (-1, 1))
        for layer in self.rounds:
            state, step = layer.advance(nodes, state, graph.read(ops.stop_gradient(level)))
            level = graph.within_budget(level + step)
            yield level

    def _graphs(self, x: Tensor) -> tuple[CellGraph, CellGraph]:
        """Return the graph of the batch, and that of the batch once for each start."""
        return CellGraph(self.form(x)), CellGraph(self.form(repeated(x, _STARTS)))

    def propose(self, x: Tensor, training: bool = False) -> Tensor:
        once, twice = self._graphs(x)
        start = rules.reuse_or_inversion(once)
        *_, level = self._refine(twice, start)
        candidates = ops.split(twice.user_power(level), _STARTS, axis=0)
        if not training:
            candidates += ops.split(twice.user_power(twice.balanced(level)), _STARTS, axis=0)
            candidates += [once.user_power(each) for each in (start, ops.zeros_like(start))]
            candidates += [rules.best_station_alone(once.form)]
        scores = ops.stack([once.form.sum_rate(each) for each in candidates], axis=1)
        return keep_best(ops.stack(candidates, axis=1), log_score(scores))

    def objective_loss(self, x: Tensor, actual: Any, progress: Tensor) -> Tensor:
        """Train the last round's better candidate most, and every second round a little."""
        once, twice = self._graphs(x)
        judge = self.form(repeated(actual.pack(), _STARTS))
        levels = list(self._refine(twice, rules.reuse_or_inversion(once)))[::-2]
        scores = [
            by_sample(log_score(judge.value(twice.user_power(level))), _STARTS) for level in levels
        ]
        loss = best_of_loss(scores[0], 0.05 * 0.1**progress)
        return loss - 0.1 * (1.0 - progress) * ops.mean(sum(scores), axis=-1)
