"""One message-passing network for any objective on interfering links."""

from typing import Any

import keras
from keras import ops

from rrmzoo.losses import objective_cost, utility
from rrmzoo.models.allocation_model import AllocationModel
from rrmzoo.models.graph_net.physics import GUESSES, PRIOR, Links
from rrmzoo.models.parts.blocks import keep_best, log_score
from rrmzoo.models.parts.rounds import Nodes, Round
from solvers.arrays import Tensor, first_maximum, positions
from solvers.problems import Interference
from solvers.problems.objectives import BUILT_IN
from solvers.support.options import check_counts

_TOLD = [name for name in BUILT_IN if name != "proportional-fair"]
"""The objectives with a first state of their own. A user's starts as proportional fairness."""
_SILENT = -30.0
_SCALE = 5.0
"""Brings a usual gradient up to the length at which it is clipped, so that none stands out."""
_UNSOLVABLE_WEIGHT, _MAX_MIN_WEIGHT = 0.01, 0.4


@keras.saving.register_keras_serializable("rrmzoo")
class GraphNet(AllocationModel):
    """Each link holds a state and a log power, and rounds of messages move them both.

    Args:
        rounds: Rounds of messages, each with its own weights.
        width: The length of a link's state; a multiple of 4.
    """

    PROBLEM = Interference
    KEYWORDS = ("min_rate", "max_rate", "total_power", "self_gain")
    LEAN = True
    FINETUNE_RATE = 5e-3
    XLA = False

    def __init__(self, rounds: int = 8, width: int = 32, **kwargs: Any) -> None:
        check_counts(rounds=rounds, width=width)
        super().__init__(sizes=(None, None), **kwargs)
        self.copies = 4
        self.first_state = keras.layers.Dense(width)
        self.guesses = [
            keras.layers.Dense(GUESSES, kernel_initializer="zeros") for _ in range(rounds)
        ]
        self.rounds = [Round(width, PRIOR) for _ in range(rounds)]
        self.build()

    def _refine(self, links: Links) -> Tensor:
        """Return the fractions of the budget after the last round, shape (S, K)."""
        form, ones = links.form, ops.ones_like(links.live)
        nodes = Nodes(ones)
        told = [ops.expand_dims(form.objective.matches(name), -1) * ones for name in _TOLD]
        state = self.first_state(ops.transpose(nodes.stacked(told)))
        # Links that are alike in every way would otherwise stay so, and could never take turns.
        level = step = -0.05 * ops.square(ops.sin(1.94 * positions(ops, ones)))
        for guess, layer in zip(self.guesses, self.rounds, strict=True):
            guesses = ops.unstack(nodes.shaped(guess(state)), GUESSES, axis=-1)
            reading = links.read(ops.exp(level) * links.live, guesses, step)
            state, step = layer.advance(nodes, state, reading)
            moved = ops.clip(level + step, _SILENT, 0.0)
            moved -= ops.log(ops.maximum(links.floor.group_load(ops.exp(moved)), 1.0))
            level, step = moved, moved - level
        return links.floor.fractions(ops.exp(level) * links.live)

    def propose(self, x: Tensor, training: bool = False) -> Tensor:
        """Return the network's answer, unless a trivial rule has a better built-in objective."""
        links = Links(form := self.form(x))
        strongest = first_maximum(ops, links.weights * ops.log1p(form.direct), axis=-1)
        rules = [links.live, links.live * strongest, ops.minimum(links.live, 0.0)]
        candidates = [self._refine(links), *map(links.floor.fractions, rules)]
        scores = ops.stack([utility(form, form.value(each)) for each in candidates], axis=1)
        return keep_best(ops.stack(candidates, axis=1), links.floor.solvable * scores)

    def objective_loss(self, x: Tensor, actual: Any, progress: Tensor) -> Tensor:
        """Train the network's own answer. Draws whose minimum rates cannot be met count little.

        Max-min's gradient falls on one link and never fades, so it gets a soft minimum that
        hardens as training goes, and less weight in a batch of several objectives.
        """
        links = Links(self.form(x))
        fraction, softness = self._refine(links), 0.04 * 0.1**progress
        lack = -log_score(actual.rates(fraction) / links.weights) - 100.0 * (1.0 - links.live)
        softening = softness * ops.logsumexp(lack / softness, axis=-1) - ops.max(lack, axis=-1)
        max_min = links.form.objective.matches("max-min")
        weight = _SCALE * ops.maximum(links.floor.solvable[:, 0], _UNSOLVABLE_WEIGHT)
        weight *= 1.0 - (1.0 - _MAX_MIN_WEIGHT) * max_min
        return weight * (objective_cost(actual, fraction) + max_min * softening)
