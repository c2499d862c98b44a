"""What the downlinks of several cells share: stations on N common subcarriers, and their users."""

from functools import cached_property
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from solvers.arrays import Namespace, Tensor, indicator, positions
from solvers.errors import InputError
from solvers.problems.checks import Field
from solvers.problems.form import Form
from solvers.problems.limits import Budget, Limit
from solvers.problems.problem import Problem


def membership(xp: Namespace, serving: Tensor, per_station: Tensor) -> Tensor:
    """Return one-hot rows (S, U, B) for `serving` (S, U), given any array of shape (S, B)."""
    stations = xp.expand_dims(positions(xp, per_station), 1)
    return indicator(xp, xp.expand_dims(serving, -1), stations)


class CellsForm(Form):
    """SINR[u, n] = direct[u, n]·x[u, n] / (1 + Σ_b cross[u, b, n]·P[b, n]), with P = Σ_u α·x.

    Attributes:
        snr: gain·max_power/noise, shape (S, U, B, N).
        airtime: The share α of the time for which a user's power is sent, at its serving
            station, and zero elsewhere; shape (S, U, B).
        member: One where `airtime` is above zero.
    """

    airtime: Tensor
    member: Tensor

    @staticmethod
    def snr_of(xp: Namespace, fields: dict[str, Any]) -> Tensor:
        """Return `snr` from physical quantities."""
        scale = xp.expand_dims(fields["max_power"], 1) / xp.expand_dims(fields["noise"], -1)
        return fields["gain"] * xp.expand_dims(scale, -1)

    @staticmethod
    def budgets(xp: Namespace, fields: dict[str, Any]) -> Tensor:
        member = membership(xp, fields["serving"], fields["max_power"])
        return xp.matmul(member, xp.expand_dims(fields["max_power"], -1))

    @cached_property
    def direct(self) -> Tensor:
        """The SNR from the serving station, shape (S, U, N)."""
        if self.xp is np:  # spares an array as large as the gains
            return (self.member[:, :, np.newaxis] @ self.snr)[:, :, 0]
        return self.xp.sum(self.snr * self.xp.expand_dims(self.member, -1), axis=2)

    @cached_property
    def cross(self) -> Tensor:
        """`snr` with the serving station's entries at zero."""
        return self.snr * self.xp.expand_dims(1.0 - self.member, -1)

    def station_power(self, fraction: Tensor) -> Tensor:
        """Return each station's power P = Σ α·x on each subcarrier, shape (S, B, N)."""
        return self.xp.matmul(self.xp.transpose(self.airtime, (0, 2, 1)), fraction)

    def disturbance_from(self, station_power: Tensor) -> Tensor:
        """Return noise plus interference, over noise, shape (S, U, N)."""
        if self.xp is np:
            return 1.0 + np.einsum("subn,sbn->sun", self.cross, station_power)
        return 1.0 + self.xp.sum(self.cross * self.xp.expand_dims(station_power, 1), axis=2)

    def disturbance(self, fraction: Tensor) -> Tensor:
        """Return `disturbance_from` the stations' powers under an allocation."""
        return self.disturbance_from(self.station_power(fraction))

    def sinr(self, fraction: Tensor) -> Tensor:
        """Return each user's SINR on each subcarrier, shape (S, U, N)."""
        return self.direct * fraction / self.disturbance(fraction)

    def spent(self, fraction: Tensor) -> Tensor:
        # Not a sum over `station_power`: XLA miscompiles that gradient beside the rate's.
        return self.xp.sum(self.airtime * self.xp.sum(fraction, axis=-1, keepdims=True), axis=1)

    @property
    def limits(self) -> tuple[Limit, ...]:
        xp = self.xp
        return (Budget(xp, self.spent, lambda f: xp.matmul(self.member, xp.expand_dims(f, -1))),)


F = TypeVar("F", bound=CellsForm)


class Cells(Problem[F]):
    """Gains (S, U, B, N), a budget for each station, and a station for each user."""

    AXES = ("user", "station", "subcarrier")
    FIELDS: ClassVar = {
        "noise": Field("user", 1, positive=True),
        "max_power": Field("station", 2),
        "serving": Field("user", 1, optional=True, dtype=np.int64),
    }

    def __init__(self, gain: ArrayLike, **keywords: Any) -> None:
        super().__init__(gain, **keywords)
        if "serving" not in self._arrays:
            self._derive("serving", self._gain.sum(axis=-1).argmax(axis=-1))
        if self._arrays["serving"].max() > (last := self.shape[2] - 1):
            raise InputError(f"serving must hold whole station numbers from 0 to {last}.")

    @property
    def power_shape(self) -> tuple[int, ...]:
        samples, users, _, subcarriers = self.shape
        return (samples, users, subcarriers)
