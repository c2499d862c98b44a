"""What `GraphNet` reads at each link.

Near any allocation, every objective is Σ a·R − Σ c·x for some worth a of each link's rate and some
cost c of its power. The network guesses a and c, and the physics says which way they pull.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from keras import ops

from rrmzoo.models.graph_net.rate_floor import NoFloor, RateFloor, sinr_for
from rrmzoo.models.parts.blocks import TURNED_DOWN, rate_change, rate_lost, take_turns, times
from rrmzoo.models.parts.rounds import Reading
from solvers.arrays import TINY, Tensor, identity
from solvers.problems.interference import NO_CAP, InterferenceForm
from solvers.problems.prices import interference_price

PRIOR = {
    "free": 0.0,
    "balance": 0.7,
    "last step": 0.0,
    "to the mean rate": 0.0,
    "to the lowest rate": 0.0,
    "to the cap": 0.5,
    "switch on": 0.3,
    "switch off": 0.0,
}
"""The untrained coefficient of each move."""
GUESSES = 5
"""How many numbers describe a and c at a link."""
_SMALL = 1e-9


def _total(values: Tensor) -> Tensor:
    return ops.sum(values, axis=-1, keepdims=True)


def _largest(values: Tensor) -> Tensor:
    return ops.max(values, axis=-1, keepdims=True)


def _nats(sinr: Tensor) -> Tensor:
    """Return ln(1 + SINR). The bounds keep a faint link's rate in an export, which lacks log1p."""
    return ops.minimum(ops.maximum(ops.log1p(sinr), sinr / (1.0 + sinr)), sinr)


def _log_ratio(above: Tensor, below: Tensor) -> Tensor:
    return ops.clip(ops.log(above + 1e-18) - ops.log(below + 1e-18), -5.0, 5.0)


def _mean_by_share(gain: Tensor, level: Tensor, total: Tensor, sent: Tensor) -> Tensor:
    """Return Σ_j gain[k, j]·level_j/total_k · sent_j, for messages (S, K, width)."""
    return ops.matmul(gain, ops.expand_dims(level, -1) * sent) / ops.expand_dims(total, -1)


class Point(NamedTuple):
    """One allocation, and the objective near it. Signal and disturbance are over the noise."""

    fraction: Tensor
    signal: Tensor
    disturbance: Tensor
    worth: Tensor
    cost: Tensor


class Links:
    """A batch of interfering links. Arrays are (S, K) or (S, K, K), and rates are in nats.

    Attributes:
        live: 1.0 for the links that have a weight and can get a rate.
        cap: The SINR at `max_rate`.
        caused: `form.cross` by [transmitter, receiver].
        alone: Each link's rate at full power, with the others off.
        conflict: The mean share of that which two links lose beside each other.
    """

    def __init__(self, form: InterferenceForm) -> None:
        self.floor = NoFloor(form) if form.min_rate is None else RateFloor(form)
        if form.min_rate is None:  # a lean form, which lacks the other limits too
            zero = self.floor.least
            form = replace(form, min_rate=zero, max_rate=zero + NO_CAP, portion=zero)
        self.form = form
        self.live = form.reachable * ops.sign(form.weights)
        self.weights = form.weights / (_largest(self.live * form.weights) + TINY) + _SMALL
        self.circuit = form.circuit + (1.0 - ops.sign(form.circuit))
        self.cap = sinr_for(form.max_rate)
        self.caused = ops.transpose(form.cross, (0, 2, 1))
        self.alone = ops.log1p(form.direct) + 1e-6
        beside = ops.log1p(ops.expand_dims(form.direct, -1) / (1.0 + form.cross))
        lost = rate_lost(ops.expand_dims(self.alone, -1), beside) / ops.expand_dims(self.alone, -1)
        others = 1.0 - identity(ops, self.live)
        self.conflict = 0.5 * (lost + ops.transpose(lost, (0, 2, 1))) * others
        self.rivals = self.conflict / (_total(self.conflict) + 0.1)

    def _terms(
        self, guesses: list[Tensor], fraction: Tensor, rate: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return a = e^g·w·R^−α·(p + circuit)^−β, and c as in the two efficiencies."""
        level, alpha, beta, own_cost, common_cost = guesses
        drawn = self.form.budget * fraction + self.circuit
        log_worth = level - (1.0 + alpha) * ops.log(rate + 1e-4) - beta * ops.log(drawn)
        log_worth = log_worth + ops.log(self.weights) - 100.0 * (1.0 - self.live)
        worth = ops.exp(ops.maximum(log_worth - _largest(log_worth), -20.0))
        earned = worth * rate
        cost = ops.exp(4.0 * ops.tanh(own_cost) - 4.0) * earned / drawn
        cost += ops.exp(4.0 * ops.tanh(common_cost) - 4.0) * _total(earned) / _total(drawn)
        return worth, self.form.budget * cost

    def _balance(self, point: Point, harm: Tensor) -> Tensor:
        """Return ln(benefit/price), where the objective's slope by a surplus is benefit − price."""
        benefit = point.worth * self.form.direct / (point.disturbance + point.signal)
        slope = self.floor.by_surplus(benefit - harm - point.cost)
        return _log_ratio(ops.maximum(benefit, slope), ops.relu(benefit - slope))

    def _budget_price(self, point: Point, harm: Tensor, load: Tensor) -> Tensor:
        """Return the KKT multiplier of a shared budget, faded out as its `load` falls below 1."""
        benefit = point.worth * self.form.direct / (point.disturbance + point.signal)
        unexplained = self.floor.by_portion(point.fraction * (benefit - harm - point.cost))
        return ops.relu(unexplained) * ops.square(ops.square(load))

    def _switch_gain(self, point: Point, change: Tensor) -> Tensor:
        """Return what the objective gains, over a link's worth, if it alone makes its `change`."""
        _, signal, disturbance, worth, cost = point
        added = self.caused * ops.expand_dims(change, -1)
        others = rate_change(ops.expand_dims(signal, 1), ops.expand_dims(disturbance, 1), added)
        own = ops.log((disturbance + signal + self.form.direct * change) / (disturbance + signal))
        return ops.stop_gradient((times(others, worth) - cost * change) / worth + own)

    def _messages(self, sources: Callable, victims: Callable, sent: Tensor) -> list[Tensor]:
        """Gather by shares of the interference, either way; then from all; then from rivals."""
        to_victims, to_sources, to_all, to_rivals = ops.split(sent, 4, axis=-1)
        return [
            sources(to_victims),
            victims(to_sources),
            ops.max(ops.expand_dims(self.live, -1) * to_all, axis=1, keepdims=True) - to_all,
            ops.matmul(self.rivals, to_rivals) - to_rivals,
        ]

    def read(self, surplus: Tensor, guesses: list[Tensor], last_step: Tensor) -> Reading:
        """Return the features, messages and moves where each link asks for this `surplus`."""
        form, fraction = self.form, self.floor.fractions(surplus)
        signal, disturbance = form.direct * fraction, 1.0 + times(form.cross, fraction)
        sinr, group_load = signal / disturbance, self.floor.group_load(fraction)
        rate = _nats(ops.minimum(sinr, self.cap))
        worth, cost = self._terms(guesses, fraction, rate)
        victim_price = interference_price(signal, disturbance, worth)
        harm = times(self.caused, victim_price) + _SMALL
        point = Point(fraction, signal, disturbance, worth, cost)
        point = point._replace(cost=cost + self._budget_price(point, harm, group_load))
        balance = self._balance(point, harm)

        up = self._switch_gain(point, 1.0 - fraction)
        down = self._switch_gain(point, (TURNED_DOWN - 1.0) * fraction)
        per_best_link = ops.stop_gradient(4.0 * worth / _largest(worth * self.alone))
        turn_up, turn_down, _ = take_turns(
            per_best_link * up, per_best_link * down, partial(times, self.conflict)
        )

        fair = ops.log(rate / self.weights + _SMALL)
        mean = _total(self.live * fair) / (_total(self.live) + _SMALL)
        lowest = -_largest(-fair - 100.0 * (1.0 - self.live))

        def towards(level: Tensor) -> Tensor:
            wanted = self.weights * ops.exp(ops.minimum(level, 30.0)) / math.log(2.0)
            return _log_ratio(sinr_for(wanted), sinr)

        moves = {
            "free": 2.0 * self.live,
            "balance": balance,
            "last step": last_step,
            "to the mean rate": towards(mean),
            "to the lowest rate": towards(lowest),
            "to the cap": ops.minimum(_log_ratio(self.cap, sinr), 0.0),
            "switch on": -turn_up * ops.log(surplus + 1e-14),
            "switch off": -10.0 * turn_down,
        }
        positive = {
            "SINR at full power": form.direct / disturbance + 1e-4,
            "SINR": sinr + 1e-4,
            "disturbance": disturbance,
            "fraction": fraction + 1e-7,
            "weight": self.weights + 1e-3,
            "worth": worth + 1e-4,
            "share of the harm in the price": harm / (harm + point.cost) + 1e-3,
            "circuit power over the budget": self.circuit / (form.budget + 1e-4),
            "budget": form.budget + 1e-3,
            "portion of the group's budget": form.portion + 1e-2,
            "least fraction": self.floor.least + 1e-6,
            "rate alone over the best": self.alone * worth / _largest(self.alone * worth) + 1e-3,
            "rivals": ops.square(times(self.conflict, self.live) + 0.1),
        }
        signed = {
            "balance": balance,
            "fine balance": 8.0 * balance,
            "rate": 0.3 * rate,
            "fraction": 2.0 * fraction,
            "surplus over fraction": surplus / (fraction + 1e-12),
            "gap to the mean": fair - mean,
            "gap to the lowest": fair - lowest,
            "fine gap to the lowest": 10.0 * (fair - lowest),
            "gap to the cap": _log_ratio(self.cap, sinr),
            "gap to the minimum": _log_ratio(rate, math.log(2.0) * form.min_rate),
            "group load": group_load,
            "gain from switching on": 0.5 * up,
            "gain from switching off": 0.5 * down,
            "fine gain from switching on": 4.0 * up,
            "fine gain from switching off": 4.0 * down,
            "lead in switching on": up * worth - _largest(up * worth),
            "turn to switch on": turn_up,
            "turn to switch off": turn_down,
            "last step": last_step,
        }
        sources = partial(_mean_by_share, form.cross, fraction, disturbance)
        victims = partial(_mean_by_share, self.caused, victim_price, harm)
        return Reading(positive, signed, partial(self._messages, sources, victims), moves)
