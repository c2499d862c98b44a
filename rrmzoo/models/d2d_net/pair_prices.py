"""Estimates of a D2D problem's Lagrange multipliers, read off the current powers.

By its marginals, every objective is locally Σ_k w_k·R_k − Σ_k c_k·Σ_m x_km. With multipliers for
the minimum rates (which add to w), the budgets (λ_k) and the interference limits (ν_m), the KKT
condition for a power x_km > 0 is

    w_k·∂R_k/∂x_km = Σ_j w_j·π_jm·cross[j, k, m] + c_k + λ_k + ν_m·leak_km,

where π is the interference price. Arrays are (S, M, K), and rates are in nats.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from keras import ops

from rrmzoo.models.parts.blocks import times
from rrmzoo.models.parts.minimum_rates import NO_POWER, SMALL, sense, useful
from solvers.arrays import Tensor
from solvers.problems.d2d import D2DForm
from solvers.problems.prices import interference_price

_HEAVIEST = 300.0
"""The weight at which a pair that cannot reach its minimum rate stops pushing."""
_FILLING_STEPS, _DAMPING, _DUAL_STRIDE = 40, 0.12, 0.4
_BALANCING_STEPS, _STRIDE, _MOMENTUM = 14, 0.6, 0.65
_RATE_MARGIN = 1.02
"""How far past its minimum rate a pair aims, since the steps approach it from below."""


def swap(array: Tensor) -> Tensor:
    """Turn (S, K, M) into (S, M, K), or back."""
    return ops.transpose(array, (0, 2, 1))


def over_channels(array: Tensor) -> Tensor:
    """Return the sum over the channels, keeping their axis."""
    return ops.sum(array, axis=1, keepdims=True)


def over_pairs(array: Tensor) -> Tensor:
    """Return the sum over the pairs, keeping their axis."""
    return ops.sum(array, axis=2, keepdims=True)


class Reception(NamedTuple):
    """What the receivers get at some powers.

    Attributes:
        marginal: ∂R/∂x, the derivative of a rate by its own power.
        price: The interference price π at a weight of 1.
        rate: Each pair's, over all channels; shape (S, 1, K).
    """

    power: Tensor
    signal: Tensor
    disturbance: Tensor
    marginal: Tensor
    price: Tensor
    rate: Tensor


class Prices(NamedTuple):
    """The terms of the KKT condition.

    Attributes:
        weight: w, the worth of a nat to the objective and the minimum rate together.
        of_budget: λ.
        of_leak: ν·leak.
        own_cost: c + λ + ν·leak.
        full_cost: The whole right side.
        balance: The logarithm of the left side over the right, within ±3.
    """

    weight: Tensor
    of_budget: Tensor
    of_leak: Tensor
    own_cost: Tensor
    full_cost: Tensor
    balance: Tensor


class PairPrices:
    """A D2D form with the channel axis first, and the multipliers of the latest round.

    Attributes:
        cap: The most that a pair may send on a channel, given the interference limit.
        heard: The SNRs of interference [receiver, transmitter], shape (S, M, K, K).
        caused: The same, [transmitter, receiver].
        values_rate: 1.0 where the objective gains from a pair's rate, shape (S, 1, K).
        values_power: 1.0 where it loses by a pair's power.
    """

    def __init__(self, form: D2DForm) -> None:
        self.form, self.direct = form, swap(form.direct)
        self.leak, self.alive = swap(form.leak), swap(useful(form))
        self.cap = self.alive / ops.maximum(self.leak, 1.0)
        self.heard = ops.transpose(form.cross, (0, 3, 1, 2))
        self.caused = ops.transpose(form.cross, (0, 3, 2, 1))
        self.budget = ops.expand_dims(form.budget, 1)
        self.min_rate = math.log(2.0) * ops.expand_dims(form.min_rate, 1)
        ones = ops.maximum(self.budget, 1.0)
        self.values_rate, self.values_power = map(ops.sign, self._marginals(ones, ones))
        self.weight: Tensor = None
        self._of_budget: Tensor = 0.0
        self._aim = 1.0

    def _marginals(self, rate: Tensor, power: Tensor) -> tuple[Tensor, Tensor]:
        """Return what the objective gains by a nat, and loses by a largest budget; (S, 1, K)."""
        form, per_nat = self.form, 1.0 / math.log(2.0)
        by_rate, by_power = form.objective.marginals(form, per_nat * rate[:, 0], power[:, 0])
        gain, loss = sense(form) * per_nat * by_rate, -sense(form) * by_power
        return ops.expand_dims(gain, 1), ops.expand_dims(loss, 1)

    def receive(self, power: Tensor) -> Reception:
        """Return what the receivers get at these powers."""
        signal, disturbance = self.direct * power, 1.0 + times(self.heard, power)
        marginal = self.direct / (disturbance + signal)
        rate = over_channels(ops.log1p(signal / disturbance))
        price = interference_price(signal, disturbance)
        return Reception(power, signal, disturbance, marginal, price, rate)

    def objective_terms(self, at: Reception) -> tuple[Tensor, Tensor]:
        """Return the objective's w and c, over the largest w or else over the cost of all power."""
        used = self.budget * over_channels(at.power)
        weight, cost = self._marginals(at.rate, used)
        weight = weight * ops.max(self.alive, axis=1, keepdims=True)
        scale = ops.max(weight, axis=-1, keepdims=True)
        scale = scale + over_pairs((1.0 - self.values_rate) * cost * used) + NO_POWER
        return weight / scale + 1e-6, cost * self.budget / scale

    def reprice(self, at: Reception, base: Tensor, cost: Tensor, urgency: Tensor = None) -> Prices:
        """Solve the KKT condition, times x, for ν, λ and w in turn, from the last round's others.

        Summed over the pairs it gives ν_m, and over the channels λ_k and w_k. In place of
        complementary slackness, ν and λ are multiplied by the fourth power of the share of their
        bound that is in use, and w by the cube of the minimum rate over the rate.

        Args:
            base: The objective's part of w; it and `cost` are the `objective_terms`.
            urgency: A learned correction to the weight that a minimum rate claims.
        """
        power, slope = at.power, at.marginal * at.power
        spent, leaked = over_channels(power), over_pairs(self.leak * power)
        if self.weight is None:
            self.weight = base + (1.0 - self.values_rate) * cost * spent
        harm = times(self.caused, self.weight * at.price)
        surplus = self.weight * slope - power * (harm + cost)
        residual = over_pairs(ops.relu(surplus - self._of_budget * power))
        of_leak = self.leak * residual * ops.square(ops.square(leaked))
        residual = over_channels(ops.relu(surplus - of_leak * power))
        self._of_budget = residual * ops.square(ops.square(spent))

        own_cost = cost + self._of_budget + of_leak + SMALL
        steepness = over_channels(slope) + SMALL
        need = ops.minimum(self._aim * self.min_rate / (at.rate + SMALL), 1.5)
        claim = over_channels(power * (harm + own_cost)) / steepness * need * ops.square(need)
        claim = ops.minimum(claim, _HEAVIEST)
        if urgency is not None:
            claim = claim * ops.exp(2.0 * ops.tanh(over_channels(urgency * slope) / steepness))
        weight = ops.maximum(base, claim)
        self.weight = ops.stop_gradient(weight)

        full_cost = own_cost + times(self.caused, weight * at.price)
        balance = ops.log(weight * at.marginal + NO_POWER) - ops.log(full_cost)
        return Prices(
            weight, self._of_budget, of_leak, own_cost, full_cost, ops.clip(balance, -3.0, 3.0)
        )

    def _projected(self, power: Tensor) -> Tensor:
        return swap(self.form.project(swap(power * self.alive)))

    def moved(self, power: Tensor, step: Tensor) -> Tensor:
        """Return the powers after a step in their logarithms, within the budgets and the limit."""
        logarithm = ops.clip(ops.log(power + NO_POWER) + step, -40.0, 8.0)
        return self._projected(ops.exp(logarithm))

    def filled(self, at: Reception, prices: Prices) -> Tensor:
        """Return the powers w/cost − D/direct, which meet the KKT condition at fixed prices."""
        level = prices.weight / prices.full_cost
        return ops.minimum(ops.relu(level - at.disturbance / (self.direct + SMALL)), self.cap)

    def _iterate(self, count: int, step: Callable[..., tuple], *state: Tensor) -> tuple:
        """Repeat `step` in a loop of the graph, which carries the multipliers along."""

        def body(_: Tensor, carried: tuple) -> tuple:
            *state, self.weight, self._of_budget = carried
            return *step(*state), self.weight, self._of_budget

        carried = ops.fori_loop(0, count, body, (*state, self.weight, self._of_budget))
        *state, self.weight, self._of_budget = carried
        return tuple(state)

    def balanced(self, power: Tensor) -> Tensor:
        """Return the powers after fixed steps towards the KKT condition.

        Damped water-filling comes first, as it can reopen a channel, with dual ascent on the
        weight of a pair that is short of its rate. Heavy-ball steps then converge.
        """
        base, cost = self.objective_terms(self.receive(power))
        self._aim = _RATE_MARGIN

        def fill(power: Tensor, boost: Tensor) -> tuple:
            at = self.receive(power)
            lack = ops.maximum(1.0 - at.rate / (self._aim * self.min_rate + SMALL), -0.3)
            boost = ops.clip(boost * ops.exp(_DUAL_STRIDE * lack), 1.0, 100.0)
            filled = self.filled(at, self.reprice(at, boost * base, cost))
            return self._projected(power + _DAMPING * (filled - power)), boost

        def roll(power: Tensor, step: Tensor) -> tuple:
            step = (
                _MOMENTUM * step + _STRIDE * self.reprice(self.receive(power), base, cost).balance
            )
            return self.moved(power, step), step

        power, _ = self._iterate(_FILLING_STEPS, fill, power, ops.maximum(base, 1.0))
        return self._iterate(_BALANCING_STEPS, roll, power, ops.minimum(power, 0.0))[0]
