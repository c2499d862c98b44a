"""The size-free network for interfering links."""

from collections.abc import Iterator
from typing import Any

import keras
from keras import ops

from rrmzoo.models.allocation_model import AllocationModel
from rrmzoo.models.blocks import Round, best_of_loss, keep_best, log_score
from rrmzoo.models.link_graph import LinkGraph
from solvers.arrays import Tensor
from solvers.problems import Interference
from solvers.problems.interference import InterferenceForm


@keras.saving.register_keras_serializable("rrmzoo")
class InterferenceNet(AllocationModel):
    """One permutation-equivariant network for any number of links, aware of weights.

    Candidates start from the strongest link and from the best pairs of links. Each round moves
    every link's power on a logit scale, and the graph keeps the candidate with the highest rate.

    Args:
        rounds: Rounds of refinement, each with its own weights.
        width: The length of a link's state.
        candidates: Allocations refined side by side.
    """

    PROBLEM = Interference

    def __init__(
        self, rounds: int = 6, width: int = 32, candidates: int = 8, **kwargs: Any
    ) -> None:
        super().__init__(sizes=(None, None), **kwargs)
        self.copies = candidates
        self.rounds = [Round(width, LinkGraph.PRIOR) for _ in range(rounds)]
        self.temperaments = self.add_weight(
            name="temperaments",
            shape=(candidates, 1, width),
            initializer=keras.initializers.RandomNormal(stddev=0.3),
        )
        self.build()

    def _refine(self, form: InterferenceForm, training: bool) -> Iterator[Tensor]:
        """Yield the candidates (S, C, K) after each round."""
        graph = LinkGraph(form)
        logit = graph.starts(self.copies)
        state = self.temperaments + ops.zeros_like(ops.expand_dims(logit, -1))
        for layer in self.rounds:
            reading = graph.read(ops.stop_gradient(logit) if training else logit)
            state, step = layer.advance(state, *reading)
            logit = ops.clip(logit + step, -30.0, 16.0)
            yield ops.sigmoid(logit)

    def propose(self, x: Tensor, training: bool = False) -> Tensor:
        form = self.form(x)
        *_, candidates = self._refine(form, training)
        return keep_best(candidates, log_score(form.candidate_sum_rates(candidates)))

    def objective_loss(self, x: Tensor, actual: Any, progress: Tensor) -> Tensor:
        """Train the last round's best candidates most, and the earlier rounds a little."""
        *earlier, last = self._refine(self.form(x), training=True)
        temperature = 0.05 * 0.1**progress
        loss = best_of_loss(log_score(actual.candidate_sum_rates(last)), temperature)
        scores = log_score(actual.candidate_sum_rates(ops.concatenate(earlier, axis=1)))
        return loss - 0.3 * (1.0 - progress) * ops.mean(scores, axis=-1)
