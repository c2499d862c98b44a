"""One slot as `SchedulerNet` sees it, with subcarriers first so that sums are matrix products.

Arrays are (S, N, U) for users, (S, N, B) for stations, and [sample, subcarrier, victim, source]
between cells. Where a scheduler would choose one user, users share a subcarrier softly.
"""

import copy
import math

from keras import ops

from rrmzoo.models.parts.blocks import rate_lost, repeated
from rrmzoo.models.parts.independent_set import independent_set
from solvers.arrays import TINY, Tensor, positions
from solvers.problems.multi_cell_ofdma import MultiCellOFDMAForm

OFF = -12.0
"""The level, ln(N·P), of a silent subcarrier."""
_HIGHEST_CAP = 60.0


def log1p(x: Tensor) -> Tensor:
    """Return ln(1 + x) within its bounds, so that an export keeps the order of faint users."""
    return ops.minimum(ops.maximum(ops.log1p(x), x / (1.0 + x)), x)


class Slot:
    """What does not depend on the powers. Weights give the best node alone a rate of 4.

    Attributes:
        cap: The SINR at which a user reaches `max_rate`.
        alone: Each node's weighted rate at equal power, with every other station off.
        conflict: The share of that rate which two stations lose to each other.
    """

    def __init__(self, form: MultiCellOFDMAForm) -> None:
        self.member, self.cells = form.member, ops.swapaxes(form.member, 1, 2)
        self.direct = ops.swapaxes(form.direct, 1, 2)
        self.cross = ops.transpose(form.cross, (0, 3, 1, 2))
        self.equal = ops.swapaxes(form.equal_power, 1, 2)
        self.part = ops.max(self.equal, axis=(1, 2), keepdims=True)
        max_rate = ops.minimum(ops.expand_dims(form.max_rate, 1), _HIGHEST_CAP)
        self.cap = ops.exp(math.log(2.0) * max_rate) - 1.0

        weights = ops.expand_dims(form.weights, 1)
        weights = weights / (ops.max(weights, axis=-1, keepdims=True) + TINY)
        offers = weights * self.nats(self.direct * self.part)
        share = self.shares(offers)
        alone = self.by_cell(share * offers)
        unit = 4.0 / (ops.max(alone, axis=(1, 2), keepdims=True) + 1e-20)
        self.weights, self.alone = weights * unit, alone * unit

        snr = ops.expand_dims(self.by_cell(share * self.direct) * self.part, -1)
        heard = 1.0 + self.between_cells(share * self.part)
        lost = rate_lost(log1p(snr), log1p(snr / heard)) / (log1p(snr) + 1e-6)
        self.conflict = 0.5 * (lost + ops.swapaxes(lost, 2, 3))

    def repeated(self, count: int) -> "Slot":
        """Return the whole batch once for each of `count` candidates."""
        slot = copy.copy(self)
        vars(slot).update({name: repeated(array, count) for name, array in vars(self).items()})
        return slot

    def nats(self, sinr: Tensor) -> Tensor:
        """Return the users' capped rates."""
        return log1p(ops.minimum(sinr, self.cap))

    def by_cell(self, per_user: Tensor) -> Tensor:
        """Sum over each cell's users."""
        return ops.matmul(per_user, self.member)

    def to_users(self, per_station: Tensor) -> Tensor:
        """Give each user its station's values."""
        return ops.matmul(per_station, self.cells)

    def between_cells(self, per_user: Tensor) -> Tensor:
        """Return Σ_u per_user[u]·cross[u, source], over the users u of each victim cell."""
        return ops.matmul(ops.expand_dims(self.cells, 1) * ops.expand_dims(per_user, 2), self.cross)

    def shares(self, offers: Tensor) -> Tensor:
        """Return shares in proportion to offers⁸ within each cell; zero if it has no offer."""

        def normalised(values: Tensor) -> Tensor:  # on the way too, to stay within float32
            return values / (self.to_users(self.by_cell(values)) + TINY)

        return normalised(ops.square(normalised(ops.square(ops.square(normalised(offers))))))

    def disturbance(self, power: Tensor) -> Tensor:
        """Return D = 1 + Σ_b cross[u, b]·P_b."""
        return 1.0 + ops.sum(self.cross * ops.expand_dims(power, 2), axis=-1)

    def power(self, level: Tensor) -> Tensor:
        """Return the fractions P of the budget at these levels; an empty cell is silent."""
        return ops.exp(level) * self.equal

    def offers(self, power: Tensor) -> Tensor:
        """Return each user's weighted rate, were it given its station's power."""
        sinr = self.direct * self.to_users(power) / self.disturbance(power)
        return self.weights * self.nats(sinr)

    def rates(self, power: Tensor, actual: "Slot | None" = None) -> Tensor:
        """Return each subcarrier's weighted rate (S, N), a little below that of its best users.

        Args:
            actual: The slot that gives the rates, if this one only chooses the users.
        """
        offers = self.offers(power)
        rates = offers if actual is None else actual.offers(power)
        return ops.sum(ops.stop_gradient(self.shares(offers)) * rates, axis=-1)

    def reuse(self) -> Tensor:
        """Return the levels of a reuse pattern: each budget on subcarriers that rivals leave."""
        on = independent_set(self.alone, self.conflict)
        return on * -ops.log(ops.mean(on, axis=1, keepdims=True) + 1e-9) + (1.0 - on) * OFF

    def scattered(self) -> Tensor:
        """Return fixed levels with no pattern, which break the ties of flat, symmetric cells."""
        station = positions(ops, self.alone) + 1.0
        subcarrier = ops.cumsum(ops.ones_like(self.alone), axis=1)
        return 2.8 * ops.sin(2.4 * station * (station + 1.618 * subcarrier) + 0.9 * subcarrier)


def within_budget(level: Tensor) -> Tensor:
    """Return the levels, lowered together where a station would overspend."""
    level = ops.clip(level, 2 * OFF, -OFF)
    return level - ops.relu(ops.log(ops.mean(ops.exp(level), axis=1, keepdims=True)))
