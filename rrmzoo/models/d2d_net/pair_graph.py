"""The physics that `D2DNet` reads: starts, features, messages and moves.

Arrays are (S, M, K), channel first, and rates are in nats.
"""

import math
from functools import partial

from keras import ops

from rrmzoo.models.d2d_net.pair_prices import PairPrices, over_channels, over_pairs, swap, times
from rrmzoo.models.parts.blocks import TURNED_DOWN, rate_change, take_turns, top_rows
from rrmzoo.models.parts.minimum_rates import NO_POWER, SMALL, scaling
from rrmzoo.models.parts.rounds import Reading
from solvers.arrays import Tensor, first_maximum
from solvers.problems.d2d import D2DForm


class PairGraph(PairPrices):
    """A batch of D2D pairs, with one node for each pair on each channel.

    Attributes:
        cap: The most that a node may send, given its budget and the interference limit.
        level: What a node that is in use sends, roughly, under the sample's objective.
        conflict: The share of their rates that two pairs lose by sharing a channel; (S, M, K, K).
    """

    PRIOR = (0.0, 0.3, 0.5, 0.5, 0.5, 0.5)
    """Untrained coefficients of the moves that `read` returns."""

    def __init__(self, form: D2DForm) -> None:
        super().__init__(form)
        self.form, self.direct = form, swap(form.direct)
        self.heard = ops.transpose(form.cross, (0, 3, 1, 2))

        self.cap = self.alive / ops.maximum(self.leak, 1.0)
        best = ops.max(self.direct, axis=1, keepdims=True) + SMALL
        enough = 2.0 * (ops.exp(ops.minimum(self.min_rate, 30.0)) - 0.999) / best
        frugal = self.circuit / (3.0 * self.budget + SMALL)
        usual = self.sparing * enough + self.thrifty * frugal + (1.0 - self.sparing - self.thrifty)
        self.level = ops.minimum(self.cap, usual)

        self.alone = ops.log1p(self.direct * self.level)
        jamming = self.heard * ops.expand_dims(self.level, 2)
        beside = ops.log1p(ops.expand_dims(self.direct * self.level, -1) / (1.0 + jamming))
        own = ops.expand_dims(self.alone, -1)
        lost = ops.relu(0.999 * own - beside) / (own + 1e-3)
        self.conflict = 0.5 * (lost + ops.transpose(lost, (0, 1, 3, 2)))
        self.crowd = ops.sum(self.conflict, axis=-1)
        self.rivals = self.conflict / ops.expand_dims(1.0 + self.crowd, -1)
        self.preference = self.alone / (ops.max(self.alone, axis=1, keepdims=True) + SMALL)

    def favours(self, count: int) -> Tensor:
        """Return `count` starts (S, count, M, K): 1 for a channel to take, −1 for one to leave.

        The first uses every channel, and the second each pair's best. Each of the others gives one
        of the most contested channels to one pair.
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
        return ops.concatenate([plain, seeds - hurt / worst], axis=1)[:, :count]

    def start(self, favour: Tensor) -> Tensor:
        """Return the powers that one of the `favours` stands for."""
        quiet = ops.log1p(ops.sum(self.caused, axis=-1) * self.level) + 3.0
        return self.level * ops.exp(-quiet * ops.relu(-favour))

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
        """Return what a `Round` reads at these powers.

        The moves on a log power are a free one, the balance of benefit and price, water-filling at
        that price, scaling to the minimum rate, taking the channel, and leaving it.
        """
        disturbance = swap(self.form.disturbance(swap(power)))
        rate = math.log(2.0) * ops.expand_dims(self.form.rates(swap(power)), 1)
        signal = self.direct * power
        marginal = self.direct / (disturbance + signal)
        slope = marginal * power
        exposure = slope / disturbance
        prices = self.reprice(power, slope, exposure, rate, urgency)
        weight = prices.weight
        cost = prices.of_objective + prices.of_budget + prices.of_leak + SMALL
        price = cost + times(self.caused, weight * exposure)
        balance = ops.clip(ops.log(weight * marginal + NO_POWER) - ops.log(price), -3.0, 3.0)
        vacant = disturbance / (self.direct + SMALL)
        filled = ops.minimum(ops.relu(weight / price - vacant), self.cap)
        present = power + NO_POWER
        refill = ops.log(0.25 * present + 0.75 * filled) - ops.log(present)

        trial = ops.maximum(ops.minimum(self.weight / cost - vacant, self.cap), power)
        up = self._switch_gain(trial - power, signal, disturbance, cost)
        down = self._switch_gain((TURNED_DOWN - 1.0) * power, signal, disturbance, cost)
        turn_up, turn_down, _ = take_turns(0.3 * up, 0.3 * down, partial(times, self.conflict))

        surplus = rate - self.min_rate
        lift = ops.expand_dims(scaling(self.form, surplus[:, 0], swap(slope)), 1)
        slack = surplus / (self.min_rate + 0.1)
        guilt = power * times(self.caused, exposure * ops.exp(-8.0 * ops.abs(slack)))
        spent, leaked = over_channels(power), over_pairs(self.leak * power)
        fixed_price = ops.stop_gradient(price)
        bounded = [0.5 * up, 0.5 * down, 4.0 * up, 4.0 * down, turn_up, turn_down, guilt]
        bounded += [ops.stop_gradient(balance), ops.stop_gradient(refill), slope, power]
        bounded += [self.leak * power]
        bounded += [part / fixed_price for part in (prices.of_budget, prices.of_leak, cost)]
        bounded += [self.preference, self.crowd, over_channels(slope) / (1e-3 + 8.0 * slope)]
        logged = [self.direct * self.cap / disturbance + 1e-2, signal / disturbance + 1e-3]
        logged += [disturbance, power / (spent + NO_POWER) + 1e-4]
        logged += [power / (self.cap + SMALL) + 1e-4, power * fixed_price / self.weight + 1e-3]
        per_pair = [0.5 * slack, 4.0 * slack, 0.3 * self.min_rate, spent]
        per_pair += [prices.base / self.weight, 0.3 * ops.log(self.weight)]
        ones = ops.ones_like(power)
        shared = [array * ones for array in (*per_pair, leaked, self.thrifty, self.sparing)]

        def messages(sent: Tensor) -> list[Tensor]:
            to_victims, to_sources, to_rivals, to_siblings = ops.split(sent, 4, axis=-1)
            heard = self.heard * ops.expand_dims(power, 2) / ops.expand_dims(disturbance, -1)
            caused = self.caused * ops.expand_dims(self.weight * exposure, 2)
            usage = ops.expand_dims(slope + 0.3 * self.preference, -1)
            siblings = over_channels(usage * to_siblings) / (over_channels(usage) + SMALL)
            sharers = over_pairs(ops.expand_dims(self.leak * power, -1) * to_victims)
            return [
                ops.matmul(heard, to_victims),
                ops.matmul(caused / ops.expand_dims(fixed_price, -1), to_sources),
                ops.matmul(self.rivals, to_rivals),
                siblings - to_siblings,
                sharers - to_victims,
            ]

        moves = [
            2.0 * ones,
            balance,
            refill,
            lift * ones,
            turn_up * (ops.log(trial + NO_POWER) - ops.log(present)),
            -10.0 * turn_down,
        ]
        return Reading(logged, bounded + shared, messages, moves)
