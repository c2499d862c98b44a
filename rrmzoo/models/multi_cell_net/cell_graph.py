"""The physics that `MultiCellNet` reads. A node is one subcarrier of one station.

Station b spends the fraction P_bn of its budget on subcarrier n, and user u gets x_un of it. The
user has the signal S = direct·x, the disturbance D = 1 + Σ_b cross[u, b]·P_b, and the rate
α·ln(1 + S/D). Arrays are (S, B, N), and the network moves each node's level, ln(N·P).
"""

from typing import ClassVar, NamedTuple

from keras import ops

from rrmzoo.models.multi_cell_net.cell_filling import CellFilling, to_users
from rrmzoo.models.parts.blocks import (
    BALANCING_STEPS,
    TURNED_DOWN,
    balancing_step,
    rate_change,
    rate_lost,
    take_turns,
)
from rrmzoo.models.parts.rounds import Reading
from solvers.arrays import TINY, Tensor
from solvers.problems.multi_cell import MultiCellForm
from solvers.problems.prices import interference_price

_OFF = -12.0
"""The level of a silent subcarrier."""


def swap(array: Tensor) -> Tensor:
    """Swap the axes of the stations, or users, and of the subcarriers."""
    return ops.swapaxes(array, 1, 2)


class _Margins(NamedTuple):
    """The derivatives of the sum rate by each node's size N·P, and what they are made from.

    The KKT conditions ask for benefit = cost + λ wherever P > 0.

    Attributes:
        benefit: What the node's own users gain.
        cost: What the other cells lose: Σ_u α_u·π_u·cross[u, b]/N, at the interference prices π.
        multiplier: The budget's λ, estimated as Σ_n P·(benefit − cost); shape (S, B, 1).
        harm: `cost` by the user that bears it, shape (S, U, B, N).
    """

    benefit: Tensor
    cost: Tensor
    multiplier: Tensor
    harm: Tensor
    signal: Tensor
    disturbance: Tensor
    filling: CellFilling


class CellGraph:
    """A batch of cells, with rates in units that give the best node alone a rate of 4.

    Attributes:
        equal: 1/N.
        alone: Each node's rate in nats at equal power, with every other station off.
        conflict: The share of their rates that two stations lose to each other; (S, N, B, B).
    """

    PRIOR: ClassVar = {"free": 0.0, "relax": 0.0, "balance": 1.0, "on": 0.7, "off": 0.5}
    """Untrained coefficients of the moves that `read` returns."""

    def __init__(self, form: MultiCellForm) -> None:
        self.form = form
        self.equal = 1.0 / ops.sum(ops.ones_like(form.direct[:, :1]), axis=-1, keepdims=True)
        self.occupied = ops.expand_dims(ops.max(form.member, axis=1), -1)
        signal = form.direct * self.equal
        alone = ops.log1p(signal)
        self.alone = form.station_power(alone)
        self.unit = 4.0 / (ops.max(self.alone, axis=(1, 2), keepdims=True) + TINY)
        self.worth = ops.expand_dims(form.shares, -1) * self.unit

        heard = 1.0 + form.cross * ops.expand_dims(self.equal, -1)
        beside = ops.log1p(ops.expand_dims(signal, 2) / heard)
        shares = ops.expand_dims(ops.expand_dims(form.shares, -1), -1)
        lost = self._between_cells(shares * rate_lost(ops.expand_dims(alone, 2), beside))
        lost = lost / ops.expand_dims(swap(self.alone + 1e-6 / self.unit), -1)
        self.conflict = 0.5 * (lost + ops.swapaxes(lost, 2, 3))

    def _between_cells(self, per_user: Tensor) -> Tensor:
        """Sum (S, U, B, N) over each cell's users, into [sample, subcarrier, victim, source]."""
        member = ops.expand_dims(swap(self.form.member), 1)
        return ops.matmul(member, ops.transpose(per_user, (0, 3, 1, 2)))

    def _rivals(self, sent: Tensor) -> Tensor:
        return swap(ops.sum(self.conflict * ops.expand_dims(swap(sent), 2), axis=-1))

    def within_budget(self, level: Tensor) -> Tensor:
        """Return the levels, lowered together where a station would overspend."""
        level = ops.clip(level, 2 * _OFF, 12.0)
        return level - ops.relu(ops.log(ops.mean(ops.exp(level), axis=-1, keepdims=True)))

    def station_power(self, level: Tensor) -> Tensor:
        """Return the fractions P at these levels; an empty cell is silent."""
        return ops.exp(level) * self.equal * self.occupied

    def user_power(self, level: Tensor) -> Tensor:
        """Return fractions (S, U, N). The split is optimal, so the gradient need not pass it."""
        power = self.station_power(level)
        split = CellFilling(self.form, self.form.disturbance_from(power)).split(power)
        return to_users(self.form, power) * ops.stop_gradient(split)

    def _margins(self, level: Tensor) -> _Margins:
        form, power = self.form, self.station_power(level)
        disturbance = form.disturbance_from(power)
        filling = CellFilling(form, disturbance)
        split = filling.split(power)
        signal = form.direct * split * to_users(form, power)
        per_size = self.unit * self.equal
        benefit = form.station_power(split * form.direct / (disturbance + signal)) * per_size + 1e-9
        price = interference_price(signal, disturbance, per_size)
        harm = form.cross * ops.expand_dims(ops.expand_dims(form.shares, -1) * price, 2)
        cost = ops.sum(harm, axis=1) + 1e-9
        multiplier = ops.relu(ops.mean(ops.exp(level) * (benefit - cost), axis=-1, keepdims=True))
        return _Margins(benefit, cost, multiplier, harm, signal, disturbance, filling)

    def balanced(self, level: Tensor) -> Tensor:
        """Return the levels after a few steps towards the KKT conditions."""
        for _ in range(BALANCING_STEPS):
            benefit, cost, multiplier, *_ = self._margins(level)
            level = self.within_budget(level + ops.log(balancing_step(benefit, cost + multiplier)))
        return level

    def read(self, level: Tensor) -> Reading:
        """Return what a `Round` reads at these levels."""
        form, power, size = self.form, self.station_power(level), ops.exp(level)
        benefit, cost, multiplier, harm, signal, disturbance, filling = self._margins(level)
        rate = form.station_power(ops.log1p(signal / disturbance)) * self.unit
        used = ops.mean(size, axis=-1, keepdims=True)
        balance = ops.clip(ops.log(benefit / (cost + multiplier)), -4.0, 4.0)

        def others_gain(trial: Tensor) -> Tensor:
            """Return what the other cells and the budget gain if one node alone sends `trial`."""
            added = form.cross * ops.expand_dims(trial - power, 1)
            change = rate_change(ops.expand_dims(signal, 2), ops.expand_dims(disturbance, 2), added)
            saved = multiplier * (power - trial) / self.equal
            return ops.sum(ops.expand_dims(self.worth, -1) * change, axis=1) + saved

        on = ops.maximum(ops.log(ops.mean(size * size, axis=-1, keepdims=True) / used), 0.0)
        trial = self.station_power(on + 0.3 * ops.relu(level - on + 1.0))
        trial_sinr = form.direct * filling.split(trial) * to_users(form, trial) / disturbance
        up = others_gain(trial) + form.station_power(ops.log1p(trial_sinr)) * self.unit - rate
        down = others_gain(TURNED_DOWN * power) - rate
        turn_up, turn_down, contest = take_turns(up, down, self._rivals)

        ones = ops.ones_like(level)
        positive = {
            "rate": rate + 1e-3,
            "rate alone, in nats": self.alone + 1e-3,
            "benefit": benefit,
            "cost": cost,
            "contest": contest,
            "cost of the present power": cost * size + 1e-4,
            "the budget's multiplier": (multiplier + 1e-4) * ones,
            "share of the budget in use": used * ones,
            "rate alone": self.alone * self.unit + 1e-3,
        }
        signed = {
            "gain from switching on": up,
            "gain from switching off": down,
            "gain from switching on, magnified": 8.0 * up,
            "gain from switching off, magnified": 8.0 * down,
            "balance": balance,
            "balance, magnified": 5.0 * balance,
            "turn to switch on": turn_up,
            "turn to switch off": turn_down,
            "level": 0.15 * level,
            "level, magnified": level,
        }
        moves = {
            "free": 2.0 * ones,
            "relax": -0.3 * level,
            "balance": balance,
            "on": turn_up * (on - level),
            "off": turn_down * (_OFF - level),
        }

        harm = self._between_cells(harm)
        suffered = harm * ops.expand_dims(swap(size), 2)
        from_sources = suffered / (ops.sum(suffered, axis=-1, keepdims=True) + 0.1)
        from_victims = ops.swapaxes(harm, 2, 3) / ops.expand_dims(swap(cost), -1)

        def messages(sent: Tensor) -> list[Tensor]:
            """Gather from interferers, victims and rivals, and from the station's subcarriers."""
            *to_cells, to_subcarriers = ops.split(sent, 4, axis=-1)
            routes = (from_sources, from_victims, 0.3 * self.conflict)
            across = [swap(ops.matmul(r, swap(m))) for r, m in zip(routes, to_cells, strict=True)]
            pooled = ops.mean(to_subcarriers, axis=2, keepdims=True)
            return [*across, pooled - to_subcarriers]

        return Reading(positive, signed, messages, moves)
