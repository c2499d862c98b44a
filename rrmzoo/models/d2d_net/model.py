"""The size-free network for D2D pairs."""

from typing import Any, ClassVar

import keras
from keras import ops

from rrmzoo.models.allocation_model import AllocationModel
from rrmzoo.models.d2d_net.pair_graph import PairGraph
from rrmzoo.models.d2d_net.pair_prices import swap
from rrmzoo.models.parts.blocks import best_of_loss, by_sample, keep_best, repeated
from rrmzoo.models.parts.minimum_rates import (
    ROUNDS,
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
    moves every power on a log scale. Outside training, each is also tried after a few fixed steps
    towards the KKT conditions, and equal power and the best pair alone join them. The graph then
    scales each candidate to the minimum rates, and keeps the best one that meets them.
    Relabelling the pairs or channels relabels the powers, except that their order breaks ties.

    Args:
        rounds: Rounds of refinement, each with its own weights.
        width: The length of the state of one pair on one channel; a multiple of 4.
        candidates: Allocations refined side by side, beside the one that breaks ties.
    """

    PROBLEM = D2D
    OBJECTIVES = ("rate", "efficiency", "power")
    ABLATIONS: ClassVar = {"without repair": {"repair_rounds": 0}}
    repair_rounds = ROUNDS
    """Rounds of `meet_minimum_rates` that follow the learned ones."""

    def __init__(
        self, rounds: int = 6, width: int = 24, candidates: int = 6, **kwargs: Any
    ) -> None:
        check_counts(rounds=rounds, width=width, candidates=candidates)
        super().__init__(sizes=(None, None, None), **kwargs)
        self.copies = candidates + 1
        self.rounds = [Round(width, PairGraph.PRIOR) for _ in range(rounds)]
        self.urgency = keras.layers.Dense(1, kernel_initializer="zeros")
        self.initial_states = self.add_weight(
            name="initial_states",
            shape=(candidates, width),
            initializer=keras.initializers.RandomNormal(stddev=0.3),
        )
        self.build()

    def _repeated(self, x: Tensor) -> D2DForm:
        """Return the form with the whole batch once for each candidate."""
        return self.form(repeated(x, self.copies))

    def _refine(self, once: PairGraph, graph: PairGraph) -> Tensor:
        """Return the candidates (C·S, M, K) after the last round; `graph` is `once`, repeated."""
        favours = once.favours(self.copies - 1)
        favour = ops.concatenate(ops.unstack(favours, self.copies, axis=1), axis=0)
        power, nodes = graph.start(favour), Nodes(favour)
        states = ops.expand_dims(ops.pad(self.initial_states, ((0, 1), (0, 0))), 1)
        state = nodes.rows(states * ops.ones_like(ops.reshape(favour, (self.copies, -1, 1))))
        for layer in self.rounds:
            urgency = ops.reshape(self.urgency(state), nodes.shape)
            reading = graph.read(ops.stop_gradient(power), urgency)
            state, step = layer.advance(nodes, state, reading._replace(plain={"start": favour}))
            power = graph.moved(power, step)
        return power

    def propose(self, x: Tensor, training: bool = False) -> Tensor:
        once, graph = PairGraph(self.form(x)), PairGraph(self._repeated(x))
        powers, count = [self._refine(once, graph)], self.copies
        if not training:
            powers += [
                graph.balanced(powers[0]),
                ops.maximum(once.cap, 1.0),
                once.best_pair_alone(),
            ]
            count = 2 * self.copies + 2
        form = self.form(repeated(x, count))
        candidates = swap(ops.concatenate(powers, axis=0))
        candidates = meet_minimum_rates(form, candidates, self.repair_rounds)
        scores = penalised_score(form, candidates)
        scores = scores - _INFEASIBLE * missed(form, form.rates(candidates))
        return keep_best(by_sample(candidates, count), by_sample(scores, count))

    def objective_loss(self, x: Tensor, actual: Any, progress: Tensor) -> Tensor:
        """Train the best candidates most, and the rest a little.

        A draw counts less the farther all of them are from its minimum rates, as it may have no
        solution.
        """
        form, judge = self._repeated(x), self._repeated(actual.pack())
        refined = swap(self._refine(PairGraph(self.form(x)), PairGraph(form)))
        candidates = judge.project(meet_minimum_rates(form, refined, TRAINING_ROUNDS))
        scores = by_sample(penalised_score(judge, candidates), self.copies)
        loss = best_of_loss(scores, 0.03 * 0.1**progress)
        loss = loss - 0.1 * (1.0 - progress) * ops.mean(scores, axis=-1)
        lacking = ops.sum(shortfall(judge, judge.rates(candidates)), axis=-1)
        lacking = by_sample(lacking, self.copies)
        return loss / ops.stop_gradient(1.0 + 15.0 * ops.min(lacking, axis=-1))
