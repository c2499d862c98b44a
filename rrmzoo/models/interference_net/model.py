"""The size-free network for interfering links."""

from collections.abc import Iterator
from typing import Any

import keras
from keras import ops

from rrmzoo.models.allocation_model import FLOOR, AllocationModel
from rrmzoo.models.interference_net.belief import Belief
from rrmzoo.models.interference_net.link_graph import LinkGraph
from rrmzoo.models.parts.blocks import best_of_loss, keep_best, log_score, logistic
from rrmzoo.models.parts.rounds import Nodes, Round
from solvers.arrays import Tensor
from solvers.problems import Interference
from solvers.problems.interference import InterferenceForm
from solvers.support.options import check_counts


def _graph(form: InterferenceForm) -> LinkGraph:
    return LinkGraph(InterferenceForm(ops, ops.stop_gradient(form.snr), form.weights))


@keras.saving.register_keras_serializable("rrmzoo")
class InterferenceNet(AllocationModel):
    """One network for any number of links, aware of weights.

    Candidates start from the strongest link, from the best pairs of links, and from a set of links
    that conflict little. Each round moves every link's power on a logit scale. Outside training, a
    few simple rules such as full power join the candidates, and each is also tried after a few
    fixed steps towards the KKT conditions. The graph keeps the one with the highest rate.
    Relabelling the links relabels the powers, except that their order breaks ties.

    Args:
        rounds: Rounds of refinement, each with its own weights.
        width: The length of a link's state; a multiple of 4.
        candidates: Allocations refined side by side, beside the one that breaks ties.
    """

    PROBLEM = Interference
    OBJECTIVES = ("rate",)
    KEYWORDS = ()
    FINETUNE_RATE = 1e-3

    def __init__(
        self, rounds: int = 4, width: int = 24, candidates: int = 6, **kwargs: Any
    ) -> None:
        check_counts(rounds=rounds, width=width, candidates=candidates)
        super().__init__(sizes=(None, None), **kwargs)
        self.copies = candidates + 1
        self.belief = Belief()
        self.rounds = [Round(width, LinkGraph.PRIOR) for _ in range(rounds)]
        self.initial_states = self.add_weight(
            name="initial_states",
            shape=(candidates, 1, width),
            initializer=keras.initializers.RandomNormal(stddev=0.3),
        )
        self.build()

    def _refine(self, graph: LinkGraph) -> Iterator[Tensor]:
        """Yield the candidates (S, C, K) after each round. The last starts from a state of zeros.

        The physics is an input, not a path for gradients: that makes training far cheaper.
        """
        logit = graph.starts(self.copies - 1)
        nodes = Nodes(logit)
        states = ops.pad(self.initial_states, ((0, 1), (0, 0), (0, 0)))
        state = nodes.rows(states * ops.ones_like(ops.expand_dims(logit, -1)))
        for layer in self.rounds:
            state, step = layer.advance(nodes, state, graph.read(ops.stop_gradient(logit)))
            logit = ops.clip(logit + step, -30.0, 16.0)
            yield logistic(logit)

    def propose(self, x: Tensor, training: bool = False) -> Tensor:
        form, doubt = self.belief.believed(self.form(x))
        graph = _graph(form)
        *_, candidates = self._refine(graph)
        scores = log_score(form.candidate_sum_rates(candidates))
        if training:
            return keep_best(candidates, scores)
        rules = graph.rules()
        balanced = graph.balanced(ops.concatenate([candidates, rules], axis=1))
        unlearned = ops.concatenate([rules, balanced], axis=1)
        # These take the gains at their word, while the rounds may have learned to hedge.
        handicapped = log_score(form.candidate_sum_rates(unlearned)) - doubt
        return keep_best(
            ops.concatenate([candidates, unlearned], axis=1),
            ops.concatenate([scores, handicapped], axis=1),
        )

    def objective_loss(self, x: Tensor, actual: Any, progress: Tensor) -> Tensor:
        """Train the last round's best candidates most, and the earlier rounds a little."""
        believed, _ = self.belief.believed(self.form(x))
        *earlier, last = self._refine(_graph(believed))
        expected = ops.stop_gradient(believed.candidate_sum_rates(last)) + FLOOR
        best = ops.max(expected, axis=-1, keepdims=True)

        def scores(candidates: Tensor) -> Tensor:
            # Linear in the actual rate: under uncertainty, its logarithm would play too safe.
            return ops.log(best) + actual.candidate_sum_rates(candidates) / best - 1.0

        loss = best_of_loss(scores(last), 0.05 * 0.1**progress, ranking=ops.log(expected))
        for candidates in earlier:
            loss -= 0.05 * (1.0 - progress) * ops.mean(scores(candidates), axis=-1)
        chosen = ops.stop_gradient(last)
        misfit = Belief.misfit(believed.candidate_rates(chosen), actual.candidate_rates(chosen))
        return loss + misfit

    def label_loss(self, x: Tensor, labels: Tensor) -> Tensor:
        """Labels say nothing about the channel, so they also keep the belief true to `x`."""
        form, chosen = self.form(x), ops.expand_dims(labels, 1)
        believed, _ = self.belief.believed(form)
        expected = believed.candidate_rates(chosen)
        return super().label_loss(x, labels) + Belief.misfit(expected, form.candidate_rates(chosen))
