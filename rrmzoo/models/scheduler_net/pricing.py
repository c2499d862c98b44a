"""What a round of `SchedulerNet` reads: prices, and what each node would gain by moving alone.

A node is one subcarrier of one station, with power P and level ln(N·P). At a cost c = price + λ
for a unit of power, a user would take p = clip(w/c − 1/q, 0, cap/q), where q = direct/D, and the
subcarrier is worth w·ln(1 + q·p) − c·p to it. Those are the equations of `solvers.multicell`.
"""

from typing import NamedTuple

from keras import ops

from rrmzoo.models.parts.blocks import TURNED_DOWN, rate_change, take_turns
from rrmzoo.models.parts.rounds import Reading
from rrmzoo.models.scheduler_net.slot import OFF, Slot, log1p
from solvers.arrays import TINY, Tensor
from solvers.problems.prices import interference_price

PRIOR = {
    "free": 0.0,
    "relax": 0.0,
    "respond": 0.6,
    "balance": 0.3,
    "again": 0.2,
    "on": 0.3,
    "off": 0.3,
}
"""Untrained coefficients of the moves that `read` returns."""


class Costs(NamedTuple):
    """What a unit of power cost each node in the last round, and the part λ (S, 1, B) of that."""

    total: Tensor
    multiplier: Tensor


def first_costs(level: Tensor) -> Costs:
    """Return costs so high that a user at its cap counts in full, until there are prices."""
    return Costs(1e9 * ops.ones_like(level), ops.zeros_like(level[:, :1]))


def _best_response(slot: Slot, quality: Tensor, cost: Tensor) -> tuple[Tensor, Tensor]:
    """Return each node's best power at `cost`, over every user, and what it is then worth."""
    cost = slot.to_users(cost)
    sinr = ops.minimum(
        ops.relu(slot.weights * quality / cost - 1.0), ops.minimum(slot.cap, quality)
    )
    power = sinr / (quality + TINY)
    worth = ops.relu(slot.weights * log1p(sinr) - cost * power)
    share = slot.shares(worth)
    return slot.by_cell(share * power), slot.by_cell(share * worth)


def read(slot: Slot, level: Tensor, last_level: Tensor, last_costs: Costs) -> tuple[Reading, Costs]:
    """Return what a `Round` reads at these levels, and the costs for the next one."""
    power, size, ones = slot.power(level), ops.exp(level), ops.ones_like(level)
    disturbance = slot.disturbance(power)
    quality = slot.direct / disturbance
    sinr = quality * slot.to_users(power)
    offers = slot.weights * slot.nats(sinr)
    share = slot.shares(offers)
    rate = slot.by_cell(share * offers)

    # To a user at its cap, interference costs only the power that makes up for it.
    capped = ops.square(ops.square(ops.minimum(sinr / (slot.cap + TINY), 1.0)))
    sinr = ops.minimum(sinr, slot.cap)
    making_up = slot.to_users(last_costs.total) * (1.0 + sinr) / (quality + 1e-12)
    weight = share * (slot.weights - capped * ops.relu(slot.weights - making_up))
    prices = interference_price(sinr * disturbance, disturbance, weight)
    harm = slot.between_cells(prices)
    price = ops.sum(harm, axis=2)
    benefit = slot.by_cell(weight * quality / (1.0 + sinr))
    multiplier = ops.relu(ops.sum(power * (benefit - price), axis=1, keepdims=True))
    cost = price + multiplier + 1e-4
    balance = ops.clip(ops.log(benefit / cost + 1e-9), -4.0, 4.0)
    wanted, worth = _best_response(slot, quality, cost)
    respond = ops.clip(ops.log((wanted + 0.02 * power + 1e-12) / (1.02 * power + 1e-12)), -4.0, 8.0)

    # A cell counts as one receiver, whose disturbance grows by `exposure` for a unit of power.
    exposure = harm / ops.expand_dims(slot.by_cell(prices * disturbance) + TINY, -1)
    signal, stake = (ops.expand_dims(slot.by_cell(x), -1) for x in (share * sinr, weight))

    def others_gain(trial: Tensor) -> Tensor:
        """Return what the other cells and the budget gain if one node alone sends `trial`."""
        change = rate_change(signal, 1.0, exposure * ops.expand_dims(trial - power, 2))
        return ops.sum(stake * change, axis=2) + multiplier * (power - trial)

    def rivals(sent: Tensor) -> Tensor:
        return ops.sum(slot.conflict * ops.expand_dims(sent, 2), axis=-1)

    used = ops.mean(size, axis=1, keepdims=True)
    on = ops.maximum(ops.log(ops.mean(size * size, axis=1, keepdims=True) / used), -1.0)
    trial = slot.power(on + 0.3 * ops.relu(level - on + 1.0))
    offers_on = slot.weights * slot.nats(quality * slot.to_users(trial))
    rate_on = slot.by_cell(slot.shares(offers_on) * offers_on)
    up, down = others_gain(trial) + rate_on - rate, others_gain(TURNED_DOWN * power) - rate
    turn_up, turn_down, contest = take_turns(up, down, rivals)
    again = ops.clip(level - last_level, -3.0, 3.0)

    positive = {
        "rate": rate + 1e-3,
        "rate if on": rate_on + 1e-3,
        "rate alone": slot.alone + 1e-3,
        "worth at the best response": worth + 1e-3,
        "weight of the scheduled users": stake[..., 0] + 1e-3,
        "their SINR": signal[..., 0] + 1e-3,
        "benefit": benefit * slot.part + 1e-4,
        "price": price * slot.part + 1e-4,
        "price of the present power": price * power + 1e-4,
        "the budget's multiplier": (multiplier * slot.part + 1e-4) * ones,
        "share of the budget in use": used * ones,
        "contest": contest,
    }
    signed = {
        "gain from switching on": 4.0 * up,
        "gain from switching off": 4.0 * down,
        "gain from the best response": 8.0 * (worth - rate + cost * power),
        "balance": 2.0 * balance,
        "way to the best response": respond,
        "last step": again,
        "change of cost": ops.log(cost / last_costs.total),
        "turn to switch on": turn_up,
        "turn to switch off": turn_down,
        "level": 0.2 * level,
    }
    plain = {
        "share of users at their cap": slot.by_cell(share * capped),
        "lead of the best user": slot.by_cell(share * share),
        "share of the disturbance that is interference": slot.by_cell(share - share / disturbance),
    }
    moves = {
        "free": ones,
        "relax": -0.3 * level,
        "respond": respond,
        "balance": balance,
        "again": again,
        "on": turn_up * (on - level),
        "off": turn_down * (OFF - level),
    }

    from_sources = exposure * ops.expand_dims(power, 2)
    from_victims = ops.swapaxes(harm, 2, 3) / ops.expand_dims(cost, -1)

    def messages(sent: Tensor) -> list[Tensor]:
        """Gather from interferers, victims and rivals, and from the station's subcarriers."""
        *to_cells, to_subcarriers = ops.split(sent, 4, axis=-1)
        routes = (from_sources, from_victims, 0.3 * slot.conflict)
        pooled = ops.mean(to_subcarriers, axis=1, keepdims=True)
        return [*map(ops.matmul, routes, to_cells), pooled - to_subcarriers]

    return Reading(positive, signed, messages, moves, plain), Costs(cost, multiplier)
