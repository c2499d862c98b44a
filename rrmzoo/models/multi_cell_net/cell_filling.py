"""Water-filling over the users of a cell, which share their station's time.

User u gets x = max(μ − floor_u, 0), with floor = disturbance/direct and the level μ at which
Σ α·x is the power to be spent. Arrays are (S, U, N) for users and (S, B, N) for stations.
"""

from keras import ops

from solvers.arrays import TINY, Tensor
from solvers.problems.multi_cell import MultiCellForm


def to_users(form: MultiCellForm, per_station: Tensor) -> Tensor:
    """Give each user its station's values."""
    return ops.matmul(form.member, per_station)


class CellFilling:
    """Water-filling against a fixed disturbance, on each subcarrier or `pooled` over them all."""

    def __init__(self, form: MultiCellForm, disturbance: Tensor, pooled: bool = False) -> None:
        self.form, self.pooled = form, pooled
        floor = ops.minimum(disturbance / (form.direct + 1e-12), 1e12)
        best = ops.max(ops.expand_dims(form.member, -1) * ops.expand_dims(1.0 / floor, 2), axis=1)
        best = ops.max(best, axis=-1, keepdims=True) if pooled else best
        # From the lowest floor in the cell, as a weak user's would leave float32 no digits for μ.
        self.floor = ops.relu(floor - 1.0001 * to_users(form, 1.0 / (best + 1e-13)))

    def _spent(self, per_user: Tensor) -> Tensor:
        spent = self.form.station_power(per_user)
        return ops.sum(spent, axis=-1, keepdims=True) if self.pooled else spent

    def split(self, power: Tensor) -> Tensor:
        """Return each user's power over its station's `power`, by Newton's method on μ."""
        under = 1.0 - ops.sign(self.floor)
        for _ in range(6 if self.pooled else 3):
            level = (power + self._spent(under * self.floor)) / (self._spent(under) + 1e-9)
            depth = ops.relu(to_users(self.form, level) - self.floor)
            under = ops.sign(depth)
        return depth / (to_users(self.form, self._spent(depth)) + TINY)
