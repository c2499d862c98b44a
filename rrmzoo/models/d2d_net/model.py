"""The size-free network for D2D pairs."""

from typing import Any

import keras
from keras import ops

from rrmzoo.models.allocation_model import AllocationModel
from rrmzoo.models.d2d_net.pair_graph import PairGraph
from rrmzoo.models.d2d_net.pair_prices import swap
from rrmzoo.models.parts.blocks import best_of_loss, keep_best
from rrmzoo.models.parts.minimum_rates import (
    NO_POWER,
    TRAINING_ROUNDS,
    meet_minimum_rates,
    missed,
    penalised_score,
    shortfall,
)
from rrmzoo.models.parts.rounds import Nodes, Round
from solvers.arrays import Tensor
from solvers.problems import D2D
from solvers.problems.d2d import D2DForm
from solvers.support.options import check_counts

_INFEASIBLE = 50.0
"""More than the scores of two candidates can differ by."""


@keras.saving.register_keras_serializable("rrmzoo")
class D2DNet(AllocationModel):
    """One network for any number of pairs and channels, any limits and all three objectives.

    Candidates start from different assignments of channels. Each round prices the constraints and
    moves every power on a log scale. The graph then scales each candidate to the minimum rates,
    and keeps the best one that meets them. It is equivariant in pairs and in channels.

    Args:
        rounds: Rounds of refinement, each with its own weights.
        width: The length of the state of one pair on one channel; a multiple of 4.
        candidates: Allocations refined side by side.
    """

    PROBLEM = D2D
    OBJECTIVES = ("rate", "efficiency", "power")

    def __init__(
        self, rounds: int = 6, width: int = 24, candidates: int = 6, **kwargs: Any
    ) -> None:
        check_counts(rounds=rounds, width=width, candidates=candidates)
        super().__init__(sizes=(None, None, None), **kwargs)
        self.copies = candidates
        self.rounds = [Round(width, PairGraph.PRIOR) for _ in range(rounds)]
        self.urgency = keras.layers.Dense(1, kernel_initializer="zeros")
        self.temperaments = self.add_weight(
            name="temperaments",
            shape=(candidates, width),
            initializer=keras.initializers.RandomNormal(stddev=0.3),
        )
        self.build()

    def _repeated(self, x: Tensor) -> D2DForm:
        """Return the form with the whole batch once for each candidate."""
        return self.form(ops.concatenate([x] * self.copies, axis=0))

    def _by_sample(self, repeated: Tensor) -> Tensor:
        """Turn (C·S, ...) into (S, C, ...)."""
        return ops.stack(ops.split(repeated, self.copies, axis=0), axis=1)

    def _refine(self, x: Tensor, form: D2DForm) -> Tensor:
        """Return the candidates (C·S, K, M) after the last round; `form` is `x`, repeated."""
        favours = PairGraph(self.form(x)).favours(self.copies)
        favour = ops.concatenate(ops.unstack(favours, self.copies, axis=1), axis=0)
        graph = PairGraph(form)
        fraction = form.project(swap(graph.start(favour)))
        nodes = Nodes(favour)
        each = ops.ones_like(x[:, :1, :1, :1])
        state = ops.concatenate([each * row for row in ops.unstack(self.temperaments)], axis=0)
        state = nodes.rows(state * ops.ones_like(ops.expand_dims(favour, -1)))
        for layer in self.rounds:
            urgency = ops.reshape(self.urgency(state), nodes.shape)
            reading = graph.read(ops.stop_gradient(swap(fraction)), urgency)
            state, step = layer.advance(nodes, state, reading._replace(plain=[favour]))
            logarithm = ops.clip(ops.log(fraction + NO_POWER) + swap(step), -40.0, 8.0)
            fraction = form.project(ops.exp(logarithm) * swap(graph.alive))
        return fraction

    def propose(self, x: Tensor, training: bool = False) -> Tensor:
        form = self._repeated(x)
        candidates = meet_minimum_rates(form, self._refine(x, form))
        scores = penalised_score(form, candidates)
        scores = scores - _INFEASIBLE * missed(form, form.rates(candidates))
        return keep_best(self._by_sample(candidates), self._by_sample(scores))

    def objective_loss(self, x: Tensor, actual: Any, progress: Tensor) -> Tensor:
        """Train the best candidates most, and the rest a little.

        A draw counts less the farther all of them are from its minimum rates, as it may have no
        solution.
        """
        form, judge = self._repeated(x), self._repeated(actual.pack())
        candidates = judge.project(meet_minimum_rates(form, self._refine(x, form), TRAINING_ROUNDS))
        scores = self._by_sample(penalised_score(judge, candidates))
        loss = best_of_loss(scores, 0.03 * 0.1**progress)
        loss = loss - 0.1 * (1.0 - progress) * ops.mean(scores, axis=-1)
        lacking = self._by_sample(ops.sum(shortfall(judge, judge.rates(candidates)), axis=-1))
        return loss / ops.stop_gradient(1.0 + 15.0 * ops.min(lacking, axis=-1))
