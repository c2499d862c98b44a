"""The physics that `MultiCellNet` reads. A node is one subcarrier of one station."""

from keras import ops

from rrmzoo.models.parts.blocks import TURNED_DOWN, rate_change, take_turns
from rrmzoo.models.parts.rounds import Reading
from solvers.arrays import TINY, Tensor
from solvers.problems.multi_cell import MultiCellForm

_OFF = -12.0
"""The level of a silent subcarrier."""
_NEWTON_STEPS = 3


def _swap(array: Tensor) -> Tensor:
    """Swap the axes of the stations, or users, and of the subcarriers."""
    return ops.swapaxes(array, 1, 2)


class CellGraph:
    """A batch of cells. A node's level is the logarithm of its power over an equal split."""

    PRIOR = (0.0, 0.0, 1.0, 0.7, 0.5)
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
        lost = self._between_cells(ops.relu(0.999 * ops.expand_dims(alone, 2) - beside))
        lost = lost / ops.expand_dims(_swap(self.alone + 1e-6 / self.unit), -1)
        self.conflict = 0.5 * (lost + ops.swapaxes(lost, 2, 3))

    def _between_cells(self, per_user: Tensor) -> Tensor:
        """Sum (S, U, B, N) over each cell's users, into [sample, subcarrier, victim, source]."""
        airtime = ops.expand_dims(_swap(self.form.airtime), 1)
        return ops.matmul(airtime, ops.transpose(per_user, (0, 3, 1, 2)))

    def _to_users(self, per_station: Tensor) -> Tensor:
        return ops.matmul(self.form.member, per_station)

    def within_budget(self, level: Tensor) -> Tensor:
        """Return levels (S, B, N), lowered together where a station would overspend."""
        level = ops.clip(level, 2 * _OFF, 12.0)
        return level - ops.relu(ops.log(ops.mean(ops.exp(level), axis=-1, keepdims=True)))

    def station_power(self, level: Tensor) -> Tensor:
        """Return the fractions of the budget at these levels; an empty cell is silent."""
        return ops.exp(level) * self.equal * self.occupied

    def _headroom(self, disturbance: Tensor) -> Tensor:
        """Return each user's water-filling floor above the lowest in its cell."""
        floor = ops.minimum(disturbance / (self.form.direct + 1e-12), 1e12)
        quality = ops.expand_dims(self.form.member, -1) * ops.expand_dims(1.0 / floor, 2)
        return ops.relu(floor - 1.0001 * self._to_users(1.0 / (ops.max(quality, axis=1) + 1e-13)))

    def _split(self, power: Tensor, headroom: Tensor) -> Tensor:
        """Return each user's power over its station's, by water-filling within the cell."""
        form, under = self.form, 1.0 - ops.sign(headroom)
        for _ in range(_NEWTON_STEPS):
            water = (power + form.station_power(under * headroom)) / (
                form.station_power(under) + 1e-9
            )
            depth = ops.relu(self._to_users(water) - headroom)
            under = ops.sign(depth)
        return depth / (self._to_users(form.station_power(depth)) + TINY)

    def user_power(self, level: Tensor) -> Tensor:
        """Return fractions (S, U, N). The split is optimal, so the gradient need not pass it."""
        power = self.station_power(level)
        split = self._split(power, self._headroom(self.form.disturbance_from(power)))
        return self._to_users(power) * ops.stop_gradient(split)

    def read(self, level: Tensor) -> Reading:
        """Return what a `Round` reads at these levels."""
        form, power = self.form, self.station_power(level)
        disturbance = form.disturbance_from(power)
        headroom = self._headroom(disturbance)
        split = self._split(power, headroom)
        signal = form.direct * split * self._to_users(power)
        total = disturbance + signal
        rate = form.station_power(ops.log1p(signal / disturbance)) * self.unit
        benefit = form.station_power(split * form.direct / total) * self.unit * self.equal + 1e-9
        sensitivity = signal / (disturbance * total) * self.unit * self.equal
        harm = self._between_cells(form.cross * ops.expand_dims(sensitivity, 2))
        price = _swap(ops.sum(harm, axis=2)) + 1e-9

        # What a unit of the budget is worth to the station, were it spent elsewhere.
        size = ops.exp(level)
        used = ops.mean(size, axis=-1, keepdims=True)
        shadow = ops.relu(ops.mean(size * (benefit - price), axis=-1, keepdims=True))
        balance = ops.clip(ops.log(benefit / (price + shadow)), -4.0, 4.0)

        def others_gain(trial: Tensor) -> Tensor:
            added = form.cross * ops.expand_dims(trial - power, 1)
            change = rate_change(ops.expand_dims(signal, 2), ops.expand_dims(disturbance, 2), added)
            saved = shadow * (power - trial) / self.equal
            return ops.sum(ops.expand_dims(self.worth, -1) * change, axis=1) + saved

        on = ops.maximum(ops.log(ops.mean(size * size, axis=-1, keepdims=True) / used), 0.0)
        trial = self.station_power(on + 0.3 * ops.relu(level - on + 1.0))
        trial_sinr = (
            form.direct * self._split(trial, headroom) * self._to_users(trial) / disturbance
        )
        up = others_gain(trial) + form.station_power(ops.log1p(trial_sinr)) * self.unit - rate
        down = others_gain(TURNED_DOWN * power) - rate

        def rivals(sent: Tensor) -> Tensor:
            return _swap(ops.sum(self.conflict * ops.expand_dims(_swap(sent), 2), axis=-1))

        turn_up, turn_down, contest = take_turns(up, down, rivals)
        bounded = [up, down, 8.0 * up, 8.0 * down, balance, 5.0 * balance, turn_up, turn_down]
        bounded += [0.15 * level, level]
        ones = ops.ones_like(level)
        logged = [rate + 1e-3, self.alone + 1e-3, benefit, price, contest, price * size + 1e-4]
        logged += [(shadow + 1e-4) * ones, used * ones, self.alone * self.unit + 1e-3]

        suffered = harm * ops.expand_dims(_swap(size), 2)
        from_sources = suffered / (ops.sum(suffered, axis=-1, keepdims=True) + 0.1)
        from_victims = ops.swapaxes(harm, 2, 3) / ops.expand_dims(_swap(price), -1)

        def messages(sent: Tensor) -> list[Tensor]:
            *to_cells, to_subcarriers = ops.split(sent, 4, axis=-1)
            routes = (from_sources, from_victims, 0.3 * self.conflict)
            across = [_swap(ops.matmul(r, _swap(m))) for r, m in zip(routes, to_cells, strict=True)]
            pooled = ops.mean(to_subcarriers, axis=2, keepdims=True)
            return [*across, pooled - to_subcarriers]

        moves = [2.0 * ones, -0.3 * level, balance]
        return Reading(
            logged, bounded, messages, [*moves, turn_up * (on - level), turn_down * (_OFF - level)]
        )
