"""Paper 1's deep Q-network for interfering links (sections IV-B and V-C2 b)."""

from typing import Any

import keras
from keras import ops

from rrmzoo.models.allocation_model import AllocationModel
from rrmzoo.models.parts import dense
from rrmzoo.processes import LEVELS, SWEEPS, LevelProcess
from solvers.arrays import Tensor, first_maximum
from solvers.errors import InputError
from solvers.problems import Interference, Problem
from solvers.support.options import check_counts

_EPISODES_A_BATCH = 32
_SOFTNESS = 0.2
"""The difference in value, in bit/s/Hz, across which a choice passes a gradient."""


@keras.saving.register_keras_serializable("rrmzoo")
class PowerDQN(AllocationModel):
    """A value network that plays `LevelProcess` greedily from zero power, all in the graph.

    `rrmzoo.training.dqn.Agent` trains it as the paper does. `fit` and `finetune` need no replay:
    they know the rate formula, so they fit every level's reward along the greedy episode.

    Args:
        levels: Evenly spaced power levels, from zero to the budget.
        sweeps: The turns that each link gets.
        depth: Hidden layers.
        width: Nodes in each of them.
        discount: Γ, the weight of the next state's value. The paper's 0.99 learns more slowly,
            because an action's value is then mostly that of the links still to come.
    """

    PROBLEM = Interference
    OBJECTIVES = ("rate",)
    KEYWORDS = ()

    def __init__(
        self,
        links: int = 10,
        levels: int = LEVELS,
        sweeps: int = SWEEPS,
        depth: int = 3,
        width: int = 128,
        discount: float = 0.5,
        **kwargs: Any,
    ) -> None:
        check_counts(links=links, levels=levels, sweeps=sweeps, depth=depth, width=width)
        if not 0 <= discount <= 1:
            raise InputError(f"discount must be from 0 to 1, not {discount}.")
        super().__init__(sizes=(links, links), **kwargs)
        self.levels, self.sweeps, self.discount = levels, sweeps, discount
        self.values = dense.DenseStack([width] * depth, levels)
        self.build()

    def build(self, input_shape: object = None) -> None:
        process = self.process(self.example().form())
        self.values(process.observe(process.start, 0))

    def process(self, form: Any, start: Tensor = None, order: Tensor = None) -> LevelProcess:
        """Return the episodes of a form, with this model's levels and sweeps."""
        return LevelProcess(form, start, self.levels, self.sweeps, order)

    def _choose(self, state: Tensor, soft: bool = False) -> Tensor:
        """Return the one-hot level of highest value. `soft` gives that choice a gradient."""
        values = self.values(state)
        choice = first_maximum(ops, values, axis=-1)
        if not soft:
            return choice
        blurred = ops.softmax(values / _SOFTNESS)
        return ops.stop_gradient(choice) + (blurred - ops.stop_gradient(blurred))

    def propose(self, x: Tensor, training: bool = False) -> Tensor:
        process = self.process(self.form(x))
        power = process.start
        for step in range(process.steps):
            state = process.observe(ops.stop_gradient(power) if training else power, step)
            last_turn = step >= process.steps - process.links
            power = process.act(power, step, self._choose(state, soft=training and last_turn))
        return process.allocation(power)

    def batch_size(self, problem: Problem) -> int:
        return _EPISODES_A_BATCH

    def objective_loss(self, x: Tensor, actual: Any, progress: Tensor) -> Tensor:
        """Return how far the values' differences are from the rewards', along the episode."""
        seen = self.process(self.form(x))
        scored = self.process(actual, order=seen.order)
        power, states, outcomes = seen.start, [], []
        for step in range(seen.steps):
            states.append(seen.observe(power, step))
            outcomes.append(scored.outcomes(power, step))
            power = ops.stop_gradient(seen.act(power, step, self._choose(states[-1])))
        error = self.values(ops.stack(states, axis=1)) - ops.stack(outcomes, axis=1)
        return ops.mean(ops.var(error, axis=-1), axis=-1)
