"""The size-free network for cells that share subcarriers."""

from collections.abc import Iterator
from typing import Any

import keras
from keras import ops

from rrmzoo.models.allocation_model import AllocationModel
from rrmzoo.models.multi_cell_net.cell_graph import CellGraph
from rrmzoo.models.parts.blocks import log_score
from rrmzoo.models.parts.rounds import Nodes, Round
from solvers.arrays import Tensor
from solvers.problems import MultiCell
from solvers.support.options import check_counts


@keras.saving.register_keras_serializable("rrmzoo")
class MultiCellNet(AllocationModel):
    """One network for any number of users, stations and subcarriers, equivariant in each.

    From equal power, each round moves every station's power on every subcarrier on a log scale.
    A station's power goes to its users by water-filling, which is exact for a given total.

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
        self.copies = 4
        self.rounds = [Round(width, CellGraph.PRIOR) for _ in range(rounds)]
        self.first_state = self.add_weight(name="first_state", shape=(width,), initializer="zeros")
        self.build()

    def _refine(self, graph: CellGraph, training: bool) -> Iterator[Tensor]:
        """Yield the levels (S, B, N) after each round."""
        level = ops.zeros_like(graph.alone)
        nodes = Nodes(level)
        state = self.first_state * ops.reshape(ops.ones_like(level), (-1, 1))
        for layer in self.rounds:
            reading = graph.read(ops.stop_gradient(level) if training else level)
            state, step = layer.advance(nodes, state, reading)
            level = graph.within_budget(level + step)
            yield level

    def propose(self, x: Tensor, training: bool = False) -> Tensor:
        graph = CellGraph(self.form(x))
        *_, level = self._refine(graph, training)
        return graph.user_power(level)

    def objective_loss(self, x: Tensor, actual: Any, progress: Tensor) -> Tensor:
        """Train the last round most, and every second round before it a little."""
        graph = CellGraph(self.form(x))
        levels = list(self._refine(graph, training=True))[::-2]
        last, *earlier = (log_score(actual.value(graph.user_power(level))) for level in levels)
        return -last - 0.1 * (1.0 - progress) * sum(earlier)
