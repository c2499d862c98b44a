"""Estimates of a D2D problem's Lagrange multipliers, read off the current powers.

Every objective is locally Σ weight·rate − Σ cost·power. The minimum rates add to the weights, and
the budgets and the interference limit add to the costs. Arrays are (S, M, K); rates are in nats.
"""

import math
from typing import NamedTuple

from keras import ops

from rrmzoo.models.parts.minimum_rates import NO_POWER, SMALL, useful
from solvers.arrays import Tensor
from solvers.problems.d2d import D2DForm

_HEAVIEST = 300.0
"""The weight at which a pair that cannot reach its minimum rate stops pushing."""


def swap(array: Tensor) -> Tensor:
    """Turn (S, K, M) into (S, M, K), or back."""
    return ops.transpose(array, (0, 2, 1))


def over_channels(array: Tensor) -> Tensor:
    """Return the sum over the channels, keeping their axis."""
    return ops.sum(array, axis=1, keepdims=True)


def over_pairs(array: Tensor) -> Tensor:
    """Return the sum over the pairs, keeping their axis."""
    return ops.sum(array, axis=2, keepdims=True)


def times(matrix: Tensor, vector: Tensor) -> Tensor:
    """Return each channel's matrix (S, M, K, K) times its vector."""
    return ops.sum(matrix * ops.expand_dims(vector, 2), axis=-1)


class Prices(NamedTuple):
    """What a nat of each pair's rate is worth, and what its power costs, by cause.

    Attributes:
        weight: The worth of rate to the objective and the minimum rate together.
        base: The objective's part of `weight`.
    """

    weight: Tensor
    base: Tensor
    of_objective: Tensor
    of_budget: Tensor
    of_leak: Tensor


class PairPrices:
    """A D2D form with the channel axis first, and the multipliers of the latest round."""

    def __init__(self, form: D2DForm) -> None:
        self.leak, self.alive = swap(form.leak), swap(useful(form))
        self.caused = ops.transpose(form.cross, (0, 3, 2, 1))
        self.budget = ops.expand_dims(form.budget, 1)
        self.circuit = ops.expand_dims(form.circuit, 1)
        self.min_rate = math.log(2.0) * ops.expand_dims(form.min_rate, 1)
        self.thrifty, self.sparing = (
            ops.reshape(form.pursues(name), (-1, 1, 1)) for name in ("efficiency", "power")
        )
        self.weight: Tensor = None
        self._of_budget: Tensor = 0.0

    def _objective_terms(self, rate: Tensor, spent: Tensor) -> tuple[Tensor, Tensor]:
        """Return the objective's own weight and cost for each pair, scaled to be near 1."""
        used = self.budget * spent
        drawn = used + self.circuit + NO_POWER
        worth = ops.max(self.alive, axis=1, keepdims=True) / drawn
        worth = worth / (ops.max(worth, axis=-1, keepdims=True) + NO_POWER)
        weight = 1.0 - self.sparing - self.thrifty + self.thrifty * worth
        cost = self.thrifty * worth * rate / drawn + self.sparing / (over_pairs(used) + NO_POWER)
        return weight + 1e-6, cost * self.budget

    def reprice(
        self, power: Tensor, slope: Tensor, exposure: Tensor, rate: Tensor, urgency: Tensor
    ) -> Prices:
        """Let each constraint, as far as it is tight, explain what the others leave unexplained.

        Args:
            slope: The derivative of a rate by its own log power.
            exposure: The derivative of a rate by its disturbance, negated.
            urgency: A learned correction to the weight that a minimum rate claims.
        """
        spent, leaked = over_channels(power), over_pairs(self.leak * power)
        base, cost = self._objective_terms(rate, spent)
        if self.weight is None:
            self.weight = base + self.sparing * cost * spent
        harm = times(self.caused, self.weight * exposure)
        surplus = self.weight * slope - power * (harm + cost)
        unexplained = over_pairs(ops.relu(surplus - self._of_budget * power))
        of_leak = self.leak * unexplained * ops.square(ops.square(leaked))
        unexplained = over_channels(ops.relu(surplus - of_leak * power))
        self._of_budget = unexplained * ops.square(ops.square(spent))

        paid = over_channels(power * (harm + cost + of_leak + self._of_budget))
        steepness = over_channels(slope) + SMALL
        need = ops.minimum(self.min_rate / (rate + SMALL), 1.5)
        boost = ops.exp(2.0 * ops.tanh(over_channels(urgency * slope) / steepness))
        claim = ops.minimum(paid / steepness * need * ops.square(need), _HEAVIEST)
        weight = ops.maximum(base, claim * boost)
        self.weight = ops.stop_gradient(weight)
        return Prices(weight, base, cost, self._of_budget, of_leak)
