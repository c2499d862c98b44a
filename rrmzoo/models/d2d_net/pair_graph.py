"""The physics that `D2DNet` reads: starts, features, messages and moves.

With fractions x of the budgets, pair k on channel m has the signal S = direct·x, the disturbance
D = 1 + Σ_j cross[k, j]·x_j, and the rate ln(1 + S/D). Arrays are (S, M, K), channel first, and the
network moves each ln x.
"""

from functools import partial
from typing import ClassVar

from keras import ops

from rrmzoo.models.d2d_net.pair_prices import PairPrices, over_channels, over_pairs, swap
from rrmzoo.models.parts.blocks import (
    TURNED_DOWN,
    rate_change,
    rate_lost,
    take_turns,
    times,
    top_rows,
)
from rrmzoo.models.parts.independent_set import independent_set
from rrmzoo.models.parts.minimum_rates import NO_POWER, SMALL, scaling
from rrmzoo.models.parts.rounds import Reading
from solvers.arrays import Tensor, first_maximum
from solvers.problems.d2d import D2DForm


class PairGraph(PairPrices):
    """A batch of D2D pairs, with one node for each pair on each channel.

    Attributes:
        level: What a node that is in use sends, roughly, under the sample's objective.
        alone: A node's rate at that level, with every other off.
        conflict: The share of their rates that two pairs lose by sharing a channel; (S, M, K, K).
    """

    PRIOR: ClassVar = {
        "free": 0.0,
        "balance": 0.3,
        "fill": 0.5,
        "scale": 0.5,
        "on": 0.5,
        "off": 0.5,
    }
    """Untrained coefficients of the moves that `read` returns."""

    def __init__(self, form: D2DForm) -> None:
        super().__init__(form)
        best = ops.max(self.direct, axis=1, keepdims=True) + SMALL
        enough = 2.0 * (ops.exp(ops.minimum(self.min_rate, 30.0)) - 0.999) / best
        efficient = ops.expand_dims(form.circuit, 1) / (3.0 * self.budget + SMALL)
        for_rate = self.values_power * efficient + (1.0 - self.values_power)
        usual = self.values_rate * for_rate + (1.0 - self.values_rate) * enough
        self.level = ops.minimum(self.cap, usual)

        self.alone = ops.log1p(self.direct * self.level)
        jamming = self.heard * ops.expand_dims(self.level, 2)
        beside = ops.log1p(ops.expand_dims(self.direct * self.level, -1) / (1.0 + jamming))
        own = ops.expand_dims(self.alone, -1)
        lost = rate_lost(own, beside) / (own + 1e-3)
        self.conflict = 0.5 * (lost + ops.transpose(lost, (0, 1, 3, 2)))
        self.crowd = ops.sum(self.conflict, axis=-1)
        self.rivals = self.conflict / ops.expand_dims(1.0 + self.crowd, -1)
        self.preference = self.alone / (ops.max(self.alone, axis=1, keepdims=True) + SMALL)

    def favours(self, count: int) -> Tensor:
        """Return starts (S, count + 1, M, K): 1 for a channel to take, and −1 for one to leave.

        The first uses every channel, and the second each pair's best. Each of the next gives one of
        the most contested channels to one pair. The last is a reuse pattern, which breaks ties.
        """
        best = 2.0 * first_maximum(ops, self.alone, axis=1) - 1.0
        plain = ops.stack([ops.zeros_like(best), best], axis=1)
        samples, channels, pairs = ops.shape(self.alone)
        stake = self.alive * (1.0 + self.crowd * self.preference)
        seeds = top_rows(ops.reshape(stake, (samples, -1)), count)
        seeds = ops.reshape(seeds, (samples, count, channels, pairs))
        hurt = ops.matmul(ops.transpose(seeds, (0, 2, 1, 3)), self.conflict)
        hurt = ops.transpose(hurt, (0, 2, 1, 3))
        worst = ops.max(hurt, axis=-1, keepdims=True) + 1e-3
        starts = ops.concatenate([plain, seeds - hurt / worst], axis=1)[:, :count]
        pattern = 2.0 * independent_set(self.alone, self.conflict) - 1.0
        return ops.concatenate([starts, ops.expand_dims(pattern, 1)], axis=1)

    def best_pair_alone(self) -> Tensor:
        """Return the fractions if only the best pair sends, evenly as far as the limits allow."""
        even = ops.minimum(self.cap, 1.0 / over_channels(ops.maximum(self.cap, 1.0)))
        rate = over_channels(ops.log1p(self.direct * even))
        return even * first_maximum(ops, rate, axis=-1)

    def start(self, favour: Tensor) -> Tensor:
        """Return the powers that one of the `favours` stands for."""
        quiet = ops.log1p(ops.sum(self.caused, axis=-1) * self.level) + 3.0
        return swap(self.form.project(swap(self.level * ops.exp(-quiet * ops.relu(-favour)))))

    def _switch_gain(
        self, change: Tensor, signal: Tensor, disturbance: Tensor, cost: Tensor
    ) -> Tensor:
        """Return the gain, over the pair's own weight, if one power alone made its `change`."""
        added = self.caused * ops.expand_dims(change, -1)
        others = rate_change(ops.expand_dims(signal, 2), ops.expand_dims(disturbance, 2), added)
        own = ops.log(1.0 + self.direct * change / (disturbance + signal))
        gain = own + (times(others, self.weight) - cost * change) / self.weight
        return ops.clip(gain, -30.0, 30.0)

    def read(self, power: Tensor, urgency: Tensor) -> Reading:
        """Return what a `Round` reads at these powers."""
        at = self.receive(power)
        _, signal, disturbance, marginal, price, rate = at
        base, of_objective = self.objective_terms(at)
        prices, slope = self.reprice(at, base, of_objective, urgency), marginal * power
        own_cost, full_cost, balance = prices.own_cost, prices.full_cost, prices.balance
        floor = disturbance / (self.direct + SMALL)
        present = power + NO_POWER
        fill = ops.log(0.25 * present + 0.75 * self.filled(at, prices)) - ops.log(present)

        trial = ops.maximum(ops.minimum(self.weight / own_cost - floor, self.cap), power)
        up = self._switch_gain(trial - power, signal, disturbance, own_cost)
        down = self._switch_gain((TURNED_DOWN - 1.0) * power, signal, disturbance, own_cost)
        turn_up, turn_down, _ = take_turns(0.3 * up, 0.3 * down, partial(times, self.conflict))

        surplus = rate - self.min_rate
        slack = surplus / (self.min_rate + 0.1)
        at_minimum = ops.exp(-8.0 * ops.abs(slack))
        spent, leaked = over_channels(power), self.leak * power
        cost, ones = ops.stop_gradient(full_cost), ops.ones_like(power)
        positive = {
            "SINR at its cap": self.direct * self.cap / disturbance + 1e-2,
            "SINR": signal / disturbance + 1e-3,
            "disturbance": disturbance,
            "share of its pair's power": power / (spent + NO_POWER) + 1e-4,
            "share of its cap": power / (self.cap + SMALL) + 1e-4,
            "cost of the present power": power * cost / self.weight + 1e-3,
        }
        signed = {
            "gain from switching on": 0.5 * up,
            "gain from switching off": 0.5 * down,
            "gain from switching on, magnified": 4.0 * up,
            "gain from switching off, magnified": 4.0 * down,
            "turn to switch on": turn_up,
            "turn to switch off": turn_down,
            "harm to pairs at their minimum rate": power * times(self.caused, price * at_minimum),
            "balance": ops.stop_gradient(balance),
            "fill": ops.stop_gradient(fill),
            "slope": slope,
            "power": power,
            "share of the interference limit": leaked,
            "the budget's share of the cost": prices.of_budget / cost,
            "the interference limit's share of the cost": prices.of_leak / cost,
            "share of the cost that is not interference": own_cost / cost,
            "rate alone, over its best channel's": self.preference,
            "conflicts": self.crowd,
            "its pair's slope over its own": over_channels(slope) / (1e-3 + 8.0 * slope),
        }
        shared = {
            "slack in the minimum rate": 0.5 * slack,
            "slack in the minimum rate, magnified": 4.0 * slack,
            "minimum rate": 0.3 * self.min_rate,
            "share of the budget in use": spent,
            "the objective's share of the weight": base / self.weight,
            "weight": 0.3 * ops.log(self.weight),
            "share of the interference limit in use": over_pairs(leaked),
            "the objective weighs rate against power": self.values_rate * self.values_power,
            "the objective ignores rate": 1.0 - self.values_rate,
        }
        moves = {
            "free": 2.0 * ones,
            "balance": balance,
            "fill": fill,
            "scale": ones * ops.expand_dims(scaling(self.form, surplus[:, 0], swap(slope)), 1),
            "on": turn_up * (ops.log(trial + NO_POWER) - ops.log(present)),
            "off": -10.0 * turn_down,
        }

        def messages(sent: Tensor) -> list[Tensor]:
            """Gather from interferers, victims, rivals, the pair's channels and the channel."""
            to_victims, to_sources, to_rivals, to_siblings = ops.split(sent, 4, axis=-1)
            heard = self.heard * ops.expand_dims(power, 2) / ops.expand_dims(disturbance, -1)
            caused = self.caused * ops.expand_dims(self.weight * price, 2)
            usage = ops.expand_dims(slope + 0.3 * self.preference, -1)
            siblings = over_channels(usage * to_siblings) / (over_channels(usage) + SMALL)
            sharers = over_pairs(ops.expand_dims(leaked, -1) * to_victims)
            return [
                ops.matmul(heard, to_victims),
                ops.matmul(caused / ops.expand_dims(cost, -1), to_sources),
                ops.matmul(self.rivals, to_rivals),
                siblings - to_siblings,
                sharers - to_victims,
            ]

        signed |= {name: feature * ones for name, feature in shared.items()}
        return Reading(positive, signed, messages, moves)
